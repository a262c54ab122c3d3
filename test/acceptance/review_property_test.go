package acceptance

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

var (
	contractSeed   = flag.Uint64("contract.seed", 1, "the seed of the generated compositions and edits")
	contractApps   = flag.Int("contract.apps", 3, "how many compositions to generate for each target")
	contractRounds = flag.Int("contract.rounds", 3, "how many times to edit each")
)

// generatedKinds maps the kinds that are generated to their resources.
var generatedKinds = map[string]string{
	"ConfigMap": "configmaps", "Secret": "secrets", "Service": "services", pvcKind: "persistentvolumeclaims", "Deployment": "deployments",
}

// generatedEntry is an entry of a generated composition.
type generatedEntry struct {
	id, kind string
	// name and value count the edits of the object's name and content, and label those of a field outside its Pods.
	name, value, label         int
	conditional, many, retains bool
	// reads is, for a Deployment, the entry that its Pod template reads.
	reads *generatedEntry
}

// generatedApp is a composition and its instance.
type generatedApp struct {
	random      *rand.Rand
	target      policy.Target
	name, kind  string
	entries     []*generatedEntry
	added       int
	enabled     bool
	items       []string
	tag, secret int
}

func newGeneratedApp(random *rand.Rand, target policy.Target) *generatedApp {
	a := &generatedApp{random: random, target: target, name: cluster.Unique("app"), kind: cluster.Unique("App"), enabled: true, items: []string{"a", "b"}}
	for _, kind := range []string{"Secret", "Service", "ConfigMap", pvcKind, "Deployment", "Deployment"} {
		a.add(kind)
	}
	return a
}

func (a *generatedApp) oneIn(n int) bool { return a.random.IntN(n) == 0 }

func (a *generatedApp) add(kind string) {
	a.added++
	entry := &generatedEntry{
		id: fmt.Sprintf("e%d", a.added), kind: kind, conditional: a.oneIn(4),
		many: kind != "Deployment" && a.oneIn(4), retains: a.target == policy.Direct && kind == pvcKind && a.oneIn(3),
	}
	if entry.retains {
		entry.conditional, entry.many = false, false // so that no later edit takes the object back
	}
	readable := slices.DeleteFunc(slices.Clone(a.entries), func(e *generatedEntry) bool { return e.many || e.kind == "Deployment" })
	if kind == "Deployment" && len(readable) > 0 {
		entry.reads = readable[a.random.IntN(len(readable))]
	}
	a.entries = append(a.entries, entry)
}

// edit makes a few edits. KRO gets a new graph before a new spec, and what it does
// in between is no part of the plan, so there one round edits only one of the two.
func (a *generatedApp) edit() {
	graph := a.oneIn(2)
	for range 3 {
		if a.target == policy.Direct {
			graph = a.oneIn(2)
		}
		if graph {
			a.editGraph()
		} else {
			a.editInstance()
		}
	}
}

func (a *generatedApp) editGraph() {
	i := a.random.IntN(len(a.entries))
	switch entry := a.entries[i]; a.random.IntN(6) {
	case 0:
		a.add(slices.Sorted(maps.Keys(generatedKinds))[a.random.IntN(len(generatedKinds))])
	case 1:
		if len(a.entries) > 1 && !slices.ContainsFunc(a.entries, func(e *generatedEntry) bool { return e.reads == entry }) {
			a.entries = slices.Delete(a.entries, i, i+1)
		}
	case 2:
		entry.name++
	case 3:
		entry.value++
	case 4:
		entry.label++
	default:
		entry.conditional = !entry.conditional && !entry.retains
	}
}

func (a *generatedApp) editInstance() {
	switch a.random.IntN(4) {
	case 0:
		a.enabled = !a.enabled
	case 1:
		a.items = slices.DeleteFunc([]string{"a", "b", "c"}, func(string) bool { return a.oneIn(3) })
	case 2:
		a.tag++
	default:
		a.secret++
	}
}

// liveFields are what a Deployment reads of each kind.
var liveFields = map[string]string{"Secret": "metadata.resourceVersion", "Service": "spec.clusterIP", "ConfigMap": "data.value", pvcKind: "metadata.uid"}

