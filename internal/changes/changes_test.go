package changes_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// side is a configuration, as the provider sees it and as a state or a plan stores it.
type side struct {
	snapshot changes.Snapshot
	stored   preview.Stored
	details  preview.Details
}

func configure(t *testing.T, composition, instance string) side {
	t.Helper()
	c := sketch.Composition(t, composition)
	_, plan := sketch.Compile(t, c, sketch.Instance(t, instance))
	previewed, problems := preview.Of(plan)
	stored := sketch.Must(t, previewed, problems).Stored()
	snapshot := previewed.Snapshot(plan, stored)
	snapshot.Entries = c.Entries
	return side{snapshot, stored, preview.DetailsOf(snapshot, plan.Known())}
}

func (s side) state() changes.Snapshot {
	return s.stored.Snapshot(s.details, "default", changes.Snapshot{})
}

// lines spells each change as in "may replace Job migrate, restarts".
func lines(set changes.Set) []string {
	var texts []string
	for _, change := range set {
		text := fmt.Sprintf("%s %s %s", change.Action, change.Ref.Kind, change.Ref.Name)
		if change.Ref.Kind == "" {
			text = fmt.Sprintf("%s in %s", change.Action, change.Node)
		}
		if !change.Certain {
			text = "may " + text
		}
		texts = append(texts, text+[]string{"", ", may restart", ", restarts"}[change.RestartsPods])
	}
	return texts
}

func workload(kind, spec, annotations, container string) string {
	return fmt.Sprintf(`web: {template: {apiVersion: apps/v1, kind: %s, metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}, `+
		`template: {metadata: {labels: {app: web}, annotations: {%s}}, spec: {containers: [{name: main, %s}]}}, %s}}}`, kind, annotations, container, spec)
}

const (
	claim    = `data: {template: {<<PersistentVolumeClaim data>>}}`
	settings = `settings: {template: {<<ConfigMap settings>>, data: {mode: a}}}`
	flags    = `flags: {external_ref: {<<ConfigMap flags>>}}`
	job      = `job: {template: {<<Job job>>, spec: {template: {spec: {containers: [{name: main, image: one}]}}}}}`
	service  = `svc: {template: {<<Service svc>>, spec: {ports: [{port: 80}]}}}`
	login    = `login: {template: {<<Secret login>>, stringData: {url: "${schema.spec.user}:${inputs.password}"}}}`
	recreate = `apply: {immutable_field_policy: recreate}`
)

func composition(entries ...string) string {
	text := `{schema: {user: "string | default=app", enabled: "boolean | default=true", names: '[]string | default=["a","b"]'}, `
	if strings.Contains(strings.Join(entries, ""), "inputs.") {
		text += `inputs: {password: {sensitive: true}, other: {sensitive: true}}, `
	}
	return text + "resources: {" + strings.Join(entries, ", ") + "}}"
}

func with(entry, options string) string { return strings.TrimSuffix(entry, "}") + ", " + options + "}" }

