package engine

import (
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// A composition is published as a ConfigMap with these keys.
const (
	versionKey     = "version"
	compositionKey = "composition.json"
)

// publicationVersion is the format version of that ConfigMap.
const publicationVersion = 1

// maxPublicationSize leaves room, within the 1 MiB of a ConfigMap, for its metadata.
const maxPublicationSize = 1_000_000

// publicationRef names the ConfigMap of a published composition. An empty namespace is the default.
func publicationRef(name, inventoryNamespace string) artifact.Ref {
	return artifact.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: InventoryNamespaceOrDefault(inventoryNamespace), Name: "typekro.published." + name}
}

// compileDefinition compiles a composition's shared objects, including, if publish is set, the ConfigMap that publishes it.
func compileDefinition(c *Composition, inventoryNamespace *expr.Value) (*artifact.Plan, diag.List) {
	if c.toPublish == nil {
		return compile.Definition(c.Composition)
	}
	document, refusals := c.publishedDocument()
	for i, refusal := range refusals {
		refusals[i].Place = refusal.Place.Or(c.Places["publish"])
	}
	if refusals.HasErrors() {
		return nil, refusals
	}
	namespace, _ := inventoryNamespace.Text()
	ref := publicationRef(c.Identity.Name, namespace)
	configMap := expr.FromJSON(map[string]any{
		"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name, "namespace": ref.Namespace},
		"data": map[string]any{versionKey: strconv.Itoa(publicationVersion), compositionKey: document.JSON()},
	})
	if inventoryNamespace.IsUnknown() {
		configMap = configMap.WithPath(inventoryNamespace, "metadata", "namespace")
	}
	return compile.PublishedDefinition(c.Composition, configMap)
}

// publishedDocument returns the text to publish, which is unknown while any part of the composition is.
func (c *Composition) publishedDocument() (*expr.Value, diag.List) {
	arguments, problems := source.Publish(c.toPublish)
	if secrets := plan.EmbeddedSecrets(c.toPublish, c.Composition); len(secrets) > 0 {
		problems.Add(diag.Errorf(diag.NotPublishable, "whoever reads the published composition would see the secret values of %s", diag.Quoted(secrets)).
			Fix("Take each from a sensitive input, with no default and no placeholder, or move what is no secret to a ConfigMap. Or set publish = false."))
	}
	document := source.JSONText(arguments)
	text, known := document.Text()
	switch {
	case problems.HasErrors() || !known:
	case len(text) > maxPublicationSize:
		problems.Add(diag.Errorf(diag.LimitExceeded, "the published composition would have %d bytes, and the limit is %d", len(text), maxPublicationSize).
			Fix("Move large objects, such as CRDs, to a composition that is not published."))
	case !norm.NFC.IsNormalString(text):
		problems.Add(diag.Errorf(diag.NotPublishable, "a file of the composition has text that is not in Unicode's form NFC, and Terraform would change it for the reader").
			Fix("Normalize the file to NFC, or put the text in a ConfigMap's binaryData."))
	case !c.roundTrips(text):
		problems.Add(diag.Errorf(diag.NotPublishable, "the composition would not mean the same when it is read back from the cluster").
			Fix("This is a fault of the provider: please report it. Until then, share the composition as a module."))
	}
	return document, problems
}

// roundTrips reads a document as the data source would, and reports whether that gives this composition.
func (c *Composition) roundTrips(document string) bool {
	read, _ := decodePublished(document)
	if read == nil || read.Digest != c.Digest || read.Identity != c.Identity {
		return false
	}
	want, _ := compile.Definition(c.Composition)
	got, _ := compile.Definition(read.Composition)
	// If this one does not compile, its own errors say more.
	return want == nil || got != nil && got.Digests == want.Digests
}
