package readiness

import (
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// verdict is an object of generation 2, given as the inside of a YAML flow
// mapping, with the state it is in and a part of the reason.
type verdict struct {
	name, object string
	state        State
	reason       string
}

const (
	oneOfOne = "observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1"
	threeUp  = "observedGeneration: 2, replicas: 3, readyReplicas: 3, availableReplicas: 3"
	deadline = `conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: timed out}]`
	readyAt1 = `{type: Ready, status: "True", observedGeneration: 1}`
	readyAt2 = `{type: Ready, status: "True", observedGeneration: 2}`
	withLB   = "status: {loadBalancer: {ingress: [{hostname: lb.example.test}]}}"
)

// verdicts is keyed by KIND.GROUP, for its default, or by a strategy's name.
var verdicts = map[string][]verdict{
	"Deployment.apps": {
		{"rolled out", "status: {" + oneOfOne + "}", Ready, ""},
		{"just made", "status: {}", Pending, "not yet reported"},
		{"ready at the old generation", "status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}", Pending, "not yet reported"},
		{"rolling", "spec: {replicas: 3}, status: {" + threeUp + ", updatedReplicas: 1}", Pending, "1 of 3 replicas are updated"},
		{"only the old Pod is available", "status: {observedGeneration: 2, replicas: 2, updatedReplicas: 1, availableReplicas: 1}", Pending, "1 of 2 replicas are of an older"},
		{"starting", "status: {observedGeneration: 2, replicas: 1, updatedReplicas: 1}", Pending, "0 of 1 replicas are available"},
		{"scaling down", "spec: {replicas: 0}, status: {" + oneOfOne + "}", Pending, "1 of 1 replicas have yet to stop"},
		{"no replicas", "spec: {replicas: 0}, status: {observedGeneration: 2}", Ready, ""},
		{"paused", "spec: {paused: true}, status: {observedGeneration: 2}", Ready, "paused"},
		{"missed deadline", "status: {observedGeneration: 2, " + deadline + "}", Failed, "(ProgressDeadlineExceeded): timed out"},
		{"an older generation's missed deadline", "status: {observedGeneration: 1, " + deadline + "}", Pending, "not yet reported"},
		{"over quota", `status: {observedGeneration: 2, conditions: [{type: ReplicaFailure, status: "True", message: exceeded quota}]}`, Pending, "exceeded quota"},
	},
	"StatefulSet.apps": {
		{"rolled out", "status: {" + oneOfOne + "}", Ready, ""},
		{"rolling", "spec: {replicas: 3}, status: {" + threeUp + ", updatedReplicas: 2}", Pending, "2 of 3 replicas are updated"},
		{"OnDelete", "spec: {replicas: 3, updateStrategy: {type: OnDelete}}, status: {" + threeUp + "}", Ready, ""},
		{"OnDelete and starting", "spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2}", Pending, "0 of 1 replicas are ready"},
		{"partition done", "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {" + threeUp + ", updatedReplicas: 1}", Ready, ""},
		{"partition rolling", "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, status: {" + threeUp + "}", Pending, "0 of 1 replicas are updated"},
		{"partition past the end", "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 9}}}, status: {" + threeUp + "}", Ready, ""},
		{"no replicas", "spec: {replicas: 0}, status: {observedGeneration: 2}", Ready, ""},
	},
	"DaemonSet.apps": {
		{"no node matches", "status: {observedGeneration: 2, desiredNumberScheduled: 0}", Ready, ""},
		{"just made", "status: {desiredNumberScheduled: 0}", Pending, "not yet reported"},
		{"rolling", "status: {observedGeneration: 2, desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}", Pending, "1 of 2 nodes have an updated"},
		{"OnDelete", "spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 2, desiredNumberScheduled: 2, numberAvailable: 2}", Ready, ""},
	},
	"ReplicaSet.apps": {
		{"available", "status: {observedGeneration: 2, replicas: 1, availableReplicas: 1}", Ready, ""},
		{"starting", "status: {observedGeneration: 2, replicas: 1}", Pending, "0 of 1"},
	},
	"Job.batch": {
		{"complete", `status: {conditions: [{type: Complete, status: "True"}]}`, Ready, ""},
		{"retrying", "status: {active: 1, failed: 2}", Pending, "1 active, 0 succeeded, 2 failed"},
		{"failed", `status: {conditions: [{type: Failed, status: "True", reason: BackoffLimitExceeded}]}`, Failed, "BackoffLimitExceeded"},
		{"failing", `status: {conditions: [{type: FailureTarget, status: "True", reason: DeadlineExceeded}]}`, Failed, "DeadlineExceeded"},
		{"suspended", "spec: {suspend: true}", Ready, "suspended"},
		{"no parallelism", "spec: {parallelism: 0}", Ready, "parallelism"},
		{"suspended after it failed", `spec: {suspend: true}, status: {conditions: [{type: Failed, status: "True"}]}`, Failed, "Failed"},
	},
	"Pod": {
		{"running", `status: {phase: Running, conditions: [{type: Ready, status: "True"}]}`, Ready, ""},
		{"ready with its old image", `status: {observedGeneration: 1, conditions: [{type: Ready, status: "True"}]}`, Pending, "not yet reported"},
		{"succeeded", "status: {phase: Succeeded}", Ready, ""},
		{"evicted", "status: {phase: Failed, reason: Evicted}", Failed, "Evicted"},
		{"bad image", "status: {containerStatuses: [{name: web, state: {waiting: {reason: ErrImagePull}}}]}", Pending, `"web" is waiting (ErrImagePull)`},
		{"no node", `status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}`, Pending, "Unschedulable"},
	},
	"Service": {
		{"ClusterIP", "spec: {type: ClusterIP}", Ready, ""},
		{"no address", "spec: {type: LoadBalancer}, status: {loadBalancer: {ingress: [{}]}}", Pending, "address"},
		{"an address", "spec: {type: LoadBalancer}, " + withLB, Ready, ""},
	},
	"Ingress.networking.k8s.io":           {{"no controller", "status: {loadBalancer: {}}", Ready, ""}},
	"HorizontalPodAutoscaler.autoscaling": {{"no metrics", `status: {conditions: [{type: ScalingActive, status: "False"}]}`, Ready, ""}},
	"PodDisruptionBudget.policy":          {{"too few Pods", "status: {currentHealthy: 0, desiredHealthy: 1}", Ready, ""}},
	"address": {
		{"none", "status: {loadBalancer: {}}", Pending, "address"},
		{"one", withLB, Ready, ""},
	},
	"PersistentVolumeClaim": {
		{"waiting for its first consumer", "status: {phase: Pending}", Ready, ""},
		{"naming its volume", "spec: {volumeName: data}, status: {phase: Pending}", Pending, "not yet bound"},
		{"bound", "spec: {volumeName: data}, status: {phase: Bound}", Ready, ""},
		{"lost", "status: {phase: Lost}", Failed, "lost"},
	},
	"bound": {{"pending", "status: {phase: Pending}", Pending, "not yet bound"}, {"bound", "status: {phase: Bound}", Ready, ""}},
	"PersistentVolume": {
		{"available", "status: {phase: Available}", Ready, ""},
		{"failed", "status: {phase: Failed, message: cannot recycle}", Failed, "cannot recycle"},
	},
	"CustomResourceDefinition.apiextensions.k8s.io": {
		{"just made", "status: {conditions: null}", Pending, "does not serve"},
		{"established", `status: {conditions: [{type: Established, status: "True"}]}`, Ready, ""},
		{"name taken", `status: {conditions: [{type: Established, status: "True"}, {type: NamesAccepted, status: "False", message: in use}]}`, Failed, "in use"},
	},
	"APIService.apiregistration.k8s.io": {
		{"available", `status: {conditions: [{type: Available, status: "True"}]}`, Ready, ""},
		{"no Service", `status: {conditions: [{type: Available, status: "False", reason: ServiceNotFound}]}`, Pending, "ServiceNotFound"},
	},
	"CertificateSigningRequest.certificates.k8s.io": {
		{"issued", `status: {certificate: YQ==, conditions: [{type: Approved, status: "True"}]}`, Ready, ""},
		{"denied", `status: {conditions: [{type: Denied, status: "True"}]}`, Failed, "Denied"},
	},
	"Node": {{"joining", "status: {}", Pending, "no Ready condition"}, {"up", `status: {conditions: [{type: Ready, status: "True"}]}`, Ready, ""}},
	"Widget.example.test": {
		{"no status", "spec: {}", Ready, ""},
		{"other conditions", `status: {conditions: [{type: Paused, status: "False"}]}`, Ready, ""},
		{"ready", `status: {conditions: [{type: Ready, status: "True"}]}`, Ready, ""},
		{"stale status", "status: {observedGeneration: 1}", Pending, "not yet reported"},
		{"generation as text", `status: {observedGeneration: "2"}`, Ready, ""},
		{"stale condition", "status: {conditions: [" + readyAt1 + "]}", Pending, "latest change"},
		{"not ready", `status: {conditions: [{type: Ready, status: "False", message: no quorum}]}`, Pending, "no quorum"},
		{"reconciling", `status: {conditions: [{type: Reconciling, status: "True"}, ` + readyAt2 + "]}", Pending, "Reconciling"},
		{"stalled", `status: {conditions: [{type: Stalled, status: "True", message: bad spec}]}`, Failed, "bad spec"},
		{"stalled before the edit", `status: {observedGeneration: 1, conditions: [{type: Stalled, status: "True"}]}`, Pending, "not yet reported"},
	},
	"HelmRelease.helm.toolkit.fluxcd.io": {
		{"just made", "status: {observedGeneration: -1}", Pending, "not yet reported"},
		{"installed", "status: {observedGeneration: 2, conditions: [" + readyAt2 + "]}", Ready, ""},
		{"retrying", `status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", observedGeneration: 2, message: no chart}]}`, Pending, "no chart"},
		{"stalled", `status: {observedGeneration: 2, conditions: [{type: Stalled, status: "True", observedGeneration: 2, reason: RetriesExceeded}]}`, Failed, "RetriesExceeded"},
		{"stalled before the edit", `status: {observedGeneration: 1, conditions: [{type: Stalled, status: "True", observedGeneration: 1}]}`, Pending, "not yet reported"},
		{"suspended", "spec: {suspend: true}", Ready, "suspended"},
	},
	"HelmRepository.source.toolkit.fluxcd.io": {
		{"OCI", "spec: {type: oci}", Ready, ""},
		{"not fetched", "spec: {type: default}", Pending, "not yet reported"},
	},
	"Alert.notification.toolkit.fluxcd.io": {{"static", "spec: {}", Ready, ""}},
	"ResourceGraphDefinition.kro.run": {
		{"served", "status: {conditions: [" + readyAt2 + "]}", Ready, ""},
		{"active on the old graph", "status: {state: Active, conditions: [" + readyAt1 + "]}", Pending, "KRO has not yet"},
		{"no generation", `status: {conditions: [{type: Ready, status: "True"}]}`, Pending, "KRO has not yet"},
		{"does not compile", `status: {conditions: [{type: GraphAccepted, status: "False", observedGeneration: 2, message: no such id}]}`, Failed, "no such id"},
		{"breaking", `status: {conditions: [{type: KindReady, status: "False", observedGeneration: 2, message: breaking}]}`, Failed, "breaking"},
		{"Ready repeats an old failure", `status: {conditions: [{type: KindReady, status: "False", observedGeneration: 1}, {type: Ready, status: "False", observedGeneration: 2}]}`, Pending, ""},
	},
	"Web.kro.run": {
		{"ready", "status: {conditions: [" + readyAt2 + "]}", Ready, ""},
		{"active on the old spec", "status: {state: ACTIVE, conditions: [" + readyAt1 + "]}", Pending, "KRO has not yet"},
		{"an error that KRO retries", `status: {state: ERROR, conditions: [{type: Ready, status: "False", observedGeneration: 2, message: denied}]}`, Pending, "denied"},
		{"the author's conditions", `status: {state: ACTIVE, conditions: [{type: Serving, status: "True", observedGeneration: 2}]}`, Ready, ""},
		{"the author's stale conditions", `status: {state: ACTIVE, conditions: [{type: Serving, status: "True", observedGeneration: 1}]}`, Pending, ""},
	},
}

func (v verdict) parse(t *testing.T) map[string]any {
	t.Helper()
	var obj map[string]any
	if err := yaml.Unmarshal([]byte("---\n{metadata: {generation: 2}, "+v.object+"}"), &obj); err != nil {
		t.Fatalf("%s: %v", v.name, err)
	}
	return obj
}

func strategyFor(key string) policy.Strategy {
	if strategy, ok := Named(key); ok {
		return strategy
	}
	return Default(schema.ParseGroupKind(key))
}

func TestCheck(t *testing.T) {
	for key, cases := range verdicts {
		for _, want := range cases {
			t.Run(key+"/"+want.name, func(t *testing.T) {
				obj := want.parse(t)
				if got := Check(strategyFor(key), obj); got.State != want.state || !strings.Contains(got.Reason, want.reason) {
					t.Errorf("got %+v, want %s with %q", got, want.state, want.reason)
				}
				if err := unstructured.SetNestedField(obj, "2030-01-01T00:00:00Z", "metadata", "deletionTimestamp"); err != nil {
					t.Fatal(err)
				}
				if got := Check(strategyFor(key), obj); got.State != Pending {
					t.Errorf("while terminating: got %+v, want pending", got)
				}
			})
		}
	}
}

func TestUnknownStrategiesAreRefused(t *testing.T) {
	for _, strategy := range []policy.Strategy{{ID: "example.custom", Revision: "1"}, {ID: Exists.ID, Revision: "2"}, {}} {
		if got := Check(strategy, nil); got.State != Failed || !strings.Contains(got.Reason, "not known") {
			t.Errorf("Check(%v) = %+v", strategy, got)
		}
		if text, ok := Predicate(strategy, schema.GroupKind{}, "x"); ok {
			t.Errorf("Predicate(%v) = %s", strategy, text)
		}
	}
	if strategy, ok := Named("deploy"); ok {
		t.Errorf("Named(deploy) = %v", strategy)
	}
}

func TestNamesAndIDsAgree(t *testing.T) {
	want := policy.Strategy{ID: "typekro.readiness.kubernetes.deployment", Revision: "1"}
	if got, _ := Named("deployment"); got != want {
		t.Errorf("Named(deployment) = %v, want %v", got, want)
	}
	for _, name := range Names() {
		strategy, _ := Named(name)
		if byID, ok := Named(strategy.ID); !ok || byID != strategy {
			t.Errorf("%s is %v by name and %v by id", name, strategy, byID)
		}
	}
	for kind, name := range defaults {
		if _, ok := Named(name); !ok {
			t.Errorf("the default of %s, %q, is no strategy", kind, name)
		}
	}
}

func TestNoBuiltInKindIsTakenForACustomOne(t *testing.T) {
	for gvk := range scheme.Scheme.AllKnownTypes() {
		if Default(gvk.GroupKind()) == conditions {
			t.Errorf("%s is judged by conventional conditions", gvk)
		}
	}
}

func TestGuideHasARowForEachStrategy(t *testing.T) {
	guide, err := os.ReadFile("../../../docs/guides/readiness.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range Names() {
		if !strings.Contains(string(guide), "\n| `"+name+"` |") {
			t.Errorf("the guide has no row for %s", name)
		}
	}
}
