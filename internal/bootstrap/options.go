package bootstrap

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// The names of the arguments.
const (
	NamespaceArgument    = "namespace"
	FluxVersionArgument  = "flux_version"
	KROVersionArgument   = "kro_version"
	RepositoryArgument   = "kro_chart_repository"
	RBACArgument         = "rbac"
	ClusterRoleArgument  = "rbac_cluster_role"
	InstallationArgument = "flux_installation"
	ManifestArgument     = "flux_manifest"
	URLArgument          = "flux_manifest_url"
	ChecksumArgument     = "flux_manifest_sha256"
)

// The defaults.
const (
	DefaultNamespace    = "flux-system"
	DefaultFluxVersion  = "v2.7.5"
	DefaultKROVersion   = "0.9.4"
	DefaultRepository   = "oci://registry.k8s.io/kro/charts"
	DefaultInstallation = managed
)

// The values of rbac and flux_installation.
const (
	clusterAdmin = "cluster-admin"
	scoped       = "scoped"
	managed      = "managed"
	external     = "external"
)

const (
	// oldestKRO is the first whose chart has the feature gate that we set. A plan warns
	// of a version that cannot run our ResourceGraphDefinitions.
	oldestKRO = "0.9.2"
	// oldestFlux is the first that serves the versions of HelmRepository and HelmRelease that we write.
	oldestFlux = "v2.3.0"
)

// Options say what to install. ReadOptions makes them, with the defaults filled in.
type Options struct {
	Namespace, KROVersion, Installation string
	// Repository is the Helm repository with KRO's chart. It is empty for DefaultRepository.
	Repository string
	// RBAC is empty if ClusterRole is set, or if the permissions of an external Flux are left alone.
	RBAC, ClusterRole string
	// FluxVersion is empty if any version will do.
	FluxVersion string
	// A managed Flux has a Manifest, or a URL to get it from. Checksum is in lower case, or empty.
	Manifest, URL, Checksum string
	// Origin is the argument that chose the manifest.
	Origin diag.Place
}

// checks holds the test of each argument. It gives what is wrong with a value, or "".
var checks = map[string]func(string) string{
	NamespaceArgument:    func(name string) string { return strings.Join(validation.IsDNS1123Label(name), "; ") },
	FluxVersionArgument:  atLeast(oldestFlux, DefaultFluxVersion),
	KROVersionArgument:   atLeast(oldestKRO, DefaultKROVersion),
	RepositoryArgument:   checkRepository,
	RBACArgument:         oneOf(clusterAdmin, scoped),
	ClusterRoleArgument:  func(name string) string { return strings.Join(content.IsPathSegmentName(name), "; ") },
	InstallationArgument: oneOf(managed, external),
	ManifestArgument:     func(string) string { return "" },
	URLArgument:          checkURL,
	ChecksumArgument:     checkChecksum,
}

// Arguments lists the names that ReadOptions takes.
func Arguments() []string { return slices.Sorted(maps.Keys(checks)) }

// ReadOptions reads an object of arguments, in which a null counts as absent.
// It gives nil if there are errors, or while any argument is unknown.
func ReadOptions(arguments *expr.Value) (*Options, diag.List) {
	if !arguments.IsNull() && !arguments.IsUnknown() && !arguments.Is(expr.ObjectKind) {
		return nil, diag.List{diag.Errorf(diag.InvalidArgument, "the options must be an object, not %s", arguments.TypeName())}
	}
	var problems diag.List
	given := map[string]string{}
	for _, name := range arguments.Keys() {
		value := arguments.Get(name)
		problems.Add(checkArgument(name, value)...)
		if text, isText := value.Text(); isText {
			given[name] = text
		}
	}
	problems.Add(conflicts(given)...)
	if problems.HasErrors() || arguments.HasUnknown() {
		return nil, problems
	}
	options := withDefaults(given)
	if options.Checksum == "" && options.URL != "" && !IsProtected(options.URL) {
		return nil, diag.List{diag.Errorf(diag.InvalidArgument, "%s is plain HTTP, so anyone on the way could change what is installed", diag.Option(URLArgument)).
			At(options.Origin).Fix("Use HTTPS, or set %s.", diag.Option(ChecksumArgument))}
	}
	return options, nil
}

