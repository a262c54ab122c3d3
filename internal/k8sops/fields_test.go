package k8sops_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

// updatingStrategies has each way to update an object, as an instance's argument.
var updatingStrategies = map[string]string{
	"merge":       "apply: {}",
	"strategic":   "apply: {patch_type: strategic}",
	"server-side": "apply: {strategy: server-side-apply, field_conflict_policy: force-owned-fields}",
	"replace":     "apply: {strategy: replace}",
}

// underStrategies runs a test under the named strategies, or under all.
func underStrategies(t *testing.T, test func(f *fixture, apply string), names ...string) {
	t.Parallel()
	if len(names) == 0 {
		names = slices.Collect(maps.Keys(updatingStrategies))
	}
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.options.Wait = false
			test(f, updatingStrategies[name])
		})
	}
}

// defineObjects makes a composition of templates, each with the id and name that is its key.
func (f *fixture) defineObjects(options string, templates map[string]string) {
	f.t.Helper()
	var text strings.Builder
	for id, template := range templates {
		fmt.Fprintf(&text, "  %s: {%s template: {metadata: {name: %s}, %s}}\n", id, options, id, strings.Join(strings.Fields(template), " "))
	}
	f.define("allow_inline_secrets: true\nresources:\n" + text.String())
}

// pausedDeployment starts no Pods.
func pausedDeployment(spec, pod string) string {
	return fmt.Sprintf(`apiVersion: apps/v1, kind: Deployment, spec: {paused: true, %s selector: {matchLabels: {app: web}},
		template: {metadata: {labels: {app: web}}, spec: {%s}}}`, spec, pod)
}

const (
	podSpec      = ".spec.template.spec"
	oneContainer = "containers: [{name: web, image: web}]"
	aConfigMap   = "apiVersion: v1, kind: ConfigMap, "
	aService     = "apiVersion: v1, kind: Service, "
)

// applyWith applies, and requires exactly these warnings.
func (f *fixture) applyWith(instance string, want ...diag.Code) {
	f.t.Helper()
	_, problems := f.try(instance)
	if problems.HasErrors() {
		f.t.Fatal(problems.Err())
	}
	var got []diag.Code
	for _, problem := range problems {
		got = append(got, problem.Code)
	}
	slices.Sort(got)
	slices.Sort(want)
	f.equal(fmt.Sprint("the warnings ", problems), want, slices.Compact(got))
}

// createAs creates an object as a tool does that does not use server-side apply.
func (f *fixture) createAs(manager, name, template string) {
	f.t.Helper()
	object := &unstructured.Unstructured{}
	err := yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {name: %s}, %s}", name, template), object)
	if err == nil {
		_, err = f.Resource(object.GetKind()).Create(f.t.Context(), object, metav1.CreateOptions{FieldManager: manager})
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

func TestALostRecordIsReadFromManagedFields(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		define := func(keys string) {
			f.define(fmt.Sprintf(`allow_inline_secrets: true
resources:
  config: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {%[1]s}}}
  secret: {template: {apiVersion: v1, kind: Secret, metadata: {name: secret}, stringData: {%[1]s}}}
  tuned: {lifecycle: {management: cooperative}, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: tuned}, data: {size: small, %[1]s}}}
  web: {template: {metadata: {name: web}, %[2]s}}`, keys, strings.Join(strings.Fields(pausedDeployment("", oneContainer)), " ")))
		}
		define("keep: x, gone: x")
		f.apply(apply)
		f.Patch("ConfigMap", "tuned", "data: {size: large}")
		f.Patch("Secret", "secret", "stringData: {theirs: x}")
		f.Delete("ConfigMap", f.inventory())

		define("keep: x")
		f.applyWith(apply, diag.InventoryLost, diag.FieldKept)
		f.Get("ConfigMap", "config").MustHave(".data", `{"keep":"x"}`)
		f.Get("Secret", "secret").MustHave(".data", `{"keep":"eA==","theirs":"eA=="}`)
		f.Get("ConfigMap", "tuned").MustHave(".data", `{"keep":"x","size":"large"}`)
		f.Get("Deployment", "web").MustHave(".metadata.generation", "1")
		f.mustBeQuiet(apply)
	}, "merge", "server-side")
}

