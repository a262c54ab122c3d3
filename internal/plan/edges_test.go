package plan_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func TestEdgesKeepTheirKinds(t *testing.T) {
	c := sketch.Composition(t, `resources:
	a: {template: {<<ConfigMap ${z.metadata.name}>>}, after: [b], after_ready: [c], owned_by: d}
	b: {template: {<<ConfigMap b>>}}
	c: {template: {<<Deployment c>>}}
	d: {template: {<<ConfigMap d>>}}
	e: {template: {<<ConfigMap e>>}, delete_after: [a]}
	z: {template: {<<Service z>>}}`)
	sketch.WantTree(t, c.Edges, `[{kind: existence, prerequisite: b, dependent: a}, {kind: ready, prerequisite: c, dependent: a},
		{kind: ownership, owner: d, child: a}, {kind: delete-after, resource: e, blocker: a}, {kind: output, producer: z, consumer: a, output: metadata.name}]`)
	if want := []string{"b", "c", "d", "e", "z", "a"}; !slices.Equal(ids(c), want) {
		t.Errorf("the order is %v, want %v", ids(c), want)
	}
}

func TestFaultyEdges(t *testing.T) {
	const b = `b: {template: {<<ConfigMap b>>}}`
	checkAll(t, map[string]faulty{
		"unknown": says(`resources: {web: {template: {<<ConfigMap a>>}}, b: {after: [wbe], template: {<<ConfigMap b>>}}}`, `At resources.b.after.0.|Did you mean "web"?`),
		"itself":  says(`resources: {a: {template: {<<ConfigMap a>>, data: {k: "${a.metadata.uid}"}}}}`, `a -> a|At resources.a.template.data.k.`),
		"loop": says(`resources: {a: {after: [c], template: {<<ConfigMap a>>}}, b: {after_ready: [a], template: {<<ConfigMap b>>}},
			c: {template: {<<ConfigMap ${b.metadata.name}>>}}}`, `a -> c -> b -> a`),
		"deletion loop":   says(`resources: {a: {after: [b], delete_after: [b], template: {<<ConfigMap a>>}}, `+b+`}`, `DEPENDENCY_CYCLE`),
		"owner elsewhere": says(`resources: {a: {owned_by: b, template: {<<ConfigMap>>, metadata: {name: a, namespace: x}}}, `+b+`}`, `INVALID_ARGUMENT|At resources.a.`),
		"cluster child":   says(`resources: {a: {owned_by: b, template: {<<ClusterRole a>>}}, `+b+`}`, `INVALID_ARGUMENT|At resources.a.`),
		"cluster owner":   says(`resources: {a: {owned_by: r, template: {<<ConfigMap a>>}}, r: {template: {<<ClusterRole r>>}}}`),
		"many owners": says(`resources: {a: {owned_by: b, template: {<<ConfigMap a>>}}, b: {for_each: [{x: "${['p']}"}], template: {<<ConfigMap ${x}>>}}}`,
			`INVALID_ARGUMENT|owned_by|At resources.a.owned_by.`),
	})
}

func TestManifestsAreLiteralNodes(t *testing.T) {
	long := strings.Repeat("n", 70)
	c := sketch.Composition(t, `resources:
	first: {template: {<<ConfigMap first>>}}
	all:
		after: [first]
		slot: vendor
		manifests: |
			{apiVersion: v1, kind: ConfigMap, metadata: {name: my-script, namespace: kube-system}, data: {run: "echo ${HOME}"}}
			---
			{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "system:view", namespace: unused}}
			---
			{apiVersion: v1, kind: Service, metadata: {name: a.b}}
			---
			{apiVersion: v1, kind: Service, metadata: {name: a-b}}
			---
			{apiVersion: v1, kind: ConfigMap, metadata: {name: `+long+`}}`)
	script := node(t, c, "configMapKubeSystemMyScript")
	if text, _ := script.Desired.Get("data", "run").Text(); text != "echo ${HOME}" || script.Slot != "vendor" {
		t.Errorf("the script is %q, in the slot %q", text, script.Slot)
	}
	if role := node(t, c, "clusterRoleSystemView"); role.Identity.Namespace != nil {
		t.Error("a cluster-scoped object kept its namespace")
	}
	if len(c.Nodes) != 6 || len(c.Edges) != 5 || slices.ContainsFunc(ids(c), func(id string) bool { return len(id) > 63 }) {
		t.Errorf("nodes: %v, edges: %v", ids(c), c.Edges)
	}
}