func checkArgument(name string, value *expr.Value) diag.List {
	check, known := checks[name]
	text, isText := value.Text()
	var fault string
	switch {
	case !known:
		return diag.List{diag.Errorf(diag.InvalidArgument, "there is no option %q", name).At(diag.Argument(name)).Suggest(name, Arguments())}
	case value.IsNull(), value.IsUnknown():
	case !isText:
		fault = "it must be a string, not " + value.TypeName()
	case text == "":
		fault = "it is empty"
	default:
		fault = check(text)
	}
	if fault == "" {
		return nil
	}
	return diag.List{diag.Errorf(diag.InvalidArgument, "%s is not valid: %s", diag.Option(name), fault).At(diag.Argument(name))}
}

func conflicts(given map[string]string) diag.List {
	var problems diag.List
	for _, pair := range [][2]string{{RBACArgument, ClusterRoleArgument}, {ManifestArgument, URLArgument}} {
		if given[pair[0]] != "" && given[pair[1]] != "" {
			problems.Add(diag.Errorf(diag.InvalidArgument, "%s and %s are both set", diag.Option(pair[0]), diag.Option(pair[1])).At(diag.Argument(pair[1])).Fix("Remove one of them."))
		}
	}
	for _, name := range []string{FluxVersionArgument, ManifestArgument, URLArgument, ChecksumArgument} {
		if given[InstallationArgument] == external && given[name] != "" {
			problems.Add(diag.Errorf(diag.InvalidArgument, "%s has no effect, as an external Flux is not installed", diag.Option(name)).
				At(diag.Argument(name)).Fix("Remove it, or remove %s.", diag.Option(InstallationArgument)))
		}
	}
	return problems
}

func withDefaults(given map[string]string) *Options {
	o := &Options{
		Namespace:    cmp.Or(given[NamespaceArgument], DefaultNamespace),
		KROVersion:   strings.TrimPrefix(cmp.Or(given[KROVersionArgument], DefaultKROVersion), "v"),
		Installation: cmp.Or(given[InstallationArgument], DefaultInstallation),
		Repository:   given[RepositoryArgument],
		RBAC:         given[RBACArgument],
		ClusterRole:  given[ClusterRoleArgument],
		Manifest:     given[ManifestArgument],
		URL:          given[URLArgument],
		Checksum:     strings.ToLower(given[ChecksumArgument]),
	}
	if !o.InstallsFlux() {
		return o
	}
	if o.ClusterRole == "" {
		o.RBAC = cmp.Or(o.RBAC, clusterAdmin)
	}
	if release := given[FluxVersionArgument]; release != "" {
		o.FluxVersion = "v" + strings.TrimPrefix(release, "v")
	}
	switch {
	case o.Manifest != "":
		o.Origin = diag.Argument(ManifestArgument)
	case o.URL != "":
		o.Origin = diag.Argument(URLArgument)
	default:
		o.FluxVersion = cmp.Or(o.FluxVersion, DefaultFluxVersion)
		o.URL, o.Origin = releaseURL(o.FluxVersion), diag.Argument(FluxVersionArgument)
	}
	return o
}

// InstallsFlux reports whether Flux is ours to install.
func (o *Options) InstallsFlux() bool { return o.Installation == managed }

func oneOf(values ...string) func(string) string {
	return func(value string) string {
		if slices.Contains(values, value) {
			return ""
		}
		return "it must be one of " + diag.Quoted(values)
	}
}

// atLeast admits one exact version. With a range or "latest", the same configuration would install different things.
func atLeast(oldest, example string) func(string) string {
	return func(text string) string {
		parsed, err := version.ParseSemantic(text)
		switch {
		case err != nil || text != strings.TrimSpace(text):
			return "it must be one exact version, such as " + example + `, and not a range or "latest"`
		case parsed.LessThan(version.MustParseSemantic(oldest)):
			return "it must be " + oldest + " or later"
		default:
			return ""
		}
	}
}

var checksumPattern = regexp.MustCompile(`^[0-9a-fA-F]{64}$`)

func checkChecksum(text string) string {
	if checksumPattern.MatchString(text) {
		return ""
	}
	return "it must be 64 hexadecimal digits, as sha256sum prints them"
}