func TestCompare(t *testing.T) {
	web := workload("Deployment", "replicas: 1", "", `image: one, resources: {limits: {cpu: "0.5"}}`)
	following := workload("Deployment", "", `login: "${login.metadata.resourceVersion}"`, "image: one")
	addressed := workload("Deployment", "", `ip: "${svc.spec.clusterIP}"`, "image: one")
	switched := with(claim, `include_when: ["${schema.spec.enabled}"]`)
	live := with(claim, `include_when: ["${flags.data.user == schema.spec.user}"]`)
	pages := `pages: {for_each: [{page: "${schema.spec.names}"}], template: {<<ConfigMap ${page}>>}}`

	// Each edit is replacements in the composition and the instance.
	for name, test := range map[string]struct {
		entries        []string
		instance       string
		edit           []string
		want           []string
		wantFromStored []string
	}{
		"nothing":               {entries: []string{claim, web, login, service}},
		"a field":               {entries: []string{settings}, edit: []string{"mode: a", "mode: b"}, want: []string{"update ConfigMap settings"}},
		"a new id":              {entries: []string{claim}, edit: []string{"data: {", "disk: {"}},
		"a new name":            {entries: []string{claim}, edit: []string{" data>>", " disk>>"}, want: []string{"delete PersistentVolumeClaim data", "create PersistentVolumeClaim disk"}},
		"data comes first":      {entries: []string{"a" + settings, claim, job}, edit: []string{"a" + settings + ", " + claim + ", ", ""}, want: []string{"delete PersistentVolumeClaim data", "delete ConfigMap settings"}},
		"switched off":          {entries: []string{switched}, instance: "spec: {enabled: true}", edit: []string{"enabled: true", "enabled: false"}, want: []string{"delete PersistentVolumeClaim data"}},
		"an item":               {entries: []string{pages}, instance: "spec: {names: [a, kind]}", edit: []string{"[a, kind]", "[metadata, a]"}, want: []string{"delete ConfigMap kind", "create ConfigMap metadata"}},
		"retained":              {entries: []string{with(claim, "lifecycle: {deletion: retain}"), job}, edit: []string{with(claim, "lifecycle: {deletion: retain}") + ",", ""}, want: []string{"retain PersistentVolumeClaim data"}},
		"retained in that edit": {entries: []string{claim}, edit: []string{" data>>}", " disk>>}, lifecycle: {deletion: retain}"}, want: []string{"retain PersistentVolumeClaim data", "create PersistentVolumeClaim disk"}},
		"read from now on":      {entries: []string{claim, job}, edit: []string{"data: {template", "data: {external_ref"}, want: []string{"retain PersistentVolumeClaim data"}},
		"shared":                {entries: []string{with(settings, "lifecycle: {shared_scope: all}")}, edit: []string{" settings>>", " other>>"}, want: []string{"may delete ConfigMap settings", "create ConfigMap other"}},
		"adopted":               {entries: []string{job}, edit: []string{"job: {", with(claim, "lifecycle: {creation: adopt}") + ", job: {"}, want: []string{"may adopt PersistentVolumeClaim data"}},
		"required":              {entries: []string{job}, edit: []string{"job: {", with(claim, "lifecycle: {creation: require-existing}") + ", job: {"}, want: []string{"adopt PersistentVolumeClaim data"}},
		"used, then adopted":    {entries: []string{claim}, instance: "apply: {existing_resource: warn}", edit: []string{"warn", "patch"}, want: []string{"may adopt PersistentVolumeClaim data"}},
		"create-only":           {entries: []string{settings}, instance: "apply: {strategy: create-only}", edit: []string{"mode: a", "mode: b"}},
		"an ignored field":      {entries: []string{with(web, "ignore_fields: [spec.replicas]")}, edit: []string{"replicas: 1", "replicas: 2"}},

		"an image":         {entries: []string{web}, edit: []string{"image: one", "image: two"}, want: []string{"update Deployment web, restarts"}},
		"replicas":         {entries: []string{web}, edit: []string{"replicas: 1", "replicas: 2"}, want: []string{"update Deployment web"}},
		"another spelling": {entries: []string{web}, edit: []string{`"0.5"`, "500m"}, want: []string{"update Deployment web"}},
		"on delete":        {entries: []string{workload("DaemonSet", "updateStrategy: {type: OnDelete}", "", "image: one")}, edit: []string{"one", "two"}, want: []string{"update DaemonSet web"}},
		"a rotation": {entries: []string{login, following}, instance: `secret_versions: {password: "1"}`, edit: []string{`"1"`, `"2"`},
			want: []string{"update Secret typekro-app-shop-inputs", "update Secret login", "update Deployment web, restarts"}},
		"another secret's rotation": {entries: []string{login, following}, instance: `secret_versions: {other: "1"}`, edit: []string{`"1"`, `"2"`}, want: []string{"update Secret typekro-app-shop-inputs"}},
		"the spec inside a mask":    {entries: []string{login, following}, instance: "spec: {user: one}", edit: []string{"user: one", "user: two"}, want: []string{"update Secret login", "update Deployment web, restarts"}},
		"an address that stays":     {entries: []string{service, addressed}, edit: []string{"port: 80", "port: 81"}, want: []string{"update Service svc"}},
		"a new address":             {entries: []string{service, addressed}, edit: []string{" svc>>", " other>>"}, want: []string{"delete Service svc", "update Deployment web, restarts", "create Service other"}},
		"another external object": {entries: []string{flags, workload("Deployment", "", `a: "${flags.data.a}"`, "image: one")}, edit: []string{" flags>>", " other>>"},
			want: []string{"update Deployment web, restarts"}},

		"an immutable field":         {entries: []string{job}, instance: recreate, edit: []string{"image: one", "image: two"}, want: []string{"replace Job job, restarts"}},
		"that may not be recreated":  {entries: []string{job}, edit: []string{"image: one", "image: two"}, want: []string{"update Job job"}},
		"a mutable field":            {entries: []string{web, service}, instance: recreate, edit: []string{"replicas: 1", "replicas: 2", "port: 80", "port: 81"}, want: []string{"update Service svc", "update Deployment web"}},
		"an immutable field removed": {entries: []string{job}, instance: recreate, edit: []string{", image: one", ""}, want: []string{"may replace Job job, may restart"}},
		"an assigned field":          {entries: []string{service}, instance: recreate, edit: []string{"ports:", "clusterIP: None, ports:"}, want: []string{"may replace Service svc"}},
		"a custom kind":              {entries: []string{"w: {template: {<<Widget w>>, spec: {size: 1}}}"}, instance: recreate, edit: []string{"size: 1", "size: 2"}, want: []string{"may replace Widget w"}},

		"an unknown condition": {entries: []string{switched}, instance: "spec: {enabled: true}", edit: []string{"enabled: true", "enabled: UNKNOWN"}, want: []string{"may delete PersistentVolumeClaim data", "may create in data"}},
		"an unknown list":      {entries: []string{pages}, instance: "spec: {names: [a]}", edit: []string{"[a]", "UNKNOWN"}, want: []string{"may delete ConfigMap a", "may create in pages"}},
		"an unknown image":     {entries: []string{web, claim}, edit: []string{"image: one", "image: UNKNOWN"}, want: []string{"may update Deployment web, may restart"}},
		"an unknown image and a new name": {entries: []string{web}, edit: []string{"image: one", "image: UNKNOWN", "{name: web}", "{name: www}"},
			want: []string{"delete Deployment web", "create Deployment www"}, wantFromStored: []string{"may delete Deployment web", "may create in web"}},

		"a live condition that stays":   {entries: []string{flags, live, settings}, edit: []string{"mode: a", "mode: b"}, want: []string{"update ConfigMap settings"}},
		"a live condition that changes": {entries: []string{flags, live}, instance: "spec: {user: one}", edit: []string{"user: one", "user: two"}, want: []string{"may delete PersistentVolumeClaim data"}},
		"a new live condition":          {entries: []string{flags, claim}, edit: []string{claim, live}, want: []string{"may delete PersistentVolumeClaim data"}},
		"a live name whose source is replaced": {entries: []string{service, `copy: {template: {<<ConfigMap ${svc.metadata.uid}>>}}`}, edit: []string{" svc>>", " other>>"},
			want: []string{"may delete ConfigMap ${svc.metadata.uid}", "delete Service svc", "update ConfigMap ${svc.metadata.uid}", "create Service other"}},
	} {
		t.Run(name, func(t *testing.T) {
			text, instance := composition(test.entries...), "{"+test.instance+"}"
			edit := strings.NewReplacer(test.edit...)
			before, after := configure(t, text, instance).state(), configure(t, edit.Replace(text), edit.Replace(instance))
			if diff := cmp.Diff(test.want, lines(changes.Compare(before, after.snapshot))); diff != "" {
				t.Errorf("in the provider (-want +got):\n%s", diff)
			}
			if test.wantFromStored != nil {
				test.want = test.wantFromStored
			}
			if diff := cmp.Diff(test.want, lines(changes.Compare(before, after.stored.Snapshot(after.details, "default", before)))); diff != "" {
				t.Errorf("from the stored plan (-want +got):\n%s", diff)
			}
		})
	}
}