func TestOnlyWhatWeAddedLeavesAnotherManagersObject(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		for _, creation := range []string{"require-existing", "adopt"} {
			name := strings.ReplaceAll(creation, "-", "")
			f.Apply(fmt.Sprintf("{metadata: {name: %s}, %s}", name, pausedDeployment("", "containers: [{name: a, image: a}, {name: b, image: b, env: [{name: THEIRS, value: t}]}]")))
			for _, containers := range []string{"{name: a, env: [{name: OURS, value: o}]}, {name: b, env: [{name: OURS, value: o}]}", "{name: a, env: [{name: OURS, value: o}]}"} {
				f.defineObjects("lifecycle: {creation: "+creation+", deletion: retain},",
					map[string]string{name: "apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [" + containers + "]}}}"})
				f.apply(apply)
			}
			f.Get("Deployment", name).MustHave(podSpec+".containers[*].image", "a b").MustHave(podSpec+".containers[*].env[*].name", "OURS THEIRS")
			f.mustBeQuiet(apply)
		}
	}, "merge", "strategic", "server-side")
}

func TestAnAdoptedFieldIsOursUntilALaterManagerSharesIt(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		const containers = "containers: [{name: web, image: web, livenessProbe: {httpGet: {port: 80}}}, {name: side, image: side}]"
		f.createAs("kubectl-create", "web", pausedDeployment("replicas: 2, minReadySeconds: 3,", containers))
		f.defineObjects("lifecycle: {creation: adopt},", map[string]string{"web": pausedDeployment("replicas: 2, minReadySeconds: 3,", containers)})
		f.apply(apply)
		f.Apply("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}")

		f.defineObjects("lifecycle: {creation: adopt},", map[string]string{"web": pausedDeployment("", oneContainer)})
		f.apply(apply)
		f.Get("Deployment", "web").MustHave(".spec.replicas", "2").MustHave(".spec.minReadySeconds", "").
			MustHave(podSpec+".containers[*].name", "web").MustHave(container+".livenessProbe", "")
		f.mustBeQuiet(apply)
	}, "merge", "server-side")
}

func TestADroppedFieldStaysForAsLongAsAnotherManagerHoldsIt(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.defineObjects("", map[string]string{"web": pausedDeployment("replicas: 2,", oneContainer), "config": aConfigMap + "data: {a: x, shared: x}"})
		f.apply(apply)
		f.Patch("Deployment", "web", "spec: {replicas: 6}", "scale")
		f.Apply("{metadata: {name: config}, " + aConfigMap + "data: {shared: x}}")

		f.defineObjects("", map[string]string{"web": pausedDeployment("", "containers: [{name: web, image: next}]"), "config": aConfigMap + "data: {a: x}"})
		f.mustReport(f.dryRun(apply, "web"), diag.SeverityWarning, diag.FieldKept, "spec.replicas", kube.FieldManager)
		f.applyWith(apply, diag.FieldKept)
		f.Get("Deployment", "web").MustHave(".spec.replicas", "6").MustHave(container+".image", "next")
		if apply != updatingStrategies["replace"] {
			f.Get("ConfigMap", "config").MustHave(".data.shared", "x")
		}
		f.mustBeQuiet(apply)
		f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: config}}").MustHave(".data", `{"a":"x"}`)
	})
}

func TestAFieldThatTheServerCopiesIsRemovedAndChanged(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		for _, step := range []struct{ declared, want string }{
			{"serviceAccountName: a,", "a"}, {"", ""}, {"serviceAccount: b,", "b"}, {"serviceAccount: c,", "c"}, {"serviceAccountName: '',", ""},
		} {
			f.defineObjects("", map[string]string{"web": pausedDeployment("", step.declared+oneContainer)})
			f.applyWith(apply)
			f.Get("Deployment", "web").MustHave(podSpec+".serviceAccountName", step.want).MustHave(podSpec+".serviceAccount", step.want)
		}
		f.mustBeQuiet(apply)
	})
}

