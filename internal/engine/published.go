package engine

import (
	"context"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// ReadComposition returns the composition that is published under a name or, if there is none,
// the RGD of that name that another tool wrote. allowInlineSecrets is for such an RGD.
//
// It looks in the inventory namespace alone. Whoever can write a ConfigMap where it
// looks decides what the reader deploys, with the reader's permissions.
func (c *Cluster) ReadComposition(ctx context.Context, name string, allowInlineSecrets bool) (*Published, diag.List) {
	if violations := validation.IsDNS1123Subdomain(name); len(violations) > 0 {
		return nil, diag.List{diag.Errorf(diag.InvalidArgument, "%q is not the name of a composition", name).
			Fix("Give its name, which is in lower case, and not its kind.")}
	}
	ref := publicationRef(name, c.inventoryNamespace)
	configMap, configMapErr := c.client.Get(ctx, ref)
	if configMap != nil {
		return readPublication(name, configMap)
	}
	if configMapErr != nil && !cluster.Is(configMapErr, cluster.Forbidden) {
		return nil, connectionFailed(configMapErr)
	}
	rgd, rgdErr := c.client.Get(ctx, artifact.RGDRef(name))
	switch {
	case rgd != nil && artifact.GraphDigestOf(rgd) == "":
		return readExternalRGD(name, rgd, allowInlineSecrets)
	case rgdErr != nil && !cluster.Is(rgdErr, cluster.Forbidden):
		return nil, connectionFailed(rgdErr)
	case configMapErr != nil:
		return nil, diag.List{diag.Errorf(diag.Forbidden, "cannot read the composition %q: %s", name, configMapErr).
			Fix("Ask for the permission to get %s or, for a ResourceGraphDefinition of another tool, %s. "+
				"If the composition is published in another namespace, set inventory_namespace to that one.", ref, artifact.RGDRef(name))}
	default:
		return nil, diag.List{c.notPublished(ctx, name, rgd != nil, rgdErr != nil)}
	}
}

func (c *Cluster) notPublished(ctx context.Context, name string, hasOwnRGD, mayNotReadRGD bool) diag.Diagnostic {
	ref := publicationRef(name, c.inventoryNamespace)
	problem := diag.Errorf(diag.NotPublished, "no composition %q is published in the namespace %q", name, ref.Namespace)
	remedy := "Check the name, and that its typekro_composition has publish = true and has been applied."
	// This only improves the remedy, so a user who may not list them loses nothing else.
	elsewhere, _ := c.client.ListMetadata(ctx, cluster.Selection{
		APIVersion: ref.APIVersion, Kind: ref.Kind, Fields: fields.OneTermEqualSelector("metadata.name", ref.Name).String(),
	})
	switch {
	case len(elsewhere) > 0:
		remedy = "There is " + artifact.RefOf(elsewhere[0]).String() + ". If you trust who writes there, set the provider's inventory_namespace to that namespace."
	case hasOwnRGD:
		remedy = "A typekro_composition wrote the ResourceGraphDefinition of that name. Set publish = true on it, and apply."
	case mayNotReadRGD:
		remedy += " To use a ResourceGraphDefinition of that name, ask for the permission to get it."
	}
	return problem.Fix("%s\n\nTo destroy the instances of a composition that is gone, remove their blocks and this one, and apply.", remedy)
}

func readPublication(name string, configMap cluster.Object) (*Published, diag.List) {
	invalid := func(reason, remedy string) (*Published, diag.List) {
		return nil, diag.List{diag.Errorf(diag.PublicationInvalid, "%s cannot be used: %s", artifact.RefOf(configMap), reason).Fix("%s", remedy)}
	}
	const publishAgain = "Have its owner apply the typekro_composition again, which undoes any edit. If they have a later release of the provider, upgrade yours."
	data, _, _ := unstructured.NestedStringMap(configMap, "data")
	if data[versionKey] != strconv.Itoa(publicationVersion) {
		return invalid("its format version is "+strconv.Quote(data[versionKey])+", and this release reads "+strconv.Itoa(publicationVersion), publishAgain)
	}
	published, problems := decodePublished(data[compositionKey])
	switch {
	case published == nil:
		return invalid(firstError(problems), publishAgain)
	case published.Identity.Name != name:
		return invalid("it holds the composition "+strconv.Quote(published.Identity.Name), publishAgain)
	default:
		return published, nil
	}
}

func firstError(problems diag.List) string {
	for _, problem := range problems {
		if problem.Severity == diag.SeverityError {
			return strings.TrimSuffix(problem.Message, ".")
		}
	}
	return "it is incomplete"
}

// readExternalRGD accepts a Secret that takes its data from the spec, as an RGD has no
// sensitive inputs. A Secret with literal values needs allowInlineSecrets,
// as they would be copied into the reader's state.
func readExternalRGD(name string, rgd cluster.Object, allowInlineSecrets bool) (*Published, diag.List) {
	arguments := source.ExternalRGD(name, expr.FromJSON(rgd["spec"]), artifact.ExternalGraphDigest(rgd))
	published, problems := loadWithoutFiles(arguments)
	if published == nil {
		published, problems = loadWithoutFiles(arguments.With(source.InlineSecretsKey, expr.Bool(true)))
	}
	if published == nil {
		for i, problem := range problems {
			problems[i].Message = "in " + artifact.RGDRef(name).String() + ", " + problem.Message
		}
		return nil, problems
	}
	if secrets := plan.EmbeddedSecrets(published.definition, published.Composition); len(secrets) > 0 && !allowInlineSecrets {
		return nil, diag.List{diag.Errorf(diag.InlineSecret, "%s holds the secret values of %s, which would be stored in state and in plan files", artifact.RGDRef(name), diag.Quoted(secrets)).
			Fix("If that is acceptable, set %s = true on the data source.", source.InlineSecretsKey)}
	}
	return published, nil
}

// Published is a composition that was read from a cluster.
type Published struct {
	*plan.Composition
	// Arguments give the same composition wherever they are loaded. They name no file, repository or command.
	Arguments *expr.Value
	// AllowInlineSecrets is the argument of that name.
	AllowInlineSecrets bool

	definition *plan.Definition
}

func decodePublished(document string) (*Published, diag.List) {
	var tree any
	if err := canon.Unmarshal([]byte(document), &tree); err != nil {
		return nil, diag.List{diag.Errorf(diag.PublicationInvalid, "it is not JSON: %s", err)}
	}
	arguments := expr.FromJSON(tree)
	if problems := source.CheckPublished(arguments); problems.HasErrors() {
		return nil, problems
	}
	return loadWithoutFiles(arguments)
}

// loadWithoutFiles gives no warnings, as whoever uses the arguments loads them again.
func loadWithoutFiles(arguments *expr.Value) (*Published, diag.List) {
	definition, problems := source.Composition(arguments)
	captured, found := plan.Capture(definition)
	problems.Add(found...)
	if captured == nil || problems.HasErrors() {
		return nil, problems
	}
	return &Published{captured, arguments, definition.AllowInlineSecrets, definition}, nil
}