func TestLiteralSecretDataHasNoDigestOfItsOwn(t *testing.T) {
	text := func(other string) string {
		return `{allow_inline_secrets: true, resources: {login: {template: {<<Secret login>>, stringData: {a: guess-me}}}, ` + other + `}}`
	}
	before, after := configure(t, text(claim), ""), configure(t, text(strings.Replace(claim, "data:", "disk:", 1)), "")
	if source := after.snapshot.Computed["login"].Fields["stringData.a"]; source.Digest != "" {
		t.Errorf("got %+v", source)
	}
	if diff := cmp.Diff([]string{"may update Secret login"}, lines(changes.Compare(before.state(), after.snapshot))); diff != "" {
		t.Error(diff)
	}
}

func TestRecreateReplacesWhatStaysAndIsNotRetained(t *testing.T) {
	kept := with(settings, "lifecycle: {deletion: retain}")
	before, after := configure(t, composition(claim, kept, service), ""), configure(t, composition(claim, kept, job), "")
	want := []string{"delete Service svc", "replace PersistentVolumeClaim data", "retain ConfigMap settings", "create Job job", "create ConfigMap settings"}
	if diff := cmp.Diff(want, lines(changes.Recreate(before.state(), after.snapshot))); diff != "" {
		t.Error(diff)
	}
}