func TestAWriteThatTheServerUndoesFailsAndADefaultDoesNot(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.Webhook("configmaps", func(object *unstructured.Unstructured) error {
			data, _ := object.Object["data"].(map[string]any)
			if data["pinned"] != nil {
				data["pinned"], data["injected"] = "old", "x"
				if object.GetResourceVersion() != "" {
					data["sticky"] = "x"
				}
			}
			return nil
		})
		define := func(data, service, spec string) {
			f.defineObjects("", map[string]string{
				"config": aConfigMap + "data: {" + data + "}", "web": pausedDeployment(spec, oneContainer), "peers": aService + "spec: {" + service + " ports: [{port: 80}]}",
			})
		}
		define("pinned: old, injected: x, sticky: x", "clusterIP: None, sessionAffinity: None,", "replicas: 1, strategy: {type: RollingUpdate},")
		f.apply(apply)
		define("pinned: old, injected: x, sticky: x", "clusterIP: None,", "")
		f.applyWith(apply)
		define("pinned: old, sticky: x", "clusterIP: None,", "")
		f.applyWith(apply, diag.FieldNotApplied)
		f.mustBeQuiet(apply)

		define("pinned: new, sticky: x", "clusterIP: None,", "")
		f.mustReport(f.dryRun(apply, "config"), diag.SeverityWarning, diag.FieldNotApplied, "data.pinned")
		f.refused(apply, diag.FieldNotApplied, "data.pinned")
		f.refused(apply, diag.FieldNotApplied, "data.pinned")
		define("pinned: old", "clusterIP: None,", "")
		f.refused(apply, diag.FieldNotApplied, "data.sticky")
		define("pinned: old, sticky: x", "", "")
		f.refused(apply, diag.FieldNotApplied, "spec.clusterIP")
		define("pinned: old, sticky: x", "clusterIP: None,", "")
		f.applyWith(apply)
		f.mustBeQuiet(apply)
	}, "merge", "server-side", "replace")
}

func TestAValueThatWasReplacedByHandIsPutBack(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.defineObjects("", map[string]string{
			"front": aService + "spec: {ports: [{name: http, port: 80}]}",
			"web": pausedDeployment("strategy: {type: Recreate},", `volumes: [{name: data, emptyDir: {}}], containers: [{name: web, image: web,
				env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}], livenessProbe: {httpGet: {port: 80}}, resources: {limits: {cpu: '1'}}}]`),
			"budget": "apiVersion: policy/v1, kind: PodDisruptionBudget, spec: {minAvailable: 1}",
		})
		f.apply(apply)
		f.Patch("Service", "front", "spec: {ports: [{name: http, port: 81}, {name: theirs, port: 90}]}")
		f.Patch("PodDisruptionBudget", "budget", "spec: {minAvailable: null, maxUnavailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow}")
		f.Patch("Deployment", "web", `spec: {strategy: {type: RollingUpdate}, template: {spec: {volumes: [{name: data, hostPath: {path: /tmp}}], containers: [{name: web, image: web,
			env: [{name: NODE, value: x}, {name: THEIRS, value: t}], livenessProbe: {tcpSocket: {port: 80}, periodSeconds: 7}, resources: {limits: {cpu: '4'}, requests: {cpu: '2'}}}]}}}`)
		f.equal("drifted objects", 3, len(f.refresh().Drift))
		if problems := f.dryRun(apply, "front", "web", "budget"); problems.HasErrors() {
			f.t.Fatal(problems.Err())
		}

		f.apply(apply)
		front, web, budget := f.Get("Service", "front"), f.Get("Deployment", "web"), f.Get("PodDisruptionBudget", "budget")
		front.MustHave(`.spec.ports[?(@.name=="http")].port`, "80")
		budget.MustHave(".spec.minAvailable", "1")
		web.MustHave(container+".env[0].valueFrom.fieldRef.fieldPath", "spec.nodeName").MustHave(container+".livenessProbe.httpGet.port", "80").
			MustHave(podSpec+".volumes[0].emptyDir", "{}").MustHave(container+".resources.limits.cpu", "1").MustHave(".spec.strategy.type", "Recreate")
		if apply != updatingStrategies["replace"] {
			front.MustHave(`.spec.ports[?(@.name=="theirs")].port`, "90")
			budget.MustHave(".spec.unhealthyPodEvictionPolicy", "AlwaysAllow")
			web.MustHave(container+".env[1].name", "THEIRS").MustHave(container+".livenessProbe.periodSeconds", "7")
		}
		f.mustBeQuiet(apply)
	})
}

