package fields_test

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

const (
	pod        = "apiVersion: v1, kind: Pod, "
	configMap  = "apiVersion: v1, kind: ConfigMap, "
	secret     = "apiVersion: v1, kind: Secret, "
	deployment = "apiVersion: apps/v1, kind: Deployment, "
	widget     = "apiVersion: example.test/v1, kind: Widget, "
)

// managed gives metadata in which each "MANAGER=FIELDS" has its fields.
func managed(entries ...string) string {
	var list []string
	for _, entry := range entries {
		name, set, _ := strings.Cut(entry, "=")
		list = append(list, fmt.Sprintf("{manager: %s, fieldsV1: %s}", name, set))
	}
	return ", metadata: {managedFields: [" + strings.Join(list, ", ") + "]}"
}

func object(t *testing.T, text string) map[string]any {
	t.Helper()
	tree := map[string]any{}
	if err := yaml.Unmarshal([]byte("{"+text+"}"), &tree); err != nil {
		t.Fatal(err)
	}
	return tree
}

func paths(t *testing.T, text string) []expr.Path {
	t.Helper()
	var parsed []expr.Path
	for one := range strings.FieldsSeq(text) {
		path, err := expr.ParsePath(one)
		if err != nil {
			t.Fatal(err)
		}
		parsed = append(parsed, path)
	}
	return parsed
}

func written(declared fields.Declared, returned map[string]any) artifact.Written {
	return artifact.Written{Manager: "us", Fields: declared.Record(returned, "us", fields.Basis{})}
}

// history is an object's life: sent, returned by the server, changed by others,
// and newly declared. An empty step is as the one before, and next as sent.
type history struct {
	kind, sent, returned, live, next string
	sensitive, ignore                string
	cooperative                      bool
	// intended is what a run meant to write after sent, and never recorded.
	intended string

	drift  []string
	merged string
}

