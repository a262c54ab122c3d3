package cli

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// tree reads YAML, with sketch's shorthand for objects.
func tree(t *testing.T, text string) map[string]any {
	object, _ := sketch.Arguments(t, text).JSON().(map[string]any)
	return object
}

// stateOf gives the attributes of the instance name, whose node main has the object, if there is one.
func stateOf(t *testing.T, name, object string) map[string]any {
	objects := map[string]any{"main": nil}
	if object != "" {
		objects["main"] = preview.Entry{Objects: []map[string]any{tree(t, object)}}.JSON()
	}
	return map[string]any{"id": "kro.run/App/default/" + name, "objects": objects, "target": "direct", "record": map[string]any{"target": "direct"}}
}

func resourceChange(address, actions string, before, after, unknown any) map[string]any {
	kind, _, _ := strings.Cut(address, ".")
	return map[string]any{
		"address": address, "mode": "managed", "type": kind,
		"change": map[string]any{"actions": strings.Fields(actions), "before": before, "after": after, "after_unknown": unknown},
	}
}

func planOf(t *testing.T, resources ...map[string]any) string {
	return sketch.JSON(t, map[string]any{"format_version": "1.2", "planned_values": map[string]any{}, "resource_changes": resources})
}

func TestChangesReadsEachActionOnAResource(t *testing.T) {
	const address = "typekro_instance.a"
	one, two := stateOf(t, "a", "{<<PersistentVolumeClaim one>>}"), stateOf(t, "a", "{<<PersistentVolumeClaim two>>}")
	failed := stateOf(t, "a", "{<<PersistentVolumeClaim one>>}")
	failed["record"] = map[string]any{"target": "direct", "resumable": true}
	composition := stateOf(t, "a", "{<<PersistentVolumeClaim one>>}")
	composition["id"] = "app"
	ofAnotherKind := resourceChange("typekro_composition.a", "delete create", composition, composition, nil)
	ofAnotherKind = expr.Keys("change", "replace_paths").Set(ofAnotherKind, []any{[]any{"record"}})
	for name, test := range map[string]struct {
		resource map[string]any
		want     []string
	}{
		"-replace of a composition": {resource: resourceChange("typekro_composition.a", "delete create", composition, composition, nil)},
		"a composition's new kind":  {ofAnotherKind, []string{"replace one true"}},
		"create":                    {resourceChange(address, "create", nil, one, nil), []string{"create one true"}},
		"update":                    {resourceChange(address, "update", one, two, nil), []string{"delete one true", "create two true"}},
		"delete":                    {resourceChange(address, "delete", one, nil, false), []string{"delete one true"}},
		"replace":                   {resourceChange(address, "delete create", one, one, nil), []string{"replace one true"}},
		"retry":                     {resource: resourceChange(address, "delete create", failed, one, nil)},
		"forget":                    {resource: resourceChange(address, "forget", one, nil, nil)},
		"no-op":                     {resource: resourceChange(address, "no-op", one, one, nil)},
		"another provider":          {resource: resourceChange("other_thing.a", "update", map[string]any{"objects": 1}, map[string]any{"objects": 2}, nil)},
		"an unknown node": {resourceChange(address, "update", one, map[string]any{"objects": map[string]any{}}, tree(t, "{objects: {main: true}, object_details: true}")),
			[]string{"delete one false", "create  false"}},
		"an unknown composition": {resourceChange(address, "update", one, map[string]any{}, tree(t, "{objects: true, object_details: true}")),
			[]string{"delete one false", "create  false"}},
	} {
		code, stdout, stderr := execute(t, planOf(t, test.resource), "changes", "-", "-o", "json", "--fail-on", "delete,replace")
		var document struct {
			Changes []struct {
				Action   string
				Certain  bool
				Resource struct{ Name string }
			}
		}
		if err := json.Unmarshal([]byte(stdout), &document); err != nil {
			t.Fatal(name, err, stderr)
		}
		var got []string
		for _, change := range document.Changes {
			got = append(got, fmt.Sprintf("%s %s %t", change.Action, change.Resource.Name, change.Certain))
		}
		destroys := len(test.want) > 0 && !strings.HasPrefix(test.want[0], "create")
		if diff := cmp.Diff(test.want, got); diff != "" || (code == exitDiffers) != destroys {
			t.Errorf("%s exits with %d:\n%s", name, code, diff)
		}
	}
}