func ref(kind, name string) artifact.Ref {
	apiVersion := map[string]string{"Job": "batch/v1", "Widget": "example.com/v1"}[kind]
	if apiVersion == "" {
		apiVersion = "v1"
	}
	return artifact.Ref{APIVersion: apiVersion, Kind: kind, Namespace: "default", Name: name}
}

func TestAnApprovalAllowsWhatThePlanNamed(t *testing.T) {
	liveName := `copy: {template: {<<ConfigMap ${svc.metadata.uid}>>}}`
	before := configure(t, composition(claim, job, service, liveName, settings, "w: {template: {<<Widget w>>}}"), recreate).state()
	after := configure(t, composition(strings.Replace(job, "one", "two", 1), service, `new: {template: {<<ConfigMap new>>}, lifecycle: {creation: adopt}}`), recreate).snapshot
	approval := changes.Approve(before, after, changes.Protect([]string{"settings"}))
	for _, test := range []struct {
		action changes.Action
		node   string
		ref    artifact.Ref
		want   bool
	}{
		{changes.Delete, "data", ref("PersistentVolumeClaim", "data"), true},
		{changes.Delete, "data", ref("PersistentVolumeClaim", "newer"), false},
		{changes.Delete, "data", artifact.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: "other", Name: "data"}, false},
		{changes.Delete, "copy", ref("ConfigMap", "any-uid"), true},
		{changes.Delete, "other", ref("ConfigMap", "any-uid"), false},
		{changes.Delete, "w", ref("Widget", "w"), true},
		{changes.Delete, "w", artifact.Ref{APIVersion: "example.com/v2", Kind: "Widget", Name: "w"}, true},
		{changes.Delete, "settings", ref("ConfigMap", "settings"), false},
		{changes.Delete, "job", ref("Job", "job"), false},
		{changes.Replace, "job", ref("Job", "job"), true},
		{changes.Replace, "svc", ref("Service", "svc"), false},
		{changes.Adopt, "new", ref("ConfigMap", "new"), true},
		{changes.Adopt, "svc", ref("Service", "svc"), false},
	} {
		if got := approval.Allows(test.action, test.node, test.ref); got != test.want {
			t.Errorf("%s %s of %s: got %t", test.action, test.ref, test.node, got)
		}
	}
}

