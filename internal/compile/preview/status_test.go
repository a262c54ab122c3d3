package preview_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const statusComposition = `
schema: {note: "string | default=a", port: "integer | default=80", name: "string | default=web", type: "string | default=ClusterIP", sides: '[]string | default=["l","r"]'}
resources:
	theirs: {external_ref: {<<ConfigMap theirs>>}}
	config: {template: {<<ConfigMap config>>, data: {note: "${schema.spec.note}"}}}
	svc: {template: {<<Service ${schema.spec.name}>>, spec: {type: "${schema.spec.type}", ports: [{port: "${schema.spec.port}"}]}}}
	mounts: {template: {<<Widget mounts>>, spec: {config: "${config.metadata.name}"}}}
	follows: {template: {<<Widget follows>>, spec: {version: "${config.metadata.resourceVersion}"}}}
	tuned: {ignore_fields: [spec.size], template: {<<Widget tuned>>, spec: {size: 2}}}
	claim: {template: {<<PersistentVolumeClaim data>>, spec: {resources: {requests: {storage: 1024Mi}}}}}
	pair: {for_each: [{side: "${schema.spec.sides}"}], template: {<<Service ${side}>>}}
status:
	host: "${svc.metadata.name}.${svc.metadata.namespace}:${string(svc.spec.ports[0].port)}"
	names: "${pair.map(s, s.metadata.name)}"
	ip: "${svc.spec.clusterIP}"
	url: "${svc.spec.clusterIP}:${string(svc.spec.ports[0].port)}"
	ips: "${pair.map(s, s.spec.clusterIP)}"
	mounts: "${mounts.status.state}"
	follows: "${follows.status.state}"
	size: "${tuned.spec.size}"
	storage: "${claim.spec.resources.requests.storage}"
	theirs: "${theirs.data.k}"`

func statusPreview(t *testing.T, composition, instance string) *preview.Preview {
	t.Helper()
	previewed, problems := previewOf(t, composition, instance)
	return sketch.Must(t, previewed, problems)
}

func TestACreateKnowsTheStatusThatTemplatesDecide(t *testing.T) {
	status := statusPreview(t, statusComposition, "").KnownStatus(preview.Before{})
	want := `{host: "web.default:80", names: [l, r], ip: UNKNOWN, url: UNKNOWN, ips: UNKNOWN, mounts: UNKNOWN, follows: UNKNOWN, size: UNKNOWN, storage: UNKNOWN, theirs: UNKNOWN}`
	if !expr.FromJSON(status).Equal(sketch.Arguments(t, want)) {
		t.Errorf("got %v", status)
	}
}

func TestAnUpdateKeepsTheStatusThatItLeavesAlone(t *testing.T) {
	const recreate = "apply: {immutable_field_policy: recreate}\n"
	for name, test := range map[string]struct {
		from, to, old, replacement string
		change                     func(*preview.Before)
		// unknown are the fields that are not known, beside theirs.
		unknown string
	}{
		"a label":                    {to: "labels: {a: b}"},
		"a ConfigMap":                {to: "spec: {note: b}", unknown: "follows"},
		"an unknown ConfigMap":       {to: "spec: {note: UNKNOWN}", unknown: "follows"},
		"a port":                     {to: "spec: {port: 81}", unknown: "url"},
		"a type with an address":     {to: "spec: {type: NodePort}"},
		"a type without one":         {to: "spec: {type: ExternalName}", unknown: "ip url"},
		"a name":                     {to: "spec: {name: other}", unknown: "ip url"},
		"the order of a collection":  {to: "spec: {sides: [r, l]}", unknown: "ips"},
		"an edit that may recreate":  {from: recreate, to: recreate + "spec: {type: NodePort}", unknown: "ip url"},
		"the expression":             {old: "mounts.status.state", replacement: "mounts.status.phase", unknown: "mounts"},
		"an option":                  {old: "ignore_fields: [spec.size]", replacement: "ignore_fields: [spec]", unknown: "size"},
		"a deleted object":           {change: func(b *preview.Before) { b.Existing["svc"], b.Unchanged["svc"] = false, false }, unknown: "ip url"},
		"a field that had no value":  {change: func(b *preview.Before) { b.Status["mounts"] = nil }, unknown: "mounts"},
		"an apply that did not wait": {change: func(b *preview.Before) { b.Ready = false }, unknown: "follows mounts size storage"},
	} {
		first := statusPreview(t, statusComposition, test.from)
		second := statusPreview(t, strings.Replace(statusComposition, test.old, test.replacement, 1), test.to)
		before := preview.Before{Status: map[string]any{}, Origins: first.Origins(), Ready: true, Existing: map[string]bool{}, Unchanged: map[string]bool{}}
		for key := range first.Status {
			before.Status[key] = "before"
		}
		for id, entry := range first.Objects {
			before.Existing[id], before.Unchanged[id] = true, entry.JSON() == second.Objects[id].JSON()
		}
		if test.change != nil {
			test.change(&before)
		}
		var unknown []string
		for key, value := range second.KnownStatus(before) {
			if isDecided := key == "host" || key == "names"; !expr.IsConcrete(value) {
				unknown = append(unknown, key)
			} else if isDecided == (value == "before") {
				t.Errorf("%s: %s is %v", name, key, value)
			}
		}
		if slices.Sort(unknown); !slices.Equal(unknown, slices.Sorted(slices.Values(strings.Fields(test.unknown+" theirs")))) {
			t.Errorf("%s: %v are unknown", name, unknown)
		}
	}
}