var histories = map[string]history{
	"defaults and respelled quantities stay": {
		kind: pod, sent: "spec: {hostNetwork: false, containers: [{name: a, resources: {limits: {cpu: 1000m}}, ports: []}]}",
		returned: "spec: {dnsPolicy: Default, containers: [{name: a, resources: {limits: {cpu: '1'}}}]}",
	},
	"a zero that the server drops is still ours": {
		kind: pod, sent: "spec: {hostNetwork: false}", returned: "spec: {}", live: "spec: {hostNetwork: true}",
		drift: []string{"spec.hostNetwork=true"}, merged: "spec: {hostNetwork: false}",
	},
	"what admission adds to an atomic list stays": {
		kind: widget, sent: "spec: {rules: [{key: a}]}", returned: "spec: {rules: [{key: a}, {key: zone}]}",
	},
	"an atomic list is replaced whole": {
		kind: widget, sent: "spec: {rules: [a]}", live: "spec: {rules: [a, b]}", drift: []string{"spec.rules=[a b]"}, merged: "spec: {rules: [a]}",
	},
	"a key that left goes, and another's stays": {
		kind: configMap, sent: "data: {a: '1', b: '2'}", live: "data: {a: '1', b: '2', c: '3'}", next: "data: {a: '1'}", merged: "data: {a: '1', c: '3'}",
	},
	"a map that left keeps the keys of others": {
		kind: configMap, sent: "data: {a: '1'}", live: "data: {a: '1', c: '3'}", next: "immutable: false", merged: "immutable: false, data: {c: '3'}",
	},
	"a structure that left takes its defaults along": {
		kind: pod, sent: "spec: {containers: [{name: a, livenessProbe: {exec: {command: [x]}}}]}",
		returned: "spec: {containers: [{name: a, livenessProbe: {exec: {command: [x]}, periodSeconds: 10}}]}" +
			managed(`us={f:spec: {f:containers: {'k:{"name":"a"}': {f:livenessProbe: {f:exec: {}, f:periodSeconds: {}}}}}}`),
		next: "spec: {containers: [{name: a}]}", merged: "spec: {containers: [{name: a}]}",
	},
	"keyed items are found wherever they are": {
		kind: pod, sent: "spec: {containers: [{name: a, image: x}]}", live: "spec: {containers: [{name: side}, {name: a, image: z}]}",
		drift: []string{"spec.containers[0].image=z"}, merged: "spec: {containers: [{name: side}, {name: a, image: x}]}",
	},
	"our items take their declared order": {
		kind: pod, sent: "spec: {initContainers: [{name: a}, {name: b}, {name: c}]}", live: "spec: {initContainers: [{name: a}, {name: side}, {name: b}, {name: c}]}",
		next: "spec: {initContainers: [{name: b}, {name: new}, {name: a}]}", merged: "spec: {initContainers: [{name: b}, {name: side}, {name: new}, {name: a}]}",
	},
	"ports are told apart by a key with a default": {
		kind: pod, sent: "spec: {containers: [{name: a, ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]}]}",
		returned: "spec: {containers: [{name: a, ports: [{containerPort: 53, protocol: TCP}, {containerPort: 53, protocol: UDP}]}]}",
		next:     "spec: {containers: [{name: a, ports: [{containerPort: 53}]}]}", merged: "spec: {containers: [{name: a, ports: [{containerPort: 53, protocol: TCP}]}]}",
	},
	"a custom kind's keys come from its managed fields": {
		kind: widget, sent: "spec: {peers: [{id: 1}]}", returned: "spec: {peers: [{id: 1}]}" + managed(`us={f:spec: {f:peers: {'k:{"id":1}': {}}}}`),
		live: "spec: {peers: [{id: 1}, {id: 2}]}" + managed(`us={f:spec: {f:peers: {'k:{"id":1}': {}}}}`),
		next: "spec: {peers: [{id: 3}]}", merged: "spec: {peers: [{id: 2}, {id: 3}]}",
	},
	"an intended item of a custom kind goes, and another's stays": {
		kind: widget, sent: "spec: {peers: [{id: 1}]}", returned: "spec: {peers: [{id: 1}]}" + managed(`us={f:spec: {f:peers: {'k:{"id":1}': {}}}}`),
		intended: "spec: {peers: [{id: 1}, {id: 2}, {id: 3}]}",
		live:     "spec: {peers: [{id: 1}, {id: 2}, {id: 3}]}" + managed(`us={f:spec: {f:peers: {'k:{"id":2}': {}}}}`, `them={f:spec: {f:peers: {'k:{"id":3}': {}}}}`),
		drift:    []string{"spec.peers[1].id=2", "spec.peers[2].id=3"}, merged: "spec: {peers: [{id: 1}, {id: 3}]}",
	},
	"an intended structure that another manager wrote stays": {
		kind: pod, sent: "spec: {hostname: a}", intended: "spec: {hostname: a, securityContext: {runAsUser: 1}}",
		live:  "spec: {hostname: a, securityContext: {runAsUser: 2}}" + managed("them={f:spec: {f:securityContext: {f:runAsUser: {}}}}"),
		drift: []string{"spec.securityContext.runAsUser=2"}, merged: "spec: {hostname: a, securityContext: {runAsUser: 2}}",
	},
	"an intended field that never came is no drift": {
		kind: configMap, sent: "data: {a: x}", intended: "data: {a: z, b: z}",
	},
	"a union drops its former member": {
		kind: deployment, sent: "spec: {replicas: 1}", returned: "spec: {replicas: 1, strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1}}}",
		next: "spec: {replicas: 1, strategy: {type: Recreate}}", merged: "spec: {replicas: 1, strategy: {type: Recreate}}",
	},
	"an ignored field is neither drift nor withdrawn": {
		kind: deployment, ignore: "spec.replicas", sent: "spec: {replicas: 2}", live: "spec: {replicas: 5}", next: "spec: {paused: true}", merged: "spec: {replicas: 5, paused: true}",
	},
	"an ignored field is carried over in an atomic list": {
		kind: widget, ignore: "spec.pools[*].size", sent: "spec: {pools: [{size: 1, zone: a}]}", live: "spec: {pools: [{size: 7, zone: a}]}",
		next: "spec: {pools: [{size: 1, zone: b}, {size: 2}]}", merged: "spec: {pools: [{size: 7, zone: b}, {size: 2}]}",
	},
	"cooperation writes only what is newly declared": {
		kind: configMap, cooperative: true, sent: "data: {a: x, b: x, c: x}", live: "data: {a: theirs, b: theirs}", next: "data: {a: x, b: z, c: x}",
		drift: []string{"data.a=theirs", "data.b=theirs", "data.c absent"}, merged: "data: {a: theirs, b: z}",
	},
	"a secret drifts when another manager takes it": {
		kind: secret, sent: "stringData: {a: x, b: x}", returned: "data: {a: eA==, b: eA==}" + managed("us={f:data: {f:a: {}, f:b: {}}}"),
		live:  "data: {a: eA==, b: eQ==}" + managed("us={f:data: {f:a: {}}}", "them={f:data: {f:b: {}}}"),
		drift: []string{"stringData.b masked"}, merged: "data: {a: eA==, b: eA==}",
	},
	"an atomic list with a secret drifts as one": {
		kind: widget, sensitive: "spec.args[1]", sent: "spec: {args: [key, hidden]}", returned: "spec: {args: [key, hidden]}" + managed("us={f:spec: {f:args: {}}}"),
		live: "spec: {args: [hidden, key]}" + managed("them={f:spec: {f:args: {}}}"), drift: []string{"spec.args masked"}, merged: "spec: {args: [key, hidden]}",
	},
	"a secret map loses the keys that nobody else has": {
		kind: configMap, sensitive: "data", sent: "data: {a: x}", returned: "data: {a: x, c: x}" + managed("us={f:data: {f:a: {}}}", "them={f:data: {f:c: {}}}"),
		next: "data: {b: x}", merged: "data: {b: x, c: x}",
	},
}

