package k8sops_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os/exec"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

var seeds = flag.Int("seeds", 2, "how many histories the comparison with kubectl tries")

// TestEachStrategyEndsWhereKubectlDoes gives the same definitions to each strategy
// and to `kubectl apply --server-side --force-conflicts`, each in its own namespace.
// In between, a second manager edits all namespaces alike. As under Terraform, we
// apply an unchanged definition only if a refresh finds drift.
//
// The exceptions, and why:
//   - "replace" removes what others add, so it is compared with a namespace that nobody else edits.
//   - "create-only" never updates, so it is not compared.
//   - Where another's items stand among ours is not compared. A keyed list does not define it.
//   - An empty map or list counts as absent. Which of the two is left depends on who created the parent.
//   - No edit switches a union or reuses a unique name. kubectl fails there, and we put the value back.
//   - kubectl fails if what it leaves of a shared value is invalid. We must succeed, and the history ends.
//   - No object is adopted. We remove a dropped field that the earlier tool also holds, and kubectl does not.
func TestEachStrategyEndsWhereKubectlDoes(t *testing.T) {
	t.Parallel()
	gadget := kube.New(t, testcluster.Shared(t)).InstallWidget()
	installGadgetSchema(t, gadget)
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			newHistory(t, gadget, seed).run(8)
		})
	}
}

// installGadgetSchema gives a kind each sort of list and map, and defaults.
func installGadgetSchema(t *testing.T, gadget kube.Widget) {
	k := kube.New(t, testcluster.Shared(t))
	k.Patch("CustomResourceDefinition", gadget.CRDName, `spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {
  size: {type: integer, default: 1},
  tags: {type: array, x-kubernetes-list-type: set, items: {type: string}},
  steps: {type: array, items: {type: object, properties: {run: {type: string}, retries: {type: integer, default: 3}}}},
  peers: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name],
    properties: {name: {type: string}, zone: {type: string}, weight: {type: integer, default: 1}}}},
  selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}},
  backup: {type: object, properties: {at: {type: string}, keep: {type: integer}}},
  free: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}}]}`)
	kube.Eventually(t, func() error {
		body := fmt.Appendf(nil, "{apiVersion: %s, kind: %s, metadata: {name: probe}, spec: {}}", gadget.APIVersion, gadget.Kind)
		probe, err := k.Resource(gadget.Kind).Patch(t.Context(), "probe", types.ApplyPatchType, body, metav1.PatchOptions{FieldManager: "probe", DryRun: []string{metav1.DryRunAll}})
		if err == nil && len(probe.Object["spec"].(map[string]any)) == 0 {
			return fmt.Errorf("%s has no defaults yet", gadget.Kind)
		}
		return err
	})
}

type tree = map[string]any

// history is one seed's run.
type history struct {
	t      *testing.T
	random *rand.Rand
	gadget kube.Widget
	// edited and untouched are kubectl's namespaces, with and without the second manager.
	edited, untouched *kube.Client
	strategies        map[string]*fixture
}

func newHistory(t *testing.T, gadget kube.Widget, seed int) *history {
	c := testcluster.Shared(t)
	h := &history{
		t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), gadget: gadget,
		edited: kube.New(t, c), untouched: kube.New(t, c), strategies: map[string]*fixture{},
	}
	for name := range updatingStrategies {
		h.strategies[name] = fixtureOn(t, c, policy.Direct)
		h.strategies[name].options.Wait = false
	}
	return h
}

func (h *history) run(rounds int) {
	var definition []tree
	for round := range rounds {
		changed := round == 0 || h.random.IntN(3) > 0
		if changed {
			definition = h.objects(ours)
		}
		h.t.Logf("round %d declares %s", round, encode(definition))
		accepted := h.kubectlApply(definition)
		for name, f := range h.strategies {
			if changed {
				f.define(composition(definition))
			}
			if changed || len(f.refresh().Drift) > 0 {
				f.apply(updatingStrategies[name])
			}
			if accepted {
				h.compare(name, definition)
			}
			f.mustDrift()
		}
		if round == 0 && !accepted {
			h.t.Fatal("the first definition is invalid")
		}
		if h.t.Failed() || !accepted {
			return
		}
		for _, edit := range h.objects(theirs) {
			h.edit(edit)
		}
	}
}

