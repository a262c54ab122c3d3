package fields_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func driftedPaths(last artifact.Written, live map[string]any) []string {
	var drifted []string
	for _, field := range fields.Drift(last, live, false) {
		drifted = append(drifted, fmt.Sprintf("%s=%v", field.Path, field.Live))
	}
	return drifted
}

func TestHistoriesWithOtherManagers(t *testing.T) {
	const (
		ourSelector   = "us={f:spec: {f:selector: {}}}"
		theirSelector = "them={f:spec: {f:selector: {}}}"
		theirPools    = "them={f:spec: {f:pools: {}}}"
	)
	for name, h := range map[string]struct {
		kind, sent, returned, live, next string
		origin                           fields.Origin
		drift                            []string
		merged                           string
	}{
		"a custom kind's atomic map shows in its managedFields": {
			kind: widget, sent: "spec: {selector: {a: x}}", returned: "spec: {selector: {a: x, default: x}}" + managed(ourSelector),
			live:  "spec: {selector: {a: x, default: x, b: x}}" + managed(theirSelector),
			drift: []string{"spec.selector.b=x"}, merged: "spec: {selector: {a: x, default: x}}",
		},
		"a new default in an atomic value that we still hold is no drift": {
			kind: widget, sent: "spec: {selector: {a: x}}", live: "spec: {selector: {a: x, b: x}}" + managed(ourSelector), merged: "spec: {selector: {a: x, b: x}}",
		},
		"the empty fields that an operator sends back are no drift": {
			kind: widget, sent: "spec: {pools: [{size: 1}]}", live: "spec: {pools: [{size: 1, resources: {}, paused: false}]}" + managed(theirPools),
			merged: "spec: {pools: [{size: 1, resources: {}, paused: false}]}",
		},
		"a dropped atomic map stays whole for the manager that changed it": {
			kind: widget, sent: "spec: {size: 1, selector: {a: x}}", live: "spec: {size: 1, selector: {a: x, b: x}}" + managed(theirSelector), next: "spec: {size: 1}",
			drift: []string{"spec.selector.b=x"}, merged: "spec: {size: 1, selector: {a: x, b: x}}",
		},
		"a newly declared atomic map replaces another's": {
			kind: widget, sent: "spec: {size: 1}", live: "spec: {size: 1, selector: {b: x}}" + managed(theirSelector),
			next: "spec: {size: 1, selector: {a: x}}", merged: "spec: {size: 1, selector: {a: x}}",
		},
		"but not in an object that is theirs": {
			kind: widget, origin: fields.Joined, sent: "spec: {size: 1}", live: "spec: {size: 1, selector: {b: x}}" + managed(theirSelector),
			next: "spec: {size: 1, selector: {a: x}}", merged: "spec: {size: 1, selector: {a: x, b: x}}",
		},
		"an adopted structure keeps what we never declared": {
			kind: pod, origin: fields.Adopted, sent: "spec: {hostname: a, securityContext: {runAsUser: 1}}", next: "spec: {hostname: a}",
			returned: "spec: {hostname: a, securityContext: {runAsUser: 1, fsGroup: 2}}" + managed("kubectl={f:spec: {f:securityContext: {f:runAsUser: {}, f:fsGroup: {}}}}"),
			merged:   "spec: {hostname: a, securityContext: {fsGroup: 2}}",
		},
		"a field of our earlier manager name goes": {
			kind: configMap, sent: "data: {a: x, b: x}", returned: "data: {a: x, b: x}" + managed("typekro={f:data: {f:a: {}, f:b: {}}}"), next: "data: {a: x}", merged: "data: {a: x}",
		},
		"the order of init containers is put back": {
			kind: pod, sent: "spec: {initContainers: [{name: a}, {name: b}]}", live: "spec: {initContainers: [{name: b}, {name: side}, {name: a}]}",
			drift:  []string{"spec.initContainers[0].name=b", "spec.initContainers[1].name=a"},
			merged: "spec: {initContainers: [{name: a}, {name: side}, {name: b}]}",
		},
		"an order that admission made stays": {
			kind: pod, sent: "spec: {initContainers: [{name: a}, {name: b}]}", returned: "spec: {initContainers: [{name: b}, {name: a}]}",
			merged: "spec: {initContainers: [{name: b}, {name: a}]}",
		},
		"an empty CA bundle is left to its injector": {
			kind: "apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, ",
			sent: "webhooks: [{name: a, clientConfig: {caBundle: ''}}]", live: "webhooks: [{name: a, clientConfig: {caBundle: eA==}}]",
			merged: "webhooks: [{name: a, clientConfig: {caBundle: eA==}}]",
		},
	} {
		t.Run(name, func(t *testing.T) {
			first := func(texts ...string) map[string]any {
				for _, text := range texts {
					if text != "" {
						return object(t, h.kind+text)
					}
				}
				return nil
			}
			basis := fields.Basis{Last: artifact.Written{Manager: "us"}, Origin: h.origin}
			basis.Last.Fields = fields.Declare(first(h.sent), nil, nil).Record(first(h.returned, h.sent), "us", basis)
			live := first(h.live, h.returned)
			if diff := cmp.Diff(h.drift, driftedPaths(basis.Last, live)); diff != "" {
				t.Errorf("drift (-want +got):\n%s", diff)
			}
			merged := fields.Declare(first(h.next, h.sent), nil, nil).Merge(live, basis)
			delete(merged, "metadata")
			if diff := cmp.Diff(first(h.merged), merged); diff != "" {
				t.Errorf("merged (-want +got):\n%s", diff)
			}
		})
	}
}