func (e *generatedEntry) yaml(app string) string {
	name, options := fmt.Sprintf("%s-%s-%d", app, e.id, e.name), ""
	if e.many {
		name, options = name+"-${part}", `for_each: [{part: "${schema.spec.parts}"}], `
	}
	if e.conditional {
		options += `include_when: ["${schema.spec.enabled}"], `
	}
	if e.retains {
		options += "lifecycle: {deletion: retain}, "
	}
	read := "nothing"
	if e.reads != nil {
		read = "${" + e.reads.id + "." + liveFields[e.reads.kind] + "}"
	}
	body := map[string]string{
		"ConfigMap": `apiVersion: v1, data: {value: "VALUE"}`,
		"Secret":    `apiVersion: v1, stringData: {value: "VALUE-${inputs.password}"}`,
		"Service":   `apiVersion: v1, spec: {ports: [{port: 8VALUE}]}`,
		pvcKind:     `apiVersion: v1, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`,
		"Deployment": `apiVersion: apps/v1, spec: {replicas: 0, selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}, annotations: {read: "` + read +
			`"}}, spec: {containers: [{name: main, image: "webVALUE:${schema.spec.tag}"}]}}}`,
	}[e.kind]
	return fmt.Sprintf("%s: {%stemplate: {kind: %s, metadata: {name: %q, labels: {generated: 'true', edit: '%d'}}, %s}}\n",
		e.id, options, e.kind, name, e.label, strings.ReplaceAll(body, "VALUE", strconv.Itoa(e.value)))
}

func (a *generatedApp) write(w *tfcli.Workspace, namespace string) {
	var resources strings.Builder
	for _, entry := range a.entries {
		resources.WriteString(entry.yaml(a.name))
	}
	items, _ := json.Marshal(append([]string{}, a.items...))
	w.Write(a.name+".yaml", resources.String())
	w.Write(a.name+".tf", fmt.Sprintf(`
resource "typekro_composition" %[1]q {
  name      = %[1]q
  kind      = %[2]q
  revision  = "1"
  target    = %[3]q
  schema    = { enabled = "boolean", parts = "[]string", tag = "string" }
  inputs    = { password = { sensitive = true } }
  resources = yamldecode(file("%[1]s.yaml"))
}
resource "typekro_instance" %[1]q {
  composition     = typekro_composition.%[1]s
  name            = "shop"
  namespace       = %[4]q
  spec            = { enabled = %[5]t, parts = %[6]s, tag = "v%[7]d" }
  secrets_wo      = { password = "password-%[8]d" }
  secret_versions = { password = "%[8]d" }
}`, a.name, a.kind, a.target, namespace, a.enabled, items, a.tag, a.secret))
}

// generatedObjects returns the live objects, by "KIND NAME".
func generatedObjects(k *kube.Client) map[string]*kube.Object {
	objects := map[string]*kube.Object{}
	for kind := range generatedKinds {
		for _, object := range k.List(kind, "generated") {
			objects[kind+" "+object.GetName()] = object
		}
	}
	return objects
}

// eventsInCluster lists what happened to the generated objects. The audit log has the
// deletes by name. It has no name for a create, and KRO creates with a patch, so
// creates and Pod templates come from the objects, and the log must have a write for each.
func eventsInCluster(t *testing.T, requests []cluster.Request, namespace string, before, after map[string]*kube.Object) []string {
	var events []string
	written := map[string]bool{}
	for _, request := range requests {
		for kind, resource := range generatedKinds {
			if !request.IsWrite() || request.Namespace != namespace || request.Resource != resource || strings.HasPrefix(request.Name, "typekro-") {
				continue
			}
			written[kind+" "+request.Name] = true
			if request.Verb == "delete" {
				events = append(events, "delete "+kind+" "+request.Name)
			}
		}
	}
	for key, object := range after {
		old := before[key]
		switch {
		case old == nil || old.GetUID() != object.GetUID():
			events = append(events, "create "+key)
		case object.GetKind() == "Deployment" && old.Field(".spec.template") != object.Field(".spec.template"):
			events = append(events, "restart "+key)
		default:
			continue
		}
		if !written[key] && !written[object.GetKind()+" "] {
			t.Errorf("the audit log has no write of %s", key)
		}
	}
	slices.Sort(events)
	return slices.Compact(events)
}

// eventsInPlan lists the same of a change set. What it is not sure of counts if it happened.
func eventsInPlan(set []reviewedChange, happened []string) (events []string, doubts int) {
	add := func(event string, certain bool) {
		if certain || slices.Contains(happened, event) {
			events = append(events, event)
		}
		if !certain {
			doubts++
		}
	}
	for _, change := range set {
		key := change.Resource.Kind + " " + change.Resource.Name
		if strings.HasPrefix(change.Node, "@") {
			continue
		}
		if change.Action == "create" || change.Action == "delete" {
			add(change.Action+" "+key, change.Certain)
		}
		if change.RestartsPods != "no" {
			add("restart "+key, change.RestartsPods == "yes")
		}
	}
	slices.Sort(events)
	return events, doubts
}

