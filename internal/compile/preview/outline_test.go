package preview_test

import (
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

func outlined(t *testing.T, object string) string {
	t.Helper()
	fields, _ := sketch.Arguments(t, object).JSON().(map[string]any)
	return preview.Entry{Outlined: true, Objects: []map[string]any{fields}}.JSON()
}

func decoded(t *testing.T, text string) (entry map[string]any) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &entry); err != nil {
		t.Fatal(err)
	}
	return entry
}

func TestAnOutlineShowsWhatAnObjectRunsServesOrAllows(t *testing.T) {
	const rbac = "apiVersion: rbac.authorization.k8s.io/v1, metadata: {name: r}, kind: "
	for _, c := range []struct{ identity, rest, want string }{
		{`apiVersion: v1, kind: Service, metadata: {name: s, namespace: x}`, `spec: {type: NodePort}`, ``},
		{`<<Deployment d>>`, `spec: {template: {spec: {initContainers: [{image: "a:1"}], containers: [{image: "b:2"}]}}}`, `(images): "a:1, b:2"`},
		{`<<CustomResourceDefinition c>>`, `spec: {versions: [{name: v1, served: true}, {name: v0, served: false}, {name: v2, served: true}]}`, `(serves): "v1, v2"`},
		{
			rbac + "RoleBinding", `roleRef: {name: edit}, subjects: [{kind: ServiceAccount, namespace: x, name: a}, {kind: Group, name: g}]`,
			`(role): edit, (subjects): [ServiceAccount x/a, Group g]`,
		},
		{
			rbac + "ClusterRole", `rules: [{apiGroups: [""], resources: [pods, secrets], verbs: [get, list]},
				{apiGroups: ["", apps], resources: ["*"], resourceNames: [web], verbs: ["*"]}, {nonResourceURLs: [/livez], verbs: [head]}]`,
			`(rules): ["get, list on pods, secrets", '* on * named web in "", apps', head on /livez]`,
		},
		{rbac + "ClusterRole", `aggregationRule: {}`, `(rules): []`},
	} {
		got := decoded(t, outlined(t, "{"+c.identity+", "+c.rest+"}"))
		other := decoded(t, outlined(t, "{"+c.identity+", "+c.rest+", another: field}"))
		if got["(content)"] == other["(content)"] {
			t.Errorf("another field leaves the outline as it is: %v", got)
		}
		delete(got, "(content)")
		sketch.WantTree(t, got, "{"+c.identity+", "+c.want+"}")
	}
}

func TestAnObjectWithASecretIsNotOutlined(t *testing.T) {
	const object = `{<<Widget w>>, spec: {l: [a, <sensitive>]}}`
	sketch.WantTree(t, json.RawMessage(outlined(t, object)), object)
}

func TestAnOutlineListsItsDriftByPath(t *testing.T) {
	entry := outlined(t, `{<<Widget w>>, spec: {a: 1}}`)
	drifted := func(entry string, fields ...artifact.FieldDrift) string {
		text, _ := preview.Drifted(entry, []artifact.Drift{{Fields: fields}})
		return text
	}
	var many []artifact.FieldDrift
	for i := range 25 {
		many = append(many, artifact.FieldDrift{Path: expr.Keys("spec", "f"+strconv.Itoa(i)), Live: "x"})
	}
	earlier := drifted(entry, many...)
	if !strings.Contains(earlier, `"(more)":"5 fields"`) || strings.Count(earlier, `"x"`) != 20 {
		t.Errorf("want 20 fields and a count: %s", earlier)
	}

	got := drifted(earlier,
		artifact.FieldDrift{Path: expr.Keys("spec", "l").Index(0), Live: "b"},
		artifact.FieldDrift{Path: expr.Keys("spec", "gone"), Absent: true},
		artifact.FieldDrift{Path: expr.Keys("spec", "p"), Sensitive: true},
	)
	sketch.WantTree(t, decoded(t, got)["(changed in the cluster)"], `{"spec.l[0]": b, spec.gone: <removed>, spec.p: <sensitive>}`)
}