func TestLifecycle(t *testing.T) {
	with := func(options string) string {
		return `resources: {a: {lifecycle: ` + options + `, template: {<<ConfigMap a>>}}}`
	}
	const alone = `instancing: {kind: per-instance}, sharing: exclusive`
	for options, want := range map[string]string{
		`{}`:                           `{creation: create, management: authoritative, deletion: delete, ` + alone + `}`,
		`{creation: adopt}`:            `{creation: adopt, management: authoritative, deletion: delete, ` + alone + `}`,
		`{creation: require-existing}`: `{creation: require-existing, management: authoritative, deletion: retain, ` + alone + `}`,
		`{management: reference-only}`: `{creation: require-existing, management: reference-only, deletion: retain, ` + alone + `}`,
		`{shared_scope: k}`: `{creation: create, management: authoritative, deletion: delete-when-unused, unusedEvidence: consumers,
			instancing: {kind: per-scope, key: k}, sharing: shareable}`,
	} {
		sketch.WantTree(t, sketch.Composition(t, with(options)).Nodes[0].Lifecycle, want)
	}
	checkAll(t, map[string]faulty{
		"deleted reference": says(with(`{management: reference-only, deletion: delete}`), `INVALID_ARGUMENT|At resources.a.lifecycle.`),
		"no evidence":       says(with(`{deletion: delete-when-unused}`), `INVALID_ARGUMENT|At resources.a.lifecycle.`),
		"idle evidence":     says(with(`{unused_evidence: owner-references}`), `INVALID_ARGUMENT|At resources.a.lifecycle.`),
		"no consumers":      says(with(`{deletion: delete-when-unused, unused_evidence: consumers}`), `INVALID_ARGUMENT|At resources.a.lifecycle.`),
		"shared, deleted":   says(with(`{shared_scope: k, deletion: delete}`), `INVALID_ARGUMENT|At resources.a.lifecycle.`),
	})
}

func TestSharingANestedCompositionKeepsWhatItRetains(t *testing.T) {
	c := sketch.Composition(t, `resources: {db: {lifecycle: {shared_scope: k}, composition: {resources: {
		data: {lifecycle: {deletion: retain}, template: {<<ConfigMap a>>}}, cache: {template: {<<ConfigMap b>>}}}}}}`)
	if data, cache := node(t, c, "dbData").Lifecycle.Deletion, node(t, c, "dbCache").Lifecycle.Deletion; data != policy.Retain || cache != policy.DeleteWhenUnused {
		t.Errorf("data: %s, cache: %s", data, cache)
	}
}

func TestReadinessStrategies(t *testing.T) {
	c := sketch.Composition(t, `resources:
	own: {template: {<<Deployment a>>}, after_ready: [awaited]}
	chosen: {template: {<<Deployment b>>}, readiness: exists}
	read: {external_ref: {<<Deployment c>>}}
	awaited: {external_ref: {<<Deployment d>>}}`)
	for id, want := range map[string]string{"own": "deployment", "chosen": "exists", "read": "exists", "awaited": "deployment"} {
		if got := node(t, c, id).Readiness.Strategy; !strings.HasSuffix(got.ID, want) || got.Revision == "" {
			t.Errorf("%s has %v, want %s", id, got, want)
		}
	}
}

func TestPrerequisites(t *testing.T) {
	const a = `{<<ConfigMap>>, metadata: {name: a, namespace: x}`
	checkAll(t, map[string]faulty{
		"no namespace": says(`prerequisites: [{<<ConfigMap a>>}]`, `INVALID_TEMPLATE|At prerequisites.0`),
		"twice":        says(`prerequisites: [` + a + `}, ` + a + `}]`),
		"two ways":     says(`prerequisites: [`+a+`}, `+a+`, data: {k: v}}]`, `warning: |DUPLICATE_OBJECT|At prerequisites.1`),
		"typed":        says(`prerequisites: [`+a+`, data: {k: 1}}]`, `FIELD_TYPE|string|"configMapXA", at data.k`),
		"secret":       says(`prerequisites: [{<<Secret>>, metadata: {name: a, namespace: x}, stringData: {k: v}}]`, `INLINE_SECRET`),
	})
}

func TestCanonicalizersAreAppliedAndRecorded(t *testing.T) {
	const policyOf = `resources: {a: {template: {<<NetworkPolicy a>>, spec: {podSelector: {}, policyTypes: [Ingress]`
	bare, empty := sketch.Composition(t, policyOf+`}}}}`), sketch.Composition(t, policyOf+`, ingress: []}}}}`)
	if bare.Digest != empty.Digest || len(bare.Provenance.Canonicalizers) != 1 {
		t.Errorf("digests: %s and %s, provenance: %v", bare.Digest, empty.Digest, bare.Provenance)
	}
}