func TestANewDefinitionDisplacesNothing(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.defineObjects("", map[string]string{"front": aService + "spec: {ports: [{name: http, port: 80}]}"})
		f.apply(apply)
		f.Apply("{metadata: {name: front}, " + aService + "spec: {ports: [{name: metrics, port: 90}]}}")
		f.defineObjects("", map[string]string{"front": aService + "spec: {ports: [{name: http, port: 80}, {name: metrics, port: 91}]}"})
		f.refused(apply, diag.WriteRefused)
		f.refused(apply, diag.WriteRefused)
		f.Get("Service", "front").MustHave(".spec.ports[*].port", "80 90")
	}, "merge", "server-side")
}

func TestAnAdditionToAnAtomicValueIsDrift(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.defineObjects("ignore_fields: [spec.selector.hash],", map[string]string{
			"front":  aService + "spec: {selector: {app: web}, ports: [{port: 80}]}",
			"policy": "apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, ingress: [{ports: [{port: 80}]}]}",
		})
		f.apply(apply)
		f.Patch("Service", "front", "spec: {selector: {hash: abc}}")
		f.mustBeQuiet(apply)

		f.Patch("Service", "front", "spec: {selector: {track: canary}}")
		f.Patch("NetworkPolicy", "policy", "spec: {podSelector: {matchLabels: {app: none}}, ingress: [{ports: [{port: 80, endPort: 90}]}]}")
		f.mustDrift("front spec.selector.track=canary", "policy spec.ingress[0].ports[0].endPort=90", "policy spec.podSelector.matchLabels=map[app:none]")
		f.applyWith(apply)
		f.Get("Service", "front").MustHave(".spec.selector", `{"app":"web","hash":"abc"}`)
		f.Get("NetworkPolicy", "policy").MustHave(".spec.podSelector", "{}").MustHave(".spec.ingress[0].ports[0].endPort", "")
		f.mustBeQuiet(apply)
	})
}

