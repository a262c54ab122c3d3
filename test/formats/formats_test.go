package formats

import (
	"encoding/base64"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	clusterclient "github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

const instance = "typekro_instance.mine"

func TestWhatEachReleaseStoredOpens(t *testing.T) {
	if *toRecord != "" {
		record(t, *toRecord)
	}
	releases, err := filepath.Glob("testdata/*")
	must(t, err)
	if len(releases) == 0 {
		t.Fatal("there are no fixtures")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) {
			t.Run("documents", func(t *testing.T) { openDocuments(t, release) })
			t.Run("state and cluster", func(t *testing.T) {
				s := restore(t, release)
				s.refusesNewerFormats(t)
				s.carriesOn(t)
			})
		})
	}
}

func openDocuments(t *testing.T, release string) {
	artifactPlan := func(data []byte) (any, error) { return artifact.DecodePlan(data) }
	decoders := map[string]func([]byte) (any, error){
		"inspection": func(data []byte) (any, error) { return plan.DecodeInspection(data) },
		"plan":       func(data []byte) (any, error) { return plan.DecodePlan(data) },
		"direct":     artifactPlan, "kro": artifactPlan,
	}
	for _, name := range documents {
		stored := strings.TrimSpace(read(t, release, name+".json"))
		decoded, err := decoders[name]([]byte(stored))
		must(t, err)
		if encoded, err := canon.Marshal(decoded); string(encoded) != stored || err != nil {
			t.Errorf("%s.json is not read whole (%v):\n%s", name, err, cmp.Diff(stored, string(encoded)))
		}
		newer := strings.TrimSuffix(stored, "}") + `,"version":99}`
		if _, err := decoders[name]([]byte(newer)); !diag.From(err, "").Has(diag.UnsupportedVersion) {
			t.Errorf("a newer %s.json gives %v", name, err)
		}
	}
}

// restore puts a release's objects into a new cluster, and its state beside them.
// Only what no API server lets us choose is changed: UIDs, and the cluster's identity.
func restore(t *testing.T, release string) site {
	s := newSite(t, release)
	var objects []*unstructured.Unstructured
	must(t, json.Unmarshal([]byte(read(t, release, objectsFixture)), &objects))
	var renamed []string
	for _, inventories := range []bool{false, true} {
		for _, object := range objects {
			if (object.GetLabels()[inventory.FormatLabel] != "") != inventories {
				continue
			}
			encoded, err := object.MarshalJSON()
			must(t, err)
			must(t, object.UnmarshalJSON([]byte(strings.NewReplacer(renamed...).Replace(string(encoded)))))
			former := string(object.GetUID())
			object.SetUID("")
			object.SetResourceVersion("")
			created, err := s.kube.Resource(object.GetKind()).Create(t.Context(), object, metav1.CreateOptions{})
			must(t, err)
			// A create makes its caller the manager of every field.
			created.SetManagedFields(object.GetManagedFields())
			_, err = s.kube.Resource(object.GetKind()).Update(t.Context(), created, metav1.UpdateOptions{})
			must(t, err)
			renamed = append(renamed, former, string(created.GetUID()))
		}
	}

	client := clusterclient.ForConfig(s.cluster.Config())
	defer client.Close()
	identity, err := client.ID(t.Context())
	must(t, err)
	here, err := json.Marshal(identity)
	must(t, err)
	s.Write(tfcli.StateFile, editInstances(t, read(t, release, stateFixture), func(stored map[string]any) {
		must(t, unstructured.SetNestedField(stored, string(here), "attributes", "record", "cluster"))
	}))
	return s
}

// editInstances returns a state with each resource instance in it edited.
func editInstances(t *testing.T, state string, edit func(map[string]any)) string {
	var tree map[string]any
	must(t, canon.Unmarshal([]byte(state), &tree))
	for _, resource := range tree["resources"].([]any) {
		for _, stored := range resource.(map[string]any)["instances"].([]any) {
			edit(stored.(map[string]any))
		}
	}
	edited, err := json.Marshal(tree)
	must(t, err)
	return string(edited)
}

// versions gives the resourceVersion of each of our objects, which any write would move.
func (s site) versions() map[string]string {
	versions := map[string]string{}
	for _, object := range s.managed() {
		versions[object.GetName()] = object.GetResourceVersion()
	}
	return versions
}

func (s site) refusesNewerFormats(t *testing.T) {
	state := s.Read(tfcli.StateFile)
	newerPrivate, err := json.Marshal(map[string][]byte{"typekro": []byte(`{"version":99}`)})
	must(t, err)
	mustRefuse := func(phrases ...string) {
		t.Helper()
		before := s.versions()
		s.DestroyFails(phrases...)
		if diff := cmp.Diff(before, s.versions()); diff != "" {
			t.Errorf("the refusal changed the cluster:\n%s", diff)
		}
	}
	for _, newer := range []struct {
		refusal string
		edit    func(stored map[string]any)
	}{
		{string(diag.UnsupportedVersion), func(stored map[string]any) {
			must(t, unstructured.SetNestedField(stored, int64(99), "attributes", "record", "version"))
		}},
		{string(diag.UnsupportedVersion), func(stored map[string]any) { stored["private"] = base64.StdEncoding.EncodeToString(newerPrivate) }},
		{"newer provider version", func(stored map[string]any) { stored["schema_version"] = 99 }}, // OpenTofu's own words
	} {
		s.Write(tfcli.StateFile, editInstances(t, state, newer.edit))
		mustRefuse(newer.refusal)
	}
	s.Write(tfcli.StateFile, state)

	const name = "typekro-notes-mine"
	format := s.kube.Get("ConfigMap", name).GetLabels()[inventory.FormatLabel]
	s.kube.Patch("ConfigMap", name, `metadata: {labels: {`+inventory.FormatLabel+`: "99"}}`)
	mustRefuse(string(diag.InventoryUnreadable), "99")
	s.kube.Patch("ConfigMap", name, `metadata: {labels: {`+inventory.FormatLabel+`: "`+format+`"}}`)
}

// carriesOn shows that the ownership annotations, the field records and the pinned Secret are all understood.
func (s site) carriesOn(t *testing.T) {
	// A later release may have other digests, but no object may change.
	change := s.Plan().Change(instance)
	if diff := cmp.Diff(change.Before.(map[string]any)["objects"], change.After.(map[string]any)["objects"]); diff != "" {
		t.Errorf("the first plan changes objects:\n%s", diff)
	}

	uid := s.kube.UID("ConfigMap", "index")
	s.kube.Patch("ConfigMap", "index", "data: {title: Edited}")
	s.kube.Delete("Secret", "login")
	s.Var("password", "second")
	s.Apply()
	s.kube.Get("ConfigMap", "index").MustHave(".data.title", "Contents").MustHave(".metadata.uid", uid)
	s.kube.Get("Secret", "login").MustHave(".data.password", base64.StdEncoding.EncodeToString([]byte("first")))
	if got := s.Output("heading"); got != "Contents of mine" {
		t.Errorf("the status is %v", got)
	}

	s.Destroy()
	if left := s.versions(); len(left) > 0 {
		t.Errorf("destroy left %v", left)
	}
}
