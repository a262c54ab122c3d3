package bootstrap_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/fluxtest"
)

type object = map[string]any

// rendered is the bootstrap's YAML, read back.
type rendered struct {
	t       *testing.T
	text    string
	objects []*expr.Value
}

func renderOf(t *testing.T, options object) rendered {
	t.Helper()
	arguments, problems := bootstrap.Value(expr.FromJSON(options))
	if problems != nil {
		t.Fatal(problems)
	}
	composition, problems := new(engine.Engine).Load(arguments)
	text, _, found := engine.Render(composition, expr.FromJSON(object{"name": "runtime"}), render.Options{})
	objects, unreadable := document.ReadObjects([]byte(text), diag.Place{})
	if err := slices.Concat(problems, found, unreadable).Err(); err != nil {
		t.Fatal(err)
	}
	return rendered{t, text, objects}
}

// names lists the objects in order, as KIND/NAME.
func (r rendered) names() []string {
	var names []string
	for _, o := range r.objects {
		kind, _ := o.Get("kind").Text()
		name, _ := o.Get("metadata", "name").Text()
		names = append(names, kind+"/"+name)
	}
	return names
}

func (r rendered) mustHave(name, path string, want any) {
	r.t.Helper()
	i := slices.Index(r.names(), name)
	steps, err := expr.ParsePath(path)
	if i < 0 || err != nil {
		r.t.Fatalf("want %s among %v: %v", name, r.names(), err)
	}
	if got, _ := steps.Get(r.objects[i].JSON()); !cmp.Equal(got, want) {
		r.t.Errorf("%s of %s is %v, want %v", path, name, got, want)
	}
}

func TestFluxMovesToAnyNamespace(t *testing.T) {
	for _, manifest := range fluxtest.Manifests(t) {
		r := renderOf(t, object{"flux_manifest": manifest, "namespace": "gitops", "rbac": "scoped"})
		for line := range strings.Lines(r.text) {
			// A label may be part of a selector, and names no namespace.
			if strings.Contains(line, "flux-system") && !strings.Contains(line, "app.kubernetes.io/instance") && !strings.Contains(line, "critical-pods") {
				t.Errorf("the old namespace is still in %q", line)
			}
		}
		if strings.Contains(r.text, "name: cluster-admin") {
			t.Error("the manifest's own binding to cluster-admin is still there")
		}
		r.mustHave("Namespace/gitops", `metadata.labels["app.kubernetes.io/part-of"]`, "flux")
		r.mustHave("ClusterRoleBinding/crd-controller-gitops", "roleRef.name", "crd-controller-gitops")
		r.mustHave("ClusterRoleBinding/cluster-reconciler", "subjects", []any{
			object{"kind": "ServiceAccount", "name": "kustomize-controller", "namespace": "gitops"},
			object{"kind": "ServiceAccount", "name": "helm-controller", "namespace": "gitops"},
		})
		r.mustHave("HelmRelease/kro", "spec.chart.spec.sourceRef.namespace", "gitops")
		if names := r.names(); names[len(names)-1] != "HelmRelease/kro" {
			t.Errorf("want the release last: %v", names)
		}
	}
}

func TestCRDsAreFixedAndTextStaysText(t *testing.T) {
	r := renderOf(t, object{"flux_manifest": "\ufeff" + strings.ReplaceAll(fluxtest.Manifest, "\n", "\r\n")})
	const crd, spec = "CustomResourceDefinition/helmreleases.helm.toolkit.fluxcd.io", "spec.versions[0].schema.openAPIV3Schema.properties.spec.properties"
	r.mustHave(crd, spec+".values", object{
		"type": "object", "x-kubernetes-preserve-unknown-fields": true, "description": "A chart's values, in which ${this} is plain text.",
	})
	r.mustHave(crd, spec+".postRenderers", object{
		"type": "array", "x-kubernetes-preserve-unknown-fields": true, "items": object{"type": "object", "x-kubernetes-preserve-unknown-fields": true},
	})
	r.mustHave("Deployment/helm-controller", "spec.template.spec.containers[0].args[1]", "--greeting=${literal}")
}

func TestWhatEachModeInstalls(t *testing.T) {
	const guard = "/typekro-kro-label-propagation-guard"
	base := []string{"HelmRelease/kro", "HelmRepository/kro-helm-repo", "Namespace/flux-system", "Namespace/kro-system"}
	for _, test := range []struct {
		options object
		more    []string
	}{
		{object{}, nil},
		{object{"rbac_cluster_role": "mine"}, []string{"ClusterRoleBinding/typekro-flux-controllers"}},
		{object{"rbac": "scoped"}, []string{"ClusterRole/typekro-flux-controllers", "ClusterRoleBinding/typekro-flux-controllers"}},
		{object{"label_guard_api_version": "admissionregistration.k8s.io/v1"}, []string{"MutatingAdmissionPolicy" + guard, "MutatingAdmissionPolicyBinding" + guard}},
	} {
		test.options["flux_installation"] = "external"
		got := renderOf(t, test.options).names()
		if diff := cmp.Diff(slices.Sorted(slices.Values(slices.Concat(base, test.more))), slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("%v: %s", test.options, diff)
		}
	}
	renderOf(t, object{"flux_manifest": fluxtest.Manifest, "namespace": "kro-system"}).mustHave("Deployment/helm-controller", "metadata.namespace", "kro-system")
}

func TestAValueIsRefusedWithItsCause(t *testing.T) {
	twice := fluxtest.Manifest + "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: helm-controller}}"
	for name, test := range map[string]struct {
		options object
		code    diag.Code
		names   string
	}{
		"no manifest":              {object{}, diag.InvalidArgument, "flux_manifest"},
		"an unknown guard version": {object{"flux_installation": "external", "label_guard_api_version": "v1"}, diag.InvalidArgument, "label_guard_api_version"},
		"a path for the text":      {object{"flux_manifest": "install.yaml"}, diag.InvalidText, "file("},
		"a missing controller":     {object{"flux_manifest": strings.ReplaceAll(fluxtest.Manifest, "helm-controller", "other")}, diag.ManifestInvalid, "helm-controller"},
		"a controller twice":       {object{"flux_manifest": twice}, diag.ManifestInvalid, `"helm-controller"`},
		"another version":          {object{"flux_manifest": fluxtest.Manifest, "flux_version": "v2.6.0"}, diag.ManifestInvalid, "v2.7.5"},
		"another checksum": {
			object{"flux_manifest": fluxtest.Manifest, "flux_manifest_sha256": strings.Repeat("0", 64)},
			diag.ChecksumMismatch, bootstrap.Checksum([]byte(fluxtest.Manifest)),
		},
	} {
		value, problems := bootstrap.Value(expr.FromJSON(test.options))
		if value != nil || len(problems) != 1 || problems[0].Code != test.code || !strings.Contains(problems[0].Detail(), test.names) {
			t.Errorf("%s: want %s that names %s, got %v", name, test.code, test.names, problems)
		}
	}
}

func TestAValueIsUnknownWhileAnOptionIs(t *testing.T) {
	for _, options := range []any{expr.Unknown{}, object{"flux_manifest": expr.Unknown{}}, object{"flux_installation": "external", "label_guard_api_version": expr.Unknown{}}} {
		if value, problems := bootstrap.Value(expr.FromJSON(options)); value != nil || problems != nil {
			t.Errorf("%v gives %v, %v", options, value, problems)
		}
	}
}
