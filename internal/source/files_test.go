package source

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCompositionFile(t *testing.T) {
	want := mustDecode(t, withRGD(t, fullRGD, "{}"))
	rgdJSON, _ := json.Marshal(given(t, fullRGD).JSON())
	argumentsJSON, _ := json.Marshal(map[string]string{"source_yaml": fullRGD})
	for name, text := range map[string]string{
		"rgd.yaml":       "\ufeff" + strings.ReplaceAll(fullRGD, "\n", "\r\n"),
		"rgd.json":       string(rgdJSON),
		"list.json":      `{"apiVersion": "v1", "kind": "List", "items": [` + string(rgdJSON) + "]}",
		"array.json":     "[" + string(rgdJSON) + "]",
		"arguments.json": string(argumentsJSON),
	} {
		arguments, problems := CompositionFile(name, []byte(text))
		wantProblems(t, problems)
		got := mustDecode(t, arguments)
		if diff := cmp.Diff(want, got, ignorePlaces); diff != "" || !strings.Contains(got.Entries[0].Place.String(), name) {
			t.Errorf("%s, with an entry at %s: %s", name, got.Entries[0].Place, diff)
		}
	}
	_, problems := CompositionFile("empty.yaml", []byte("# nothing\n"))
	wantProblems(t, problems, "INVALID_ARGUMENT|At empty.yaml.")
}

const instanceManifest = `apiVersion: kro.run/v1alpha1
kind: Web
metadata:
  name: shop
  namespace: prod
  uid: 0a1b
  finalizers: [kro.run/finalizer]
  labels: {team: a, kro.run/owned: "true"}
spec: {script: "${HOME}"}
status: {state: ACTIVE}
`

func TestInstanceFile(t *testing.T) {
	arguments, claimed, problems := InstanceFile("shop.yaml", []byte(instanceManifest))
	wantProblems(t, problems)
	if got, want := shown(arguments), `{"labels":{"team":"a"},"name":"shop","namespace":"prod","spec":{"script":"${HOME}"}}`; got != want {
		t.Errorf("got %s", got)
	}
	if claimed.APIVersion != "kro.run/v1alpha1" || claimed.Kind != "Web" || claimed.Place.Line != 2 {
		t.Errorf("got %+v", claimed)
	}
	for text, want := range map[string]string{
		instanceManifest + "---\n" + instanceManifest:            "INVALID_ARGUMENT|At shop.yaml.",
		strings.Replace(instanceManifest, "spec", "specs", 1):    `INVALID_ARGUMENT|shop.yaml|Did you mean "spec"?|line 9`,
		strings.Replace(instanceManifest, "  name: shop", "", 1): "INVALID_ARGUMENT|line 3",
	} {
		_, _, problems := InstanceFile("shop.yaml", []byte(text))
		wantProblems(t, problems, want)
	}
}

func FuzzInstance(f *testing.F) {
	f.Add([]byte(instanceManifest))
	f.Add([]byte(`{"apiVersion": "a/v1", "kind": "A", "metadata": {"name": 1, "labels": []}, "spec": 1}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		arguments, _, problems := InstanceFile("shop.yaml", data)
		if (arguments == nil) != problems.HasErrors() {
			t.Fatalf("got %s, %v", shown(arguments), problems)
		}
		if instance, problems := Instance(arguments); instance.Name == nil && !problems.HasErrors() {
			t.Error("an instance without a name was accepted")
		}
	})
}