func TestWhatAReplaceWouldRemoveIsDrift(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.defineObjects("ignore_fields: [metadata.annotations.note],", map[string]string{
			"web":    strings.Replace(pausedDeployment("replicas: 0,", oneContainer), "paused: true,", "", 1),
			"secret": "apiVersion: v1, kind: Secret, stringData: {a: x}",
			"data":   "apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}",
		})
		f.apply(apply)
		f.AwaitField("Deployment", "web", `.metadata.annotations.deployment\.kubernetes\.io/revision`, "1")
		f.Patch("Deployment", "web", "metadata: {annotations: {note: kept}}")
		f.mustBeQuiet(apply)

		f.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, labels: {by: hand}}, spec: {template: {spec: {hostNetwork: true}}}}`)
		f.Patch("Secret", "secret", "stringData: {theirs: hidden}")
		f.Patch("PersistentVolumeClaim", "data", "spec: {volumeName: bound-by-hand}")
		f.mustDrift("data spec.volumeName=bound-by-hand", "secret data.theirs=<nil>", "web metadata.labels.by=hand", "web spec.template.spec.hostNetwork=true")
		f.applyWith(apply)
		f.Get("Deployment", "web").MustHave(podSpec+".hostNetwork", "").MustHave(".metadata.labels.by", "").MustHave(".metadata.annotations.note", "kept")
		f.Get("Secret", "secret").MustHave(".data", `{"a":"eA=="}`)
		f.mustBeQuiet(apply)
	}, "replace")
}

func TestWhatAControllerFillsInIsLeftToIt(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		name := testcluster.Unique("role")
		define := func(labels string) {
			f.define(fmt.Sprintf(`resources:
  all: {template: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s, labels: {%[2]s}}, rules: [], aggregationRule: {clusterRoleSelectors: [{matchLabels: {part-of: %[1]s}}]}}}
  part: {template: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s-part, labels: {part-of: %[1]s}}, rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]}}
  none: {template: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: none}, rules: []}}`, name, labels))
		}
		define("step: one")
		f.apply(apply)
		defer f.destroy()
		f.AwaitField("ClusterRole", name, ".rules[0].verbs[0]", "get")
		f.mustBeQuiet(apply)

		define("step: two")
		f.applyWith(apply)
		f.Get("ClusterRole", name).MustHave(".rules[0].verbs[0]", "get").MustHave(".metadata.labels.step", "two")
		f.Patch("Role", "none", "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]")
		f.equal("drifted objects", 1, len(f.refresh().Drift))
	}, "merge", "server-side", "replace")
}

func TestAnObjectOutlivesTheVersionThatItWasWrittenIn(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		widget := f.InstallWidget()
		version := func(name string, storage bool) string {
			return fmt.Sprintf("{name: %s, served: true, storage: %v, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}", name, storage)
		}
		define := func(version, spec string) {
			f.defineObjects("", map[string]string{"pool": fmt.Sprintf("apiVersion: %s/%s, kind: %s, spec: {%s}", widget.Group, version, widget.Kind, spec)})
		}
		f.Patch("CustomResourceDefinition", widget.CRDName, fmt.Sprintf("spec: {versions: [%s, %s]}", version("v1", true), version("v1beta1", false)))
		define("v1beta1", "size: 1, gone: x")
		f.apply(apply)
		uid := f.UID(widget.Kind, "pool")
		f.Patch("CustomResourceDefinition", widget.CRDName, fmt.Sprintf("spec: {versions: [%s]}", version("v1", true)))
		client := cluster.ForConfig(f.proxy.Config())
		defer client.Close()
		kube.Eventually(f.t, func() error {
			if served, err := client.Serves(f.t.Context(), widget.Group+"/v1beta1", widget.Kind); served || err != nil {
				return errors.Join(err, errors.New("the old version is still served"))
			}
			return nil
		})

		define("v1", "size: 2")
		f.equal("dry run", diag.List(nil), f.dryRun(apply, "pool"))
		f.applyWith(apply)
		f.Get(widget.Kind, "pool").MustHave(".spec", `{"size":2}`).MustHave(".metadata.uid", uid).MustHave(".metadata.managedFields[*].apiVersion", widget.APIVersion)
		f.mustBeQuiet(apply)
	}, "merge", "server-side", "replace")
}

func TestAnOrdinaryUpdateIsOneWrite(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.defineObjects("", map[string]string{"web": pausedDeployment("replicas: 2, minReadySeconds: 1,", "containers: [{name: web, image: one, env: [{name: A, value: a}]}]")})
		f.apply(apply)
		f.proxy.Reset()
		f.defineObjects("", map[string]string{"web": pausedDeployment("", "containers: [{name: web, image: two}]")})
		f.applyWith(apply)
		f.equal("requests for the Deployment", 2, len(f.proxy.Requests(faultproxy.Resource("deployments"))))
	})
}

func TestADeclaredValueOutlivesTheApplierThatSetItFirst(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.defineObjects("", map[string]string{"config": aConfigMap + "data: {a: x}"})
		f.apply(apply)
		f.Apply("{metadata: {name: config}, " + aConfigMap + "data: {moved: x}}")
		f.defineObjects("", map[string]string{"config": aConfigMap + "data: {a: x, moved: x}"})
		f.applyWith(apply)
		f.mustBeQuiet(apply)
		f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: config}}").MustHave(".data.moved", "x")
	}, "merge", "server-side")
}

func TestACustomKindsUnionIsPutBack(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		widget := f.InstallWidget()
		f.Patch("CustomResourceDefinition", widget.CRDName, `spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {
			spec: {type: object, x-kubernetes-preserve-unknown-fields: true, properties: {git: {type: string}, oci: {type: string}}, oneOf: [{required: [git]}, {required: [oci]}]}}}}}]}`)
		f.defineObjects("", map[string]string{"pool": fmt.Sprintf("apiVersion: %s, kind: %s, spec: {git: a}", widget.APIVersion, widget.Kind)})
		f.apply(apply)
		kube.Eventually(f.t, func() error {
			_, err := f.Resource(widget.Kind).Patch(f.t.Context(), "pool", types.MergePatchType, []byte(`{"spec": {"oci": "b"}}`), metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
			if err == nil {
				return errors.New("the union is not enforced yet")
			}
			return nil
		})
		f.Patch(widget.Kind, "pool", "spec: {git: null, oci: b, a: 1, b: 2, z: 3}")
		f.applyWith(apply, diag.FieldDisplaced)
		f.Get(widget.Kind, "pool").MustHave(".spec", `{"a":1,"b":2,"git":"a","z":3}`)
		f.mustBeQuiet(apply)
	}, "merge", "server-side")
}

func TestAnAdoptedSecretLosesADroppedKey(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		const aSecret = "apiVersion: v1, kind: Secret, "
		f.createAs("kubectl-create", "secret", aSecret+"stringData: {a: x, b: x, theirs: x}")
		for _, keys := range []string{"a: x, b: x", "a: x"} {
			f.defineObjects("lifecycle: {creation: adopt},", map[string]string{"secret": aSecret + "stringData: {" + keys + "}"})
			f.applyWith(apply)
		}
		f.Get("Secret", "secret").MustHave(".data", `{"a":"eA==","theirs":"eA=="}`)
	}, "merge", "server-side")
}

func TestAWebhookDisplacesOnlyWhatConflictsWithOurs(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		var forbidsFile atomic.Bool
		f.Webhook("configmaps", func(object *unstructured.Unstructured) error {
			if data, _ := object.Object["data"].(map[string]any); data["file"] != nil && (data["url"] != nil || forbidsFile.Load()) {
				return errors.New("no file")
			}
			return nil
		})
		f.defineObjects("", map[string]string{"config": aConfigMap + "data: {url: a}"})
		f.apply(apply)
		f.Patch("ConfigMap", "config", "data: {url: null, file: b, theirs: t}")
		forbidsFile.Store(true)
		f.refused(apply, diag.WriteRefused)
		forbidsFile.Store(false)
		f.applyWith(apply, diag.FieldDisplaced)
		f.Get("ConfigMap", "config").MustHave(".data", `{"theirs":"t","url":"a"}`)
	}, "merge")
}

func TestWhatKROAddsToAReplacedInstanceIsNoDrift(t *testing.T) {
	f := newFixture(t, policy.KRO)
	f.define("generated_crd: delete-when-unused\n" + configMaps("alpha"))
	f.apply(updatingStrategies["replace"])
	f.mustDrift()
	f.applyWith(updatingStrategies["replace"] + "\nspec: {data: {mode: b}}")
	f.mustDrift()
	f.destroy()
}

func TestAFieldThatAnotherManagersItemRequiresStays(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.Apply("{metadata: {name: web}, " + pausedDeployment("", "containers: [{name: a, image: a}, {name: b, image: b}]") + "}")
		for _, containers := range []string{"{name: a, image: ours}, {name: b, image: ours, workingDir: /ours}", "{name: a, image: ours}", "{name: a, workingDir: /ours}"} {
			f.defineObjects("lifecycle: {creation: require-existing},",
				map[string]string{"web": "apiVersion: apps/v1, kind: Deployment, spec: {template: {spec: {containers: [" + containers + "]}}}"})
			f.apply(apply)
		}
		f.Get("Deployment", "web").MustHave(podSpec+".containers[*].image", "ours ours").MustHave(podSpec+".containers[*].workingDir", "/ours")
		f.mustBeQuiet(apply)
	}, "merge", "server-side")
}

func TestReplaceRemovesNoFieldThatAPlanHasNotShown(t *testing.T) {
	underStrategies(t, func(f *fixture, replace string) {
		define := func(size string) {
			f.define(fmt.Sprintf(`resources:
  config: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {size: %[1]s}}}
  tuned: {lifecycle: {management: cooperative}, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: tuned}, data: {size: %[1]s}}}`, size))
		}
		define("small")
		f.apply("{}")
		f.Patch("ConfigMap", "config", "data: {theirs: x}")
		f.Patch("ConfigMap", "tuned", "data: {theirs: x}")
		f.mustDrift()

		define("medium")
		f.apply(replace)
		f.Get("ConfigMap", "config").MustHave(".data", `{"size":"medium","theirs":"x"}`)
		f.mustDrift("config data.theirs=x")

		define("large")
		f.apply(replace)
		f.Get("ConfigMap", "config").MustHave(".data", `{"size":"large"}`)
		f.Get("ConfigMap", "tuned").MustHave(".data", `{"size":"large","theirs":"x"}`)
		f.mustBeQuiet(replace)
	}, "replace")
}

func TestReplaceKeepsKROsLabelsOnAnyObject(t *testing.T) {
	underStrategies(t, func(f *fixture, replace string) {
		f.defineObjects("", map[string]string{"config": aConfigMap + "data: {size: small}"})
		f.apply(replace)
		f.Patch("ConfigMap", "config", "metadata: {labels: {applyset.kubernetes.io/id: set}}")
		f.mustDrift()
		f.defineObjects("", map[string]string{"config": aConfigMap + "data: {size: large}"})
		f.apply(replace)
		f.Get("ConfigMap", "config").MustHave(`.metadata.labels.applyset\.kubernetes\.io/id`, "set")
	}, "replace")
}

func TestACooperativeSecretKeepsAnothersValueUntilARotation(t *testing.T) {
	underStrategies(t, func(f *fixture, apply string) {
		f.define(`
