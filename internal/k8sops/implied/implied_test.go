package implied_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/implied"
	"github.com/typekro/terraform-provider-typekro/internal/plan/order"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const (
	rbac      = "apiVersion: rbac.authorization.k8s.io/v1, kind: "
	admission = "apiVersion: admissionregistration.k8s.io/v1, kind: "
	backend   = "clientConfig: {service: {namespace: default, name: hook}}"
)

func workload(name, podSpec string) string {
	return fmt.Sprintf(`<<Deployment %s>>, spec: {template: {metadata: {labels: {app: %[1]s}}, spec: {%s}}}`, name, podSpec)
}

// templates are by id.
var templates = map[string]string{
	"account":  `<<ServiceAccount operator>>`,
	"namesake": `<<ServiceAccount>>, metadata: {name: operator, namespace: elsewhere}`,
	"token": `<<Secret>>, type: kubernetes.io/service-account-token,
		metadata: {name: token, annotations: {kubernetes.io/service-account.name: operator}}`,
	"role":      rbac + `Role, metadata: {name: operator}`,
	"aggregate": rbac + `ClusterRole, metadata: {name: operator}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {part: a}}]}`,
	"part":      rbac + `ClusterRole, metadata: {name: part, labels: {part: a}}, rules: [{apiGroups: [example.com], verbs: [patch]}]`,
	"otherPart": rbac + `ClusterRole, metadata: {name: other, labels: {part: b}}`,
	"binding":   rbac + `RoleBinding, metadata: {name: operator}, roleRef: {kind: Role, name: operator}`,
	"grant": rbac + `ClusterRoleBinding, metadata: {name: operator}, roleRef: {kind: ClusterRole, name: operator},
		subjects: [{kind: ServiceAccount, name: operator, namespace: default}]`,
	"priority": `apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}`,
	"sandbox":  `apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}`,
	"class":    `apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: fast}`,
	"disk":     `<<PersistentVolumeClaim disk>>, spec: {storageClassName: fast}`,
	"config":   `<<ConfigMap config>>`,
	"password": `<<Secret password>>`,
	"operator": workload("operator", `serviceAccountName: operator`),
	"web": workload("web", `priorityClassName: high, runtimeClassName: sandbox, volumes: [{name: a, configMap: {name: config}},
		{name: b, persistentVolumeClaim: {claimName: disk}}], containers: [{name: c, envFrom: [{secretRef: {name: password}}]}]`),
	"scaler": `apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
		spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}`,
	"quota":   `<<ResourceQuota quota>>, spec: {hard: {count/configmaps: "9"}}`,
	"limits":  `<<LimitRange limits>>`,
	"crd":     `<<CustomResourceDefinition widgets.example.com>>, spec: {group: example.com, scope: Namespaced, names: {kind: Widget}}`,
	"widget":  `<<Widget widget>>`,
	"service": `<<Service hook>>, spec: {selector: {app: operator}}`,
	"webhook": admission + `MutatingWebhookConfiguration, metadata: {name: hook}, webhooks: [{name: a, ` + backend + `,
		rules: [{apiGroups: [example.com], resources: [widgets]}, {apiGroups: [""], resources: [configmaps]}]}]`,
	"api":         `apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.example.com}, spec: {group: example.com, service: {namespace: default, name: hook}}`,
	"policy":      admission + `ValidatingAdmissionPolicy, metadata: {name: policy}`,
	"enforcement": admission + `ValidatingAdmissionPolicyBinding, metadata: {name: policy}, spec: {policyName: policy}`,
}

// planOf compiles the templates with the ids, each with its options, and further entries.
func planOf(t sketch.T, ids []string, options map[string]string, more string) *artifact.Plan {
	var entries []string
	for _, id := range ids {
		entries = append(entries, fmt.Sprintf("%s: {template: {%s}, %s}", id, templates[id], options[id]))
	}
	_, plan := sketch.Compile(t, sketch.Composition(t, "{resources: {"+strings.Join(append(entries, more), ", ")+"}}"), sketch.Instance(t, ""))
	return plan
}

func spelled(edges []policy.Edge) string {
	var pairs []string
	for _, edge := range edges {
		pairs = append(pairs, edge.From+">"+edge.To)
	}
	slices.Sort(pairs)
	return strings.Join(pairs, " ")
}