func TestWhatOnlyTheInventoryListsIsShownUntilItIsGone(t *testing.T) {
	live := with(claim, `include_when: ["${flags.data.on == 'yes'}"]`)
	configured := configure(t, composition(flags, live, settings), "")
	listed := []artifact.Listed{
		{Ref: ref("ConfigMap", "settings"), Node: "settings"},
		{Ref: ref("ConfigMap", "newer"), Node: "settings"},
		{Ref: ref("PersistentVolumeClaim", "data"), Node: "data", Leftover: true},
		{Ref: ref("Job", "one"), Node: "jobs"},
		{Ref: ref("Job", "two"), Node: "jobs"},
		{Ref: ref("Service", "kept"), Node: "kept", Deletion: "retain"},
	}
	refreshed := side{stored: configured.stored.WithInventory(listed, "default"), details: configured.details.WithInventory(listed)}
	set := changes.Compare(refreshed.state(), configured.snapshot)
	want := []string{"may delete PersistentVolumeClaim data", "delete Job one", "delete Job two", "delete ConfigMap newer", "retain Service kept"}
	if diff := cmp.Diff(want, lines(set)); diff != "" {
		t.Error(diff)
	}
	if violations := changes.Protect([]string{"data"}).Violations(set, true); len(violations) != 1 {
		t.Errorf("a protected leftover gives %v", lines(violations))
	}
	if diff := cmp.Diff(refreshed.stored, refreshed.stored.WithInventory(listed, "default")); diff != "" {
		t.Errorf("a second refresh:\n%s", diff)
	}
	if diff := cmp.Diff(configured.stored, refreshed.stored.WithInventory(listed[:1], "default")); diff != "" {
		t.Errorf("once they are gone:\n%s", diff)
	}
}

func TestProtection(t *testing.T) {
	switched := with(settings, `include_when: ["${schema.spec.enabled}"]`)
	bundle := `bundle: {manifests: [{<<Service one>>}, {<<Widget two>>}]}`
	before := configure(t, composition(claim, switched, bundle), "").state()
	after := configure(t, composition(switched), "spec: {enabled: UNKNOWN}").snapshot
	set := changes.Compare(before, after)
	for _, test := range []struct {
		name        string
		canHoldBack bool
		want        []string
	}{
		{"PersistentVolumeClaim", true, []string{"delete PersistentVolumeClaim data"}},
		{"data", true, []string{"delete PersistentVolumeClaim data"}},
		{"bundle", true, []string{"delete Widget two", "delete Service one"}},
		{"Widget.example.com", true, []string{"delete Widget two"}},
		{"Secret", true, nil},
		{"settings", true, nil},
		{"settings", false, []string{"may delete ConfigMap settings"}},
	} {
		if diff := cmp.Diff(test.want, lines(changes.Protect([]string{test.name}, before, after).Violations(set, test.canHoldBack))); diff != "" {
			t.Errorf("%s:\n%s", test.name, diff)
		}
		sketch.WantProblems(t, changes.CheckNames([]string{test.name}, nil, nil, before))
	}
	sketch.WantProblems(t, changes.CheckNames([]string{"PVC", "Widget.example.org", "gone"}, []string{"gone"}, nil, before),
		"error|INVALID_ARGUMENT|PVC", "error|INVALID_ARGUMENT|example.org", "warning|INVALID_ARGUMENT|gone")
}

func TestTheWarningNamesEveryDeletionAndNoUpdate(t *testing.T) {
	names := make([]string, 40)
	for i := range names {
		names[i] = fmt.Sprintf("page%d", i)
	}
	pages := `pages: {for_each: [{page: "${schema.spec.names}"}], template: {<<ConfigMap ${page}>>}}`
	before := configure(t, composition(pages, "z"+claim, settings), "spec: {names: ["+strings.Join(names, ",")+"]}").state()
	after := configure(t, composition(strings.Replace(settings, "mode: a", "mode: b", 1)), "").snapshot
	warnings := changes.Warning(artifact.Owner{Kind: "App", Name: "shop"}, changes.Compare(before, after))
	if len(warnings) != 1 || warnings[0].Code != diag.DestructivePlan {
		t.Fatalf("got %v", warnings)
	}
	named := strings.Split(warnings[0].Remedy, "\n")
	if len(named) != len(names)+1 || !strings.Contains(named[0], "PersistentVolumeClaim default/data") {
		t.Errorf("got %q", named)
	}
}