inputs: {password: {sensitive: true}}
schema: {user: "string | default=app"}
resources:
	creds:
		lifecycle: {management: cooperative}
		template: {apiVersion: v1, kind: Secret, metadata: {name: creds}, stringData: {password: "${inputs.password}", user: "${schema.spec.user}"}}
`)
		f.give("canary-one")
		f.apply(apply)
		f.Patch("Secret", "creds", "stringData: {password: canary-theirs}")
		for _, user := range []string{"second", "third"} {
			f.applyWith(apply+"\nspec: {user: "+user+"}", diag.FieldKept)
			f.Get("Secret", "creds").MustHave(".data.password", encoded("canary-theirs")).MustHave(".data.user", encoded(user))
		}

		f.give("canary-two")
		rotated := apply + "\n" + atVersion("2")
		f.applyWith(rotated)
		f.Get("Secret", "creds").MustHave(".data.password", encoded("canary-two"))
		f.mustBeQuiet(rotated)
	})
}

func TestReplaceKeepsOthersFieldsInTheApplyThatEndsCooperation(t *testing.T) {
	underStrategies(t, func(f *fixture, replace string) {
		f.defineObjects("lifecycle: {management: cooperative},", map[string]string{"config": aConfigMap + "data: {size: small}"})
		f.apply(replace)
		f.Patch("ConfigMap", "config", "data: {theirs: x}")
		f.mustDrift()
		f.defineObjects("", map[string]string{"config": aConfigMap + "data: {size: large}"})
		f.apply(replace)
		f.Get("ConfigMap", "config").MustHave(".data", `{"size":"large","theirs":"x"}`)
		f.mustDrift("config data.theirs=x")
	}, "replace")
}
