package bootstrap

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func TestDefaults(t *testing.T) {
	const release = "https://github.com/fluxcd/flux2/releases/download/"
	for name, test := range map[string]struct {
		given object
		want  func(*Options)
	}{
		"nothing": {object{"rbac": nil}, func(*Options) {}},
		"versions, however spelled": {object{"flux_version": "2.6.0", "kro_version": "v0.9.2"}, func(o *Options) {
			o.FluxVersion, o.URL, o.KROVersion = "v2.6.0", release+"v2.6.0/install.yaml", "0.9.2"
		}},
		"a role and a text": {object{"rbac_cluster_role": "system:mine", "flux_manifest": "text"}, func(o *Options) {
			o.RBAC, o.ClusterRole, o.FluxVersion, o.URL, o.Manifest, o.Origin = "", "system:mine", "", "", "text", diag.Argument("flux_manifest")
		}},
		"plain HTTP with a checksum": {object{"flux_manifest_url": "http://mirror.test/f", "flux_manifest_sha256": strings.Repeat("A", 64)}, func(o *Options) {
			o.FluxVersion, o.URL, o.Checksum, o.Origin = "", "http://mirror.test/f", strings.Repeat("a", 64), diag.Argument("flux_manifest_url")
		}},
		"an external Flux keeps its permissions": {object{"flux_installation": "external"}, func(o *Options) {
			o.Installation, o.RBAC, o.FluxVersion, o.URL, o.Origin = "external", "", "", "", diag.Place{}
		}},
	} {
		want := &Options{
			Namespace: "flux-system", KROVersion: "0.9.4", Installation: "managed", RBAC: "cluster-admin",
			FluxVersion: "v2.7.5", URL: release + "v2.7.5/install.yaml", Origin: diag.Argument("flux_version"),
		}
		test.want(want)
		got, problems := ReadOptions(expr.FromJSON(test.given))
		if diff := cmp.Diff(want, got); diff != "" || problems != nil {
			t.Errorf("%s: %v\n%s", name, problems, diff)
		}
	}
}

func TestBadOptionsAreRefusedAtTheirArgument(t *testing.T) {
	for _, test := range []struct {
		given    object
		at, want string
	}{
		{object{"flux_version": "latest"}, "flux_version", "one exact version"},
		{object{"flux_version": "v2.7.5/../x"}, "flux_version", "one exact version"},
		{object{"flux_version": "v2.2.0"}, "flux_version", "v2.3.0 or later"},
		{object{"kro_version": ">=0.9"}, "kro_version", "one exact version"},
		{object{"kro_version": "0.9.1"}, "kro_version", "0.9.2 or later"},
		{object{"kro_version": 1}, "kro_version", "must be a string"},
		{object{"namespace": "Flux"}, "namespace", "RFC 1123"},
		{object{"namespace": ""}, "namespace", "is empty"},
		{object{"namespaces": "flux"}, "namespaces", `"namespace"`},
		{object{"rbac": "none"}, "rbac", `"scoped"`},
		{object{"rbac": "scoped", "rbac_cluster_role": "mine"}, "rbac_cluster_role", "both set"},
		{object{"rbac_cluster_role": "a/b"}, "rbac_cluster_role", "may not contain"},
		{object{"flux_manifest": "text", "flux_manifest_url": "https://mirror.test/f"}, "flux_manifest_url", "both set"},
		{object{"flux_manifest_url": "install.yaml"}, "flux_manifest_url", "https://"},
		{object{"flux_manifest_url": "https://mirror.test/releases/latest/download/install.yaml"}, "flux_manifest_url", `not "latest"`},
		{object{"flux_manifest_url": "http://mirror.test/f"}, "flux_manifest_url", "plain HTTP"},
		{object{"flux_manifest_sha256": "abc"}, "flux_manifest_sha256", "64 hexadecimal"},
		{object{"flux_installation": "external", "flux_version": "v2.7.5"}, "flux_version", "no effect"},
		{object{"rbac": "none", "namespace": expr.Unknown{}}, "rbac", "must be one of"},
	} {
		options, problems := ReadOptions(expr.FromJSON(test.given))
		if options != nil || len(problems) != 1 || problems[0].Place.String() != test.at || !strings.Contains(problems[0].Detail(), test.want) {
			t.Errorf("%v: want %q at %s, got %v", test.given, test.want, test.at, problems)
		}
	}
}