func encode(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func composition(objects []tree) string {
	resources := tree{}
	for _, object := range objects {
		resources[artifact.RefOf(object).Name] = tree{"template": object}
	}
	return encode(tree{"resources": resources, "allow_inline_secrets": true})
}

// kubectlApply reports whether the server found all the results valid.
func (h *history) kubectlApply(objects []tree) bool {
	var items []tree
	for _, k := range []*kube.Client{h.edited, h.untouched} {
		for _, object := range objects {
			items = append(items, expr.Keys("metadata", "namespace").Set(object, k.Namespace))
		}
	}
	kubectl, err := toolchain.Path(h.t.Context(), toolchain.Kubectl)
	if err != nil {
		h.t.Fatal(err)
	}
	command := exec.CommandContext(h.t.Context(), kubectl, "apply", "--server-side", "--force-conflicts", "--validate=false", "--filename=-",
		"--kubeconfig="+testcluster.Shared(h.t).Kubeconfig, "--cache-dir="+h.t.TempDir())
	command.Stdin = strings.NewReader(encode(tree{"apiVersion": "v1", "kind": "List", "items": items}))
	output, err := command.CombinedOutput()
	if err != nil && !bytes.Contains(output, []byte("is invalid")) {
		h.t.Fatalf("kubectl: %v\n%s", err, output)
	}
	return err == nil
}

// edit has the second manager apply or patch an object in each namespace. An apply
// also takes back what its last one set, and a merge patch replaces whole lists.
func (h *history) edit(object tree) {
	ref := artifact.RefOf(object)
	patchType, options := types.ApplyPatchType, metav1.PatchOptions{FieldManager: "operator", Force: new(true)}
	if h.random.IntN(2) == 0 {
		patchType, options = types.StrategicMergePatchType, metav1.PatchOptions{FieldManager: "by-hand"}
		if ref.Kind == h.gadget.Kind {
			patchType = types.MergePatchType
		}
	}
	h.t.Logf("%s sends %s", options.FieldManager, encode(object))
	clients := []*kube.Client{h.edited}
	for _, f := range h.strategies {
		clients = append(clients, f.Client)
	}
	for _, k := range clients {
		if _, err := k.Resource(ref.Kind).Patch(h.t.Context(), ref.Name, patchType, []byte(encode(object)), options); err != nil {
			h.t.Fatal(err)
		}
	}
}

func (h *history) compare(strategy string, definition []tree) {
	f, reference := h.strategies[strategy], h.edited
	if strategy == "replace" {
		reference = h.untouched
	}
	for _, object := range definition {
		ref := artifact.RefOf(object)
		f.equal(fmt.Sprintf("%s under %s", ref.Kind, strategy), content(reference.Get(ref.Kind, ref.Name), object), content(f.Get(ref.Kind, ref.Name), object))
	}
}

// content is an object without what is its own in each namespace.
func content(object *kube.Object, declared tree) any {
	var live any = artifact.WithoutOurKeys(object.Object)
	labels, _ := expr.Keys("metadata", "labels").Get(live)
	for _, path := range []expr.Path{expr.Keys("metadata"), expr.Keys("status"), expr.Keys("spec", "clusterIP"), expr.Keys("spec", "clusterIPs")} {
		live = path.Remove(live)
	}
	return normalized(expr.Keys("labels").Set(live.(tree), labels), declared, "")
}

// normalized drops empty values, and sorts keyed lists. Where the order of our own
// items matters, it keeps that, and sorts only those of others.
func normalized(value, declared any, key string) any {
	switch value := value.(type) {
	case tree:
		fields, wanted := tree{}, asTree(declared)
		for key, field := range value {
			if field = normalized(field, wanted[key], key); field != nil {
				fields[key] = field
			}
		}
		if len(fields) == 0 {
			return nil
		}
		return fields
	case []any:
		return normalizedItems(value, declared, key)
	}
	return value
}

func asTree(value any) tree {
	object, _ := value.(tree)
	return object
}

func normalizedItems(items []any, declared any, key string) any {
	wanted, _ := declared.([]any)
	var inOrder, sorted []any
	for _, item := range items {
		i := slices.IndexFunc(wanted, func(w any) bool { return asTree(w)["name"] == asTree(item)["name"] })
		switch {
		case (key == "containers" || key == "env") && i >= 0:
			inOrder = append(inOrder, normalized(item, wanted[i], ""))
		case slices.Contains([]string{"containers", "env", "ports", "peers", "tags"}, key):
			sorted = append(sorted, normalized(item, nil, ""))
		default:
			inOrder = append(inOrder, normalized(item, nil, ""))
		}
	}
	slices.SortFunc(sorted, func(a, b any) int { return strings.Compare(encode(a), encode(b)) })
	if len(items) == 0 {
		return nil
	}
	return append(inOrder, sorted...)
}

// author is the percentage of the optional fields that a manager sets.
type author int

const (
	ours   author = 80
	theirs author = 45
)

// shapes are the objects that both managers draw from, so that their fields and
// values overlap. A key that ends in "?" is optional, and "a|b" is one of a and b.
// A list that starts with "some" has some of the items that follow, in any order.
// A key that ends in "!" is set by us alone, and always.
const shapes = `
- {apiVersion: v1, kind: ConfigMap, metadata: {name: config, "labels?": {"a?": x|z, "b?": x}}, "data?": {"a?": x|z, "b?": x|z, "c?": x}}
- {apiVersion: v1, kind: Secret, metadata: {name: secret}, "data?": {"a?": eA==|eg==, "b?": eA==|eg==, "c?": eA==}}
- apiVersion: v1
  kind: Service
  metadata: {name: front}
  spec:
    selector?: {app: web|api, "track?": stable|canary}
    sessionAffinity?: None
    publishNotReadyAddresses?: true
    ports!: [{name: http, port: 80, "targetPort?": web|api}]
    ports?: [some, {name: admin, port: 81, "appProtocol?": http|h2}, {name: dns, port: 53, protocol: UDP}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    paused!: true
    selector!: {matchLabels: {app: web}}
    replicas?: 1|2|3
    minReadySeconds?: 5|6
    template:
      metadata: {labels!: {app: web}, "annotations?": {"a?": x|z, "b?": x}}
      spec:
        nodeSelector?: {"disk?": ssd|hdd, zone: a|b}
        tolerations?: [some, {key: a, "effect?": NoSchedule}, {key: b}]
        securityContext?: {"runAsUser?": 1|2, "fsGroup?": 1|2}
        containers!: [{name: web, image: one|two}]
        containers?:
          - some
          - name: side
            image: one|two
            args?: [some, a, b]
            env?: [some, {name: A, value: x|z}, {name: B, value: x|z}, {name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName|metadata.name}}}]
            ports?: [some, {containerPort: 80}, {containerPort: 81, "name?": admin}]
            resources?: {"limits?": {"cpu?": 500m|700m, "memory?": 1Gi}}
          - {name: log, image: one, "workingDir?": /a|/b}
- apiVersion: GADGET_VERSION
  kind: GADGET_KIND
  metadata: {name: gadget}
  spec:
    size?: 1|2|3
    tags?: [some, a, b, c]
    steps?: [some, {run: a|b, "retries?": 3|4}, {run: c}]
    peers?: [some, {name: a, "zone?": x|z, "weight?": 1|2}, {name: b, "zone?": x}, {name: c}]
    selector?: {app: web|api, "track?": stable}
    backup?: {at: noon|night, "keep?": 1|2}
    free?: {a: x|z, "deep?": {b: x, "c?": x|z}, "list?": [some, a, b]}
`

func (h *history) objects(by author) []tree {
	var all []tree
	text := strings.NewReplacer("GADGET_VERSION", h.gadget.APIVersion, "GADGET_KIND", h.gadget.Kind).Replace(shapes)
	if err := yaml.Unmarshal([]byte(text), &all); err != nil {
		h.t.Fatal(err)
	}
	for i, shape := range all {
		all[i] = h.draw(shape, by).(tree)
	}
	return all
}

// draw gives nil for a map or a list that came out empty.
func (h *history) draw(shape any, by author) any {
	switch shape := shape.(type) {
	case tree:
		return h.drawFields(shape, by)
	case []any:
		return h.drawItems(shape, by)
	case string:
		choices := strings.Split(shape, "|")
		var value any
		_ = yaml.Unmarshal([]byte(choices[h.random.IntN(len(choices))]), &value) // a plain scalar
		return value
	}
	return shape
}

func (h *history) drawFields(shape tree, by author) any {
	fields := tree{}
	for _, key := range slices.Sorted(maps.Keys(shape)) {
		if (strings.HasSuffix(key, "!") && by != ours) || (strings.HasSuffix(key, "?") && h.random.IntN(100) >= int(by)) {
			continue
		}
		name, value := strings.TrimRight(key, "?!"), h.draw(shape[key], by)
		if items, isList := fields[name].([]any); isList && value != nil {
			value = slices.Concat(items, value.([]any))
		}
		if value != nil {
			fields[name] = value
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return fields
}

func (h *history) drawItems(shapes []any, by author) any {
	if shapes[0] == "some" {
		shapes = slices.Clone(shapes[1:])
		h.random.Shuffle(len(shapes), func(i, j int) { shapes[i], shapes[j] = shapes[j], shapes[i] })
		shapes = shapes[:1+h.random.IntN(len(shapes))]
	}
	var items []any
	for _, shape := range shapes {
		items = append(items, h.draw(shape, by))
	}
	return items
}
