package artifact

import (
	"fmt"
	"maps"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Bindings are what a plan's expressions read besides live objects.
type Bindings struct {
	// Instance is the variable schema: apiVersion, kind, metadata and the
	// defaulted spec. It lacks what only a stored instance has, such as its uid.
	Instance   *expr.Value            `json:"instance,omitempty"`
	SpecSchema *extv1.JSONSchemaProps `json:"specSchema,omitempty"`
	// Artifacts holds the outputs of the artifact inputs, by input and output.
	Artifacts *expr.Value `json:"artifacts,omitempty"`
	// Secrets names the sensitive inputs. Their values are never in a plan.
	Secrets []SecretBinding `json:"secrets,omitempty"`
}

// SecretBinding is a sensitive input.
type SecretBinding struct {
	Name    string `json:"binding"`
	Version string `json:"version,omitempty"`
	// Unread means that nothing active reads the input, so that it needs no value.
	// It follows from the rest of the plan, and is no part of its digest.
	Unread bool `json:"-"`
}

// WithUnread returns the secrets, and an empty text for each unread input that they
// lack. An expression that names an input is computed only if that has some value.
func (b Bindings) WithUnread(secrets map[string]string) map[string]string {
	filled := map[string]string{}
	for _, binding := range b.Secrets {
		if binding.Unread {
			filled[binding.Name] = ""
		}
	}
	maps.Copy(filled, secrets)
	return filled
}

// Scope returns the variables schema and inputs. The metadata are added to the
// instance's own, and a sensitive input that secrets lacks is expr.Masked.
func (b Bindings) Scope(metadata map[string]any, secrets map[string]string) (expr.Scope, error) {
	inputs, _ := b.Artifacts.JSON().(map[string]any)
	for _, binding := range b.Secrets {
		var value any = expr.Masked{}
		if secret, ok := secrets[binding.Name]; ok {
			value = secret
		}
		inputs = expr.Keys(binding.Name).Set(inputs, value)
	}
	scope := expr.Scope{}
	// Where no input is declared, a node may be called inputs.
	if len(inputs) > 0 {
		scope[expr.InputsRoot] = expr.Variable{Data: inputs}
	}
	instance, ok := b.Instance.JSON().(map[string]any)
	if !ok {
		return scope, nil
	}
	for key, value := range metadata {
		instance = expr.Keys("metadata", key).Set(instance, value)
	}
	schema, err := expr.InstanceSchema(b.SpecSchema, true)
	if err != nil {
		return nil, fmt.Errorf("reading the spec's schema: %w", err)
	}
	scope[expr.InstanceRoot] = expr.Variable{Data: instance, Schema: schema}
	return scope, nil
}

// Only returns just the bindings that the references read.
func (b Bindings) Only(references []expr.Reference) Bindings {
	prune := func(value *expr.Value, root string) *expr.Value {
		tree, _ := value.JSON().(map[string]any)
		return expr.FromJSON(expr.Prune(tree, root, references))
	}
	return Bindings{
		Instance: prune(b.Instance, expr.InstanceRoot), SpecSchema: b.SpecSchema,
		Artifacts: prune(b.Artifacts, expr.InputsRoot), Secrets: b.Secrets,
	}
}

// Predicted returns the scope as it is before the instance exists: what only a
// stored instance has is expr.Symbolic.
func (b Bindings) Predicted(secrets map[string]string) (expr.Scope, error) {
	return b.Scope(expr.StoredMetadata(), secrets)
}