func TestChangesShowsASharedChangeOnce(t *testing.T) {
	var resources []map[string]any
	for i := range 50 {
		name := fmt.Sprint("app", i)
		web := func(env string, replicas int) map[string]any {
			return stateOf(t, name, fmt.Sprintf("{<<Deployment %s>>, spec: {replicas: %d, template: {spec: {containers: [{name: web, env: [%s {name: B}, {name: C}]}]}}}}", name, replicas, env))
		}
		resources = append(resources, resourceChange("typekro_instance."+name, "update", web("", 1), web("{name: A},", 1+i/49), nil))
	}
	for _, format := range []string{"text", "markdown"} {
		code, stdout, _ := execute(t, planOf(t, resources...), "changes", "-", "-o", format, "--fail-on", "restart")
		if code != exitDiffers || strings.Count(stdout, "env[name=") != 1 || strings.Count(stdout, "spec.replicas: 1 -> 2") != 1 || strings.Count(stdout, "\n") > 70 {
			t.Errorf("%s exits with %d:\n%s", format, code, stdout)
		}
	}
}

func TestChangesNamesTheFieldsOfALargeSchemaThatTheCompositionHolds(t *testing.T) {
	crd := func(size string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets}, spec: {versions: [{name: v1, schema: {openAPIV3Schema: ` +
			`{description: ` + strings.Repeat("x", 2000) + `, properties: {spec: {properties: {size: {type: ` + size + `}}}}}}}]}}`
	}
	before, after := stateOf(t, "a", crd("integer")), stateOf(t, "a", crd("string"))
	before["prerequisites"], after["prerequisites"] = []any{tree(t, crd("integer"))}, []any{crd("string")}
	_, stdout, _ := execute(t, planOf(t, resourceChange("typekro_composition.a", "update", before, after, nil)), "changes", "-")
	if !strings.Contains(stdout, `v1 spec.size (type): "integer" -> "string"`) {
		t.Errorf("with both schemas:\n%s", stdout)
	}
	delete(before, "prerequisites")
	_, stdout, _ = execute(t, planOf(t, resourceChange("typekro_composition.a", "update", before, after, nil)), "changes", "-")
	if strings.Count(stdout, "sha256:") != 2 {
		t.Errorf("with one schema:\n%s", stdout)
	}
}

func TestTextOfAPlanStaysTextInMarkdown(t *testing.T) {
	role := func(note string) map[string]any {
		return stateOf(t, "a", "{apiVersion: v1, kind: Role, metadata: {name: 'a|b`c'}, note: \""+note+"\"}")
	}
	_, stdout, _ := execute(t, planOf(t, resourceChange("typekro_instance.a", "update", role(""), role("x\\n````\\n# title\\e[2J"), nil)), "changes", "-", "-o", "markdown")
	if !strings.Contains(stdout, "| `` Role a\\|b`c `` |") || strings.Count(stdout, "\n`````") != 2 || strings.Contains(stdout, "\x1b") {
		t.Error(stdout)
	}
}

func TestChangesRefusesWhatIsNoPlan(t *testing.T) {
	empty := planOf(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(empty)
	for input, want := range map[string]string{
		empty:                                  "",
		utf16:                                  "",
		"\ufeff" + empty + "\r\n":              "",
		"":                                     "INVALID_DOCUMENT",
		"PK\x03\x04":                           "INVALID_DOCUMENT",
		"[]":                                   "INVALID_DOCUMENT",
		`{"type":"version"}` + "\n{}":          "INVALID_DOCUMENT",
		`{"format_version":"1.0","values":{}}`: "INVALID_DOCUMENT",
		`{"format_version":"1.2","planned_values":{},"errored":true}`: "INVALID_DOCUMENT",
		`{"format_version":"2.0","planned_values":{}}`:                "UNSUPPORTED_VERSION",
	} {
		code, _, stderr := execute(t, input, "changes", "-")
		if (code == exitDiffFailed) != (want != "") || !strings.Contains(stderr, want) {
			t.Errorf("%q exits with %d: %s", input, code, stderr)
		}
	}
	for _, args := range []string{"changes", "changes - --fail-on destroy", "changes - -o yaml", "changes missing.json"} {
		if code, _, _ := execute(t, empty, strings.Fields(args)...); code != exitDiffFailed {
			t.Errorf("%s exits with %d", args, code)
		}
	}
}