func TestARecordOfVersionOneTakesNoDefaultForDrift(t *testing.T) {
	const sent = widget + "spec: {selector: {a: x}}"
	last := artifact.Written{Manager: "us", Fields: fields.Declare(object(t, sent), nil, nil).RecordImport(object(t, sent), "us")}
	live := func(manager, annotations string) map[string]any {
		return object(t, widget+"spec: {selector: {a: x, b: x}}"+
			strings.Replace(managed(manager+"={f:spec: {f:selector: {}}}"), "metadata: {", "metadata: {annotations: {"+annotations+"}, ", 1))
	}
	got := [][]string{
		driftedPaths(last, live("us", "")), driftedPaths(last, live("them", ownership.AdoptedAnnotation+": 'true'")), driftedPaths(last, live("them", "")),
	}
	if diff := cmp.Diff([][]string{nil, nil, {"spec.selector.b=x"}}, got); diff != "" {
		t.Error(diff)
	}
}

func TestWhatOthersAddBesideASecretIsNeitherShownNorDigested(t *testing.T) {
	declared := fields.Declare(object(t, configMap+"data: {key: hidden}"), paths(t, "data.key"), nil)
	live := func(value string) map[string]any {
		return object(t, configMap+"data: {key: hidden, copy: "+value+"}"+managed("us={f:data: {f:key: {}}}", "them={f:data: {f:copy: {}}}"))
	}
	exclusive := fields.Basis{Last: artifact.Written{Manager: "us"}, Exclusive: true}
	if one, other := declared.Record(live("one"), "us", exclusive), declared.Record(live("other"), "us", exclusive); one != other {
		t.Errorf("%s differs from %s", one, other)
	}
	last := written(declared, live("hidden"))
	last.Strategy = policy.Replace
	if diff := cmp.Diff([]artifact.FieldDrift{{Path: paths(t, "data.copy")[0], Sensitive: true}}, fields.Drift(last, live("hidden"), false)); diff != "" {
		t.Error(diff)
	}
}

func TestStringDataKeys(t *testing.T) {
	live := object(t, secret+"data: {a: eA==, b: eA==, c: eA==, d: eA==}"+managed("kro={f:stringData: {f:b: {}, f:a: {}}}", "them={f:stringData: {f:c: {}}}"))
	if diff := cmp.Diff([][]string{{"a", "b"}, {"d"}}, [][]string{fields.StringDataKeys(live, "kro"), fields.UnmanagedKeys(live, "kro")}); diff != "" {
		t.Error(diff)
	}
}

func TestEntriesOfARetiredVersionAreMerged(t *testing.T) {
	entries := func(text string) map[string]any { return object(t, widget+"metadata: {managedFields: ["+text+"]}") }
	got := fields.WithoutVersions(entries(`{manager: a, operation: Update, apiVersion: example.test/v0, fieldsV1: {f:spec: {f:old: {}}}},
		{manager: a, operation: Update, apiVersion: example.test/v1, fieldsV1: {f:spec: {f:new: {}}}},
		{manager: b, operation: Apply, apiVersion: example.test/v2, fieldsV1: {f:spec: {f:new: {}}}}`), []string{"example.test/v0"})
	want := entries(`{manager: a, operation: Update, apiVersion: example.test/v1, fieldsV1: {f:spec: {f:old: {}, f:new: {}}}},
		{manager: b, operation: Apply, apiVersion: example.test/v2, fieldsV1: {f:spec: {f:new: {}}}}`)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