func TestDriftAndMerge(t *testing.T) {
	for name, h := range histories {
		t.Run(name, func(t *testing.T) {
			declare := func(text string) fields.Declared {
				return fields.Declare(object(t, h.kind+text), paths(t, h.sensitive), paths(t, h.ignore))
			}
			returned := cmp.Or(h.returned, h.sent)
			last, live := written(declare(h.sent), object(t, h.kind+returned)), object(t, h.kind+cmp.Or(h.live, returned))
			if h.intended != "" {
				last.Fields = declare(h.intended).RecordIntent(last.Fields)
			}

			var drift []string
			for _, field := range fields.Drift(last, live, false) {
				switch {
				case field.Sensitive && field.Live == nil:
					drift = append(drift, field.Path.String()+" masked")
				case field.Absent:
					drift = append(drift, field.Path.String()+" absent")
				default:
					drift = append(drift, fmt.Sprintf("%s=%v", field.Path, field.Live))
				}
			}
			if diff := gocmp.Diff(h.drift, drift); diff != "" {
				t.Errorf("drift (-want +got):\n%s", diff)
			}

			merged := declare(cmp.Or(h.next, h.sent)).Merge(live, fields.Basis{Last: last, Cooperative: h.cooperative})
			want := object(t, h.kind+cmp.Or(h.merged, returned))
			delete(merged, "metadata")
			delete(want, "metadata")
			if diff := gocmp.Diff(want, merged); diff != "" {
				t.Errorf("merged (-want +got):\n%s", diff)
			}
		})
	}
}

func TestMaskFollowsKeyedItems(t *testing.T) {
	const sent = pod + "spec: {containers: [{name: a, env: [{name: KEY, value: hidden}]}]}"
	live := object(t, pod+"spec: {containers: [{name: a, env: [{name: THEIRS, value: shown}, {name: KEY, value: hidden}]}]}")
	last := written(fields.Declare(object(t, sent), paths(t, "spec.containers[0].env[0].value"), nil), live)
	var got []any
	for _, field := range paths(t, "spec.containers[0].env[*].value")[0].Find(fields.Declared{}.Mask(live, last)) {
		got = append(got, field.Value)
	}
	if diff := gocmp.Diff([]any{"shown", expr.Masked{}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAppliedBy(t *testing.T) {
	live := object(t, pod+"spec: {dnsPolicy: Default, containers: [{name: side}, {name: a, image: x, command: [fail], resources: {limits: {cpu: '1'}}}]}"+
		managed(`kro={f:spec: {f:containers: {'k:{"name":"a"}': {f:name: {}, f:image: {}, f:command: {}, f:resources: {f:limits: {f:cpu: {}}}}}}}`))
	for container, want := range map[string]bool{
		"image: x, command: [fail], stdin: false": true,
		"image: z, command: [fail]":               false,
		"image: x, command: [fail, more]":         false,
		"image: x":                                false,
	} {
		declared := fields.Declare(object(t, pod+"spec: {containers: [{name: a, resources: {limits: {cpu: 1000m}}, "+container+"}]}"), nil, nil)
		if got := declared.AppliedBy("kro", live); got != want {
			t.Errorf("with %s: got %v, want %v", container, got, want)
		}
	}
}

func TestDropped(t *testing.T) {
	dropped := fields.Dropped(object(t, "a: 1, b: {c: 2, d: 3}, e: [{f: 4}, 5]"), object(t, "a: 9, b: {c: 2}, e: [{}], g: 6"), expr.Keys("spec"))
	if got, want := artifact.Enumerate(dropped), "spec.b.d, spec.e[0].f, spec.e[1]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