func TestWhatIsLookedUpIsWrittenFirstAndDeletedLast(t *testing.T) {
	for ids, want := range map[string]string{
		"account namesake token operator":                 "account>operator account>token",
		"role aggregate binding grant operator web":       "aggregate>grant grant>operator role>binding",
		"aggregate part otherPart":                        "part>aggregate",
		"priority sandbox config password disk class web": "class>disk config>web disk>web password>web priority>web sandbox>web",
		"web operator scaler":                             "web>scaler",
		"quota limits config password disk":               "limits>disk quota>config quota>disk",
		"policy enforcement":                              "policy>enforcement",
		// The roles tell the operator from the others. Without them, it may be any workload that comes with the CRD.
		"aggregate part grant operator web widget":        "aggregate>grant grant>operator operator>widget part>aggregate",
		"crd operator web widget":                         "operator>widget web>widget",
		"operator web widget":                             "",
		"webhook service operator config password widget": "config>webhook operator>webhook service>webhook webhook>widget",
		"webhook config":                                  "",
		"api service operator web widget":                 "api>widget operator>api service>api",
	} {
		plan := planOf(t, strings.Fields(ids), nil, "")
		if diff := cmp.Diff(want, spelled(implied.CreationEdges(plan))); diff != "" {
			t.Errorf("creating %s: %s", ids, diff)
		}
		var live []implied.Live
		for _, resource := range plan.Resources {
			object := resource.Desired.JSON().(map[string]any)
			if metadata := object["metadata"].(map[string]any); metadata["namespace"] == nil && resource.Identity.Scope != policy.Cluster {
				metadata["namespace"] = "default"
			}
			live = append(live, implied.Live{ID: resource.ID, Object: object})
		}
		if diff := cmp.Diff(want, spelled(implied.DeletionEdges(live, plan.Edges))); diff != "" {
			t.Errorf("deleting %s: %s", ids, diff)
		}
	}
}

func TestComputedNamesAndDeclaredEdges(t *testing.T) {
	const external = `theirs: {external_ref: {<<ConfigMap theirs>>}}`
	for name, test := range map[string]struct {
		ids        string
		options    map[string]string
		more, want string
	}{
		"a declared edge wins":        {"account token", map[string]string{"account": "after: [token]"}, "", ""},
		"delete_after wins":           {"account token", map[string]string{"token": "delete_after: [account]"}, "", ""},
		"delete_after is not enough":  {"account token", map[string]string{"account": "delete_after: [token]"}, "", "account>token"},
		"an object that is only read": {"account token", map[string]string{"account": "lifecycle: {management: reference-only}"}, "", ""},
		"what is required may wait":   {"account token", map[string]string{"account": "after: [theirs]"}, external, "account>token"},
		"nothing else may":            {"config web", map[string]string{"config": "after: [theirs]"}, external, ""},
		"collections": {"token", nil, `
			ops: {for_each: {i: [a]}, template: {<<ServiceAccount op${i}>>}}, ci: {for_each: {i: [a]}, template: {<<ServiceAccount ci-${i}>>}},
			jobs: {for_each: {i: [a]}, template: {<<Pod ${i}>>, spec: {serviceAccountName: "ci-${i}"}}}`, "ci>jobs ops>token"},
		"a name by reference": {"account grant", nil, `other: {template: {<<ServiceAccount other>>}},
			pod: {template: {<<Pod pod>>, spec: {serviceAccountName: "${account.metadata.name}"}}}`, "grant>pod"},
	} {
		if diff := cmp.Diff(test.want, spelled(implied.CreationEdges(planOf(t, strings.Fields(test.ids), test.options, test.more)))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestNoDeclaredOrderMakesACycle(t *testing.T) {
	whole := planOf(t, slices.Sorted(maps.Keys(templates)), nil, "")
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.Permutation(slices.Sorted(maps.Keys(templates))).Draw(t, "declared order")
		plan := *whole
		plan.Edges = nil
		for i := 1; i < len(ids); i++ {
			if before := rapid.IntRange(-len(ids)/2, i-1).Draw(t, "after"); before >= 0 {
				kind := rapid.SampledFrom([]policy.EdgeKind{policy.ExistenceEdge, policy.ReadyEdge, policy.DeleteAfterEdge}).Draw(t, "kind")
				plan.Edges = append(plan.Edges, policy.Edge{Kind: kind, From: ids[before], To: ids[i]})
			}
		}
		if _, loops := order.New(slices.Concat(plan.Edges, implied.CreationEdges(&plan)), order.Any).Sort(ids); len(loops) > 0 {
			t.Fatalf("cycles: %v", loops)
		}
	})
}
