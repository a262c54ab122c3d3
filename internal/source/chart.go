package source

import (
	"net/url"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

var chartKeys = Table{"resources.ID.chart", []Key{
	{"path", "A folder or an archive with the chart."},
	{"repository", "The URL of an HTTP repository, or `oci://` and the place of the chart in a registry, without its name."},
	{"name", "With `repository`: the chart's name. Required."},
	{"version", "With `repository`: the chart's exact version. Required."},
	{"digest", "With `repository`: `sha256:` and the digest of the archive or, in a registry, of its manifest."},
	{"values", "An object, which may hold expressions, or a list of objects and YAML texts. Later items win, and a `null` deletes a default."},
	{"release_name", "`.Release.Name`. The default is the instance's name."},
	{"namespace", "`.Release.Namespace`, and that of the objects that name none. The default is the instance's."},
	{"kube_version", "`.Capabilities.KubeVersion`. The default is `" + plan.DefaultKubeVersion + "`."},
	{"api_versions", "A list of more entries for `.Capabilities.APIVersions`, as `GROUP/VERSION` or `GROUP/VERSION/KIND`."},
}}

// RemoteChart names a chart in a repository or a registry. Digest may be empty.
type RemoteChart struct{ Repository, Name, Version, Digest string }

func chart(a argument) *plan.Chart {
	if !a.hasKeys(chartKeys.Names()) {
		return nil
	}
	return &plan.Chart{
		Package: chartPackage(a), Values: chartValues(a.get("values")),
		ReleaseName: a.get("release_name").data(), Namespace: a.get("namespace").data(),
		KubeVersion: a.get("kube_version").data(), APIVersions: a.get("api_versions").data(),
	}
}

func chartPackage(a argument) plan.ChartPackage {
	var read func() (plan.ChartPackage, error)
	usable := a.completes(func() {
		switch remote := a.givenKeys("repository", "name", "version", "digest"); {
		case a.get("path").given() && len(remote) > 0 && len(a.knownKeys("path", remote[0])) < 2:
			a.skipped++
		case a.get("path").given() && len(remote) > 0:
			a.report(a.errorf("has path, and also %s", diag.Quoted(remote)).Fix("Give path alone, or repository, name and version."))
		case a.get("path").given():
			path := a.get("path").path()
			read = func() (plan.ChartPackage, error) { return a.files.Chart(a.get("path").place.Folder, path) }
		case len(remote) == 0:
			a.report(a.errorf("names no chart").Fix("Give path, or repository, name and version."))
		default:
			a.require("repository", "name", "version")
			named := RemoteChart{repositoryURL(a.get("repository")), a.get("name").nonEmptyText(), a.get("version").nonEmptyText(), a.get("digest").nonEmptyText()}
			read = func() (plan.ChartPackage, error) { return a.files.RemoteChart(named) }
		}
	})
	if !usable {
		return nil
	}
	loaded, err := read()
	a.reportFileError(err)
	return loaded
}

// repositoryURL never quotes the URL, which may hold a password.
func repositoryURL(a argument) string {
	text := a.nonEmptyText()
	parsed, err := url.Parse(text)
	isURL := err == nil && parsed.Host != "" && slices.Contains([]string{"https", "http", "oci"}, parsed.Scheme)
	if !isURL || strings.ContainsAny(text, "@?") {
		a.withholdLine()
	}
	switch {
	case text == "":
	case !isURL:
		a.report(a.errorf("must be a URL that starts with https://, http:// or oci://").Fix("For a chart on disk, use path."))
	case parsed.User != nil || parsed.RawQuery != "":
		a.report(a.errorf("holds credentials or a query, which would be stored in state").
			Fix("Remove them, and log in with helm repo add or helm registry login."))
	}
	return strings.TrimRight(text, "/")
}

// chartValues gives a list of objects, YAML texts and expressions.
func chartValues(a argument) *expr.Value {
	items := []argument{a}
	if a.value.Is(expr.ListKind) {
		items = a.items()
	}
	var values []*expr.Value
	for _, item := range items {
		text, isText := item.value.Text()
		switch {
		case !item.given():
		case seemsMeantAsExpression(text):
			item.withholdLine() // A chart's values may hold secrets.
			a.report(item.errorf("is a YAML text with an expression in it, and texts are not searched for expressions").
				Fix("Put the expression in an object after the text, or pass the text through yamldecode()."))
		case isText || item.value.Is(expr.ObjectKind) || item.value.IsComputed() || item.value.IsUnknown():
			values = append(values, item.data())
		default:
			a.report(item.errorf("must be an object or a YAML text, not %s", item.value.TypeName()))
		}
	}
	return expr.List(values...).At(a.place)
}
