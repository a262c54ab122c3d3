package acceptance

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// The targets take turns on a cluster of the test's own, so that the examples
// run as they are written, with their CRDs and their default StorageClass.
func TestBothTargetsMakeTheSameObjectsAndStatus(t *testing.T) {
	t.Parallel()
	c := cluster.New(t, cluster.Options{})
	k := kube.New(t, c)
	checkFlaws(t, k)
	prepareParity(t, k)
	seen := map[policy.Target][]paritySnapshot{}
	for _, target := range policy.Direct.Values() {
		run := &parityRun{Workspace: tfcli.New(t, tfcli.Tofu), t: t, k: k, target: target, kinds: map[string]bool{}}
		// Dry runs and refreshes have tests of their own, and would double the cost of the CRDs.
		run.Connect(c.Config(), "dry_run = false")
		// There is no provisioner. The other target's PVC must not keep the volume.
		k.Patch("PersistentVolume", "llm", "spec: {claimRef: {namespace: llm, name: llm-pvc, uid: null, resourceVersion: null}}")
		seen[target] = []paritySnapshot{run.apply(false), run.apply(true)}
		run.Destroy("-parallelism=32", "-refresh=false")
		if left := run.liveObjects(); len(left) > 0 {
			t.Fatalf("%s: the destroy has left %v", target, slices.Collect(maps.Keys(left)))
		}
	}
	for _, each := range parityCases {
		for i, step := range []string{"create", "change"} {
			direct, kro := seen[policy.Direct][i][each.name], seen[policy.KRO][i][each.name]
			if diff := cmp.Diff(direct, kro); diff != "" {
				t.Errorf("%s differs after the %s (-direct +kro):\n%s", each.name, step, diff)
			}
		}
	}
}

// checkFlaws requires that each RGD which runs only with an edit still needs it.
func checkFlaws(t *testing.T, k *kube.Client) {
	t.Helper()
	for _, target := range policy.Direct.Values() {
		run := &parityRun{Workspace: tfcli.New(t, tfcli.Tofu), t: t, target: target}
		var config string
		var refusals []string
		for _, each := range parityCases {
			if flaw := each.flaw; flaw != nil {
				each.flaw = nil
				config, refusals = config+run.configOf(each, false), append(refusals, flaw.refusal)
			}
		}
		run.Config(config)
		run.Run("validate").MustFail(refusals...)
	}
	for _, each := range parityCases {
		if each.flaw == nil || each.flaw.kroRefusal == "" {
			continue
		}
		name := k.Apply(parityFile(t, each.rgd)).GetName()
		kube.Eventually(t, func() error {
			if said := k.Get(rgdKind, name).Field(`.status.conditions[?(@.type=="GraphAccepted")].message`); !strings.Contains(said, each.flaw.kroRefusal) {
				return fmt.Errorf("of %s, KRO says %q", each.rgd, said)
			}
			return nil
		})
		k.Delete(rgdKind, name)
	}
}

func prepareParity(t *testing.T, k *kube.Client) {
	t.Helper()
	k.Apply(fileText(t, "testdata/parity/gauge-crd.yaml"))
	for _, each := range parityCases {
		k.Apply(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", each.name))
	}
	k.Apply(`{apiVersion: v1, kind: PersistentVolume, metadata: {name: llm}, spec: {
  storageClassName: llm-storage-class, capacity: {storage: 50Gi}, accessModes: [ReadWriteOnce], hostPath: {path: /models}}}`)
	for _, zone := range []string{"c", "a", "b"} {
		k.In("corners").Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: zone-%[1]s, labels: {zone: %[1]s}}, data: {word: %[1]s}}", zone))
	}
}

// parityRun takes all cases through their life on one target, in one configuration.
type parityRun struct {
	*tfcli.Workspace
	t      *testing.T
	k      *kube.Client
	target policy.Target
	// kinds holds each kind that a preview has shown so far.
	kinds map[string]bool
}

// paritySnapshot is keyed by the name of the case.
type paritySnapshot map[string]parityResult

type parityResult struct {
	// Preview and Objects are keyed by the objects' names.
	Preview, Objects map[string]any
	Status           any
}

// apply deploys the first specs or the second, and requires the cluster to hold just what the previews show.
func (r *parityRun) apply(changed bool) paritySnapshot {
	r.t.Helper()
	var config strings.Builder
	for _, each := range parityCases {
		config.WriteString(r.configOf(each, changed))
	}
	r.Config(config.String())
	r.Apply("-parallelism=32", "-refresh=false")

	previews := map[string]map[artifact.Ref]map[string]any{}
	for _, each := range parityCases {
		previews[each.name] = r.previewOf(each)
	}
	live, snapshot := r.liveObjects(), paritySnapshot{}
	for name, shown := range previews {
		result := parityResult{map[string]any{}, map[string]any{}, comparableStatus(r.Resource("typekro_instance." + name).Attributes["status"])}
		for ref, object := range shown {
			if live[ref] == nil && ref.Namespace == "" {
				ref.Namespace = name // offline, the scope of a custom kind is not known
			}
			if live[ref] == nil {
				r.t.Errorf("%s on %s: the preview shows %s, which is not there", name, r.target, ref)
				continue
			}
			for _, mismatch := range mismatchedFields(nil, object, decoded(r.t, preview.Display(live[ref].Object))) {
				r.t.Errorf("%s on %s: in %s, %s", name, r.target, ref, mismatch)
			}
			result.Preview[ref.String()], result.Objects[ref.String()] = object, comparableObject(r.t, live[ref])
			delete(live, ref)
		}
		snapshot[name] = result
	}
	if len(live) > 0 {
		r.t.Errorf("%s: no preview shows %v", r.target, slices.Collect(maps.Keys(live)))
	}
	return snapshot
}

