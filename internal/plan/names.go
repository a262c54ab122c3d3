package plan

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// MaxIDLength is the longest id that fits in a label, where KRO puts it.
const MaxIDLength = 63

var (
	idPattern      = regexp.MustCompile(`^[a-z][a-zA-Z0-9]*(_[a-zA-Z0-9]+)*$`)
	kindPattern    = regexp.MustCompile(`^[A-Z][a-zA-Z0-9]{0,62}$`)
	versionPattern = regexp.MustCompile(`^v[0-9]+((alpha|beta)[0-9]+)?$`)
	wordPattern    = regexp.MustCompile(`[A-Za-z0-9]+`)
	humpPattern    = regexp.MustCompile(`([a-z0-9])([A-Z])`)

	celKeywords = strings.Fields(`true false null in as break const continue else for function if import let loop
		package namespace return var void while`)
	kroKeywords = strings.Fields(`apiVersion context dependency dependencies each externalRef externalReference
		externalRefs externalReferences graph instance item items kind kro metadata object resource
		resourcegraphdefinition resourceGraphDefinition resources root runtime schema self serviceAccountName
		spec status this variables vars version`)
)

// checkIdentity skips an empty name or kind: it is unknown, or the front end has reported it.
func checkIdentity(d *Definition) diag.List {
	var problems diag.List
	invalid := func(argument, value, remedy string) {
		problems.Add(diag.Errorf(diag.InvalidArgument, "%q is not a valid %s", value, argument).At(d.Places[argument]).Fix("%s", remedy))
	}
	if d.Name != "" && (len(d.Name) > MaxIDLength || len(validation.IsDNS1123Subdomain(d.Name)) > 0) {
		invalid("name", d.Name, "Use at most 63 lower-case letters, digits, dashes and dots.")
	}
	if d.Kind != "" && !kindPattern.MatchString(d.Kind) {
		invalid("kind", d.Kind, "Use at most 63 letters and digits, starting with a capital, such as WebApp.")
	}
	group, version, _ := strings.Cut(d.APIVersion, "/")
	if d.APIVersion != "" && (!strings.Contains(group, ".") || len(validation.IsDNS1123Subdomain(group)) > 0 || !versionPattern.MatchString(version)) {
		invalid("api_version", d.APIVersion, "Write a group with a dot in it and a version, such as example.com/v1alpha1.")
	}
	return problems
}

// checkID refuses an id that cannot name a variable. what is "resource id" or "iterator".
func checkID(id, what string, place diag.Place, hasInputs bool) diag.List {
	switch {
	case !idPattern.MatchString(id):
		return diag.List{diag.Errorf(diag.InvalidID, "%q is not a valid %s", id, what).At(place).
			Fix("Use letters, digits and single underscores, starting with a lower-case letter, such as %q.", lowerCamel(id))}
	case isReservedID(id), id == expr.InputsRoot && hasInputs:
		return diag.List{diag.Errorf(diag.InvalidID, "the %s %q is a reserved word", what, id).At(place).
			Fix("Choose another, such as %q.", joinID("app", id))}
	default:
		return nil
	}
}

// isReservedID reports whether CEL or KRO keeps a word from being an id.
func isReservedID(id string) bool {
	return slices.Contains(celKeywords, id) || slices.Contains(kroKeywords, id)
}

// FreeID makes a name for an entry or an input out of words, which start with a
// letter. If the name is reserved or taken, it gets a number. It is then added to taken.
func FreeID(words string, taken map[string]bool) string {
	const digits = 5 // enough for MaxNodes
	stem := lowerCamel(words)
	stem = stem[:min(len(stem), MaxIDLength-digits)]
	id := stem
	for number := 2; taken[id] || isReservedID(id); number++ {
		id = stem + strconv.Itoa(number)
	}
	taken[id] = true
	return id
}

// joinID returns the id of inner within outer.
func joinID(outer, inner string) string {
	if inner == "" {
		return outer
	}
	return outer + strings.ToUpper(inner[:1]) + inner[1:]
}

func lowerCamel(text string) string {
	id := ""
	for _, word := range wordPattern.FindAllString(text, -1) {
		id = joinID(id, word)
	}
	if id == "" {
		return id
	}
	return strings.ToLower(id[:1]) + id[1:]
}

func kebab(text string) string {
	return strings.ToLower(strings.Join(wordPattern.FindAllString(humpPattern.ReplaceAllString(text, "$1-$2"), -1), "-"))
}

// objectIDs derives an id for each literal object from its kind, namespace and
// name. One that is too long, or that two different objects would share, ends in a hash.
func objectIDs(objects []*expr.Value) []string {
	const hashLength = 8
	ids, keys := make([]string, len(objects)), make([]string, len(objects))
	keysByID := map[string]map[string]bool{}
	for i, object := range objects {
		identity := policy.IdentityOf(object, "")
		namespace, _ := identity.Namespace.Text()
		name, _ := identity.Name.Text()
		ids[i] = lowerCamel(identity.Kind + " " + namespace + " " + name)
		keys[i] = identityKey(identity)
		if keysByID[ids[i]] == nil {
			keysByID[ids[i]] = map[string]bool{}
		}
		keysByID[ids[i]][keys[i]] = true
	}
	for i, id := range ids {
		if len(id) > MaxIDLength || len(keysByID[id]) > 1 {
			ids[i] = id[:min(len(id), MaxIDLength-hashLength)] + fmt.Sprintf("%x", sha256.Sum256([]byte(keys[i])))[:hashLength]
		}
	}
	return ids
}

// identityKey is the same for two literal identities exactly if they are one object.
func identityKey(identity policy.Identity) string {
	namespace, _ := identity.Namespace.Text()
	name, _ := identity.Name.Text()
	return identity.GroupKind().String() + "/" + namespace + "/" + name
}