// mustBeLive requires that each field of the previews that is neither masked nor an expression is so in the cluster.
func mustBeLive(t *testing.T, w *tfcli.Workspace, live map[string]*kube.Object) {
	for address, resource := range w.Resources() {
		previews, _ := resource.Attributes["objects"].(map[string]any)
		for node, text := range previews {
			var entry map[string]any
			if text == nil || strings.HasPrefix(node, "@") || json.Unmarshal([]byte(text.(string)), &entry) != nil {
				continue
			}
			if entry["kind"] != nil {
				entry = map[string]any{"": entry}
			}
			for _, previewed := range entry {
				ref := artifact.RefOf(previewed.(map[string]any))
				object := live[ref.Kind+" "+ref.Name]
				if object == nil {
					t.Fatalf("%s: %s is not live", address, ref)
				}
				for path, leaf := range expr.FromJSON(previewed).Leaves() {
					want := fmt.Sprint(leaf.JSON())
					if got, _ := path.Get(object.Object); fmt.Sprint(got) != want && want != expr.MaskText && !strings.Contains(want, "${") {
						t.Errorf("%s: %s of %s is %v, and the preview has %s", address, path, ref, got, want)
					}
				}
			}
		}
	}
}

func TestAnApplyDoesExactlyWhatItsChangeSetSays(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		c := cluster.Shared(t)
		w, user := tfcli.New(t, tfcli.Tofu), c.User(t, cluster.Grant{})
		w.Connect(user.Config)
		writer := map[policy.Target]string{policy.Direct: user.Name, policy.KRO: cluster.KROUser}[target]
		apps := make([]*generatedApp, *contractApps)
		for i := range apps {
			apps[i] = newGeneratedApp(rand.New(rand.NewPCG(*contractSeed, uint64(i))), target)
		}

		seen := map[string]int{}
		for round := range *contractRounds + 1 {
			for _, app := range apps {
				if round > 0 {
					app.edit()
				}
				app.write(w, k.Namespace)
			}
			plan := w.Plan()
			set, before := review(w, plan), generatedObjects(k)
			if round == *contractRounds {
				mustPlanTheSameAgain(t, w, plan)
			}
			requests := c.Requests(t, writer, func() { w.Apply(plan.File) })
			after := generatedObjects(k)

			happened := eventsInCluster(t, requests, k.Namespace, before, after)
			want, doubts := eventsInPlan(set, happened)
			if diff := cmp.Diff(want, happened); diff != "" {
				t.Fatalf("seed %d, round %d (-planned +happened):\n%s\n%s", *contractSeed, round, diff, w.Standalone("changes", "plan.json").Stdout)
			}
			// All is known here, and only an edit of a graph leaves open what KRO writes.
			if doubts > 0 && target == policy.Direct {
				t.Errorf("seed %d, round %d: the change set is in doubt:\n%s", *contractSeed, round, w.Standalone("changes", "plan.json").Stdout)
			}
			for _, event := range happened {
				action, object, _ := strings.Cut(event, " ")
				seen[action]++
				if action == "delete" {
					plan.MustSay(strings.Replace(object, " ", " "+k.Namespace+"/", 1) + " will be deleted")
				}
			}
			mustBeLive(t, w, after)
		}
		if seen["create"] == 0 || seen["delete"] == 0 || seen["restart"] == 0 {
			t.Errorf("the edits were too few to show anything: %v", seen)
		}
		w.Destroy()
	})
}

// mustPlanTheSameAgain requires that a second plan has the same changes, byte for byte, as the one in plan.json, and the same warnings.
func mustPlanTheSameAgain(t *testing.T, w *tfcli.Workspace, first *tfcli.Plan) {
	second := w.Plan()
	var shown [2]struct {
		Changes json.RawMessage `json:"resource_changes"`
	}
	w.Run("show", "-json", first.File).Decode(&shown[0])
	w.Run("show", "-json", second.File).Decode(&shown[1])
	if diff := cmp.Diff(string(shown[0].Changes), string(shown[1].Changes)); diff != "" {
		t.Errorf("two plans differ:\n%s", diff)
	}
	if !reflect.DeepEqual(slices.Sorted(slices.Values(first.Warnings())), slices.Sorted(slices.Values(second.Warnings()))) {
		t.Errorf("two plans warn differently:\n%s\n%s", first, second)
	}
}