func parityFile(t *testing.T, name string) string {
	t.Helper()
	if strings.HasPrefix(name, "testdata/") {
		return fileText(t, name)
	}
	kro, err := toolchain.KRODir(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return fileText(t, filepath.Join(kro, "examples", name))
}

func (r *parityRun) configOf(c parityCase, changed bool) string {
	r.t.Helper()
	instance := struct{ Spec map[string]any }{map[string]any{}}
	if c.instance != "" {
		if err := yaml.Unmarshal([]byte(parityFile(r.t, c.instance)), &instance); err != nil {
			r.t.Fatal(err)
		}
	}
	spec := c.first.on(instance.Spec)
	if changed {
		spec = c.second.on(spec)
	}
	rgd := parityFile(r.t, c.rgd)
	if c.flaw != nil {
		rgd = replaced(r.t, rgd, c.flaw.old, c.flaw.new)
	}
	r.Write(c.name+".yaml", rgd)
	kind := "null"
	if c.kind != "" {
		kind = tfcli.Quote(c.kind)
	}
	return fmt.Sprintf(`
resource "typekro_composition" %[1]q {
  source_yaml = file(%[2]q)
  name        = %[1]q
  kind        = %[3]s
  revision    = "1"
  target      = %[4]q
}
resource "typekro_instance" %[1]q {
  composition = typekro_composition.%[1]s
  name        = %[1]q
  namespace   = %[1]q
  spec        = jsondecode(%[5]s)
}`, c.name, c.name+".yaml", kind, r.target, tfcli.Quote(jsonText(r.t, spec)))
}

func (edits specEdits) on(spec map[string]any) map[string]any {
	for key, value := range edits {
		if path := expr.Keys(strings.Split(key, ".")...); value == nil {
			spec = path.Remove(spec).(map[string]any)
		} else {
			spec = path.Set(spec, value)
		}
	}
	return spec
}

// previewOf gives the objects that an instance's state shows, less the outer artifacts of kro.
func (r *parityRun) previewOf(c parityCase) map[artifact.Ref]map[string]any {
	r.t.Helper()
	shown := map[artifact.Ref]map[string]any{}
	for key, text := range r.Resource("typekro_instance." + c.name).Attributes["objects"].(map[string]any) {
		if text == nil || strings.HasPrefix(key, "@") {
			continue
		}
		objects := decoded(r.t, json.RawMessage(text.(string))).(map[string]any)
		if _, single := objects["kind"].(string); single {
			objects = map[string]any{key: objects}
		}
		for _, object := range objects {
			ref := artifact.RefOf(object.(map[string]any))
			shown[ref], r.kinds[ref.GroupKind().String()] = object.(map[string]any), true
		}
	}
	return shown
}

// liveObjects gives all that we or KRO have written as an application's, of the kinds that the previews have had.
func (r *parityRun) liveObjects() map[artifact.Ref]*kube.Object {
	r.t.Helper()
	live := map[artifact.Ref]*kube.Object{}
	for kind := range r.kinds {
		for _, selector := range []string{ownership.ManagedLabel + ",!" + inventory.FormatLabel, "kro.run/node-id"} {
			for _, object := range r.k.In("").List(kind, selector) {
				live[artifact.RefOf(object.Object)] = object
			}
		}
	}
	return live
}

// mismatchedFields compares each field that a preview shows with the live one. What
// it leaves to the apply, as the text of an expression, can be anything.
func mismatchedFields(path expr.Path, shown, live any) []string {
	var mismatches []string
	object, isObject := shown.(map[string]any)
	items, isList := shown.([]any)
	liveItems, _ := live.([]any)
	switch text, _ := shown.(string); {
	case isObject:
		fields, _ := live.(map[string]any)
		for key, field := range object {
			mismatches = append(mismatches, mismatchedFields(path.Key(key), field, fields[key])...)
		}
	case isList && len(items) == len(liveItems):
		for i, item := range items {
			mismatches = append(mismatches, mismatchedFields(path.Index(i), item, liveItems[i])...)
		}
	case strings.Contains(text, "${"):
	case shown == nil && live == "": // the server's reading of a null in a list of texts
	case !cmp.Equal(shown, live):
		mismatches = append(mismatches, fmt.Sprintf("the preview has %s as %#v, and the cluster as %#v", path, shown, live))
	}
	return mismatches
}

// seededByUID finds the one field of the examples that is computed from schema.metadata.uid, which is random.
var seededByUID = regexp.MustCompile(`("RANDOM_SEEDED_STRING","value":)"[0-9a-z]{10}"`)

func comparableObject(t *testing.T, live *kube.Object) any {
	t.Helper()
	text := strings.ReplaceAll(jsonText(t, withoutBookkeeping(live)), string(live.GetUID()), "UID")
	return decoded(t, json.RawMessage(seededByUID.ReplaceAllString(text, `$1"SEEDED"`)))
}

// comparableStatus keeps of a Deployment's conditions what does not depend on the clock.
func comparableStatus(status any) any {
	return expr.Keys("deploymentConditions").Replace(status, func(conditions any) (any, bool) {
		byType := map[any]any{}
		for _, condition := range conditions.([]any) {
			byType[condition.(map[string]any)["type"]] = condition.(map[string]any)["status"]
		}
		return byType, true
	})
}

// decoded gives a value as encoding/json reads it.
func decoded(t *testing.T, value any) (tree any) {
	t.Helper()
	if err := json.Unmarshal([]byte(jsonText(t, value)), &tree); err != nil {
		t.Fatal(err)
	}
	return tree
}
