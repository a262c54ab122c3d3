package compile

import (
	"cmp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// addPinnedSecrets adds the Secret that holds the sensitive inputs. It reports whether there are any.
func (b *instanceBuilder) addPinnedSecrets() bool {
	var data *expr.Value
	for _, input := range b.inputs {
		if input.Kind == plan.SensitiveInput {
			data = data.With(input.Name, input.Variable())
		}
	}
	if data == nil {
		return false
	}
	name := expr.Template(expr.String(artifact.NamePrefix(b.identity.Kind)), b.plan.Instance.Name, expr.String(artifact.SecretsSuffix))
	if name.HasUnknown() {
		name = expr.UnknownValue()
	}
	namespace := cmp.Or(b.plan.Instance.Namespace, expr.String(artifact.SystemNamespace))
	outline := policy.Identity{APIVersion: "v1", Kind: "Secret", Name: name, Namespace: namespace}.Outline()
	intent := intentOf(outline.With("type", expr.String("Opaque")).With("stringData", data), policy.Namespaced)
	intent.Readiness.Strategy, intent.SensitivePaths = readiness.Exists, kinds.SecretData
	// This Secret is always written in the default way, whatever apply policy the instance has.
	b.add(artifact.Resource{ID: artifact.SecretsID, Role: artifact.RolePinnedSecrets, Operation: artifact.Pin, Intent: intent, Apply: new(policy.Apply{}.Effective())})
	return true
}

// followPinnedSecrets puts a node after the pinned Secret, if it reads a sensitive input.
func (b *instanceBuilder) followPinnedSecrets(node plan.Node) {
	if len(secretsNamedBy(node.References(), b.out.Bindings.Secrets)) > 0 {
		b.join(policy.ExistenceEdge, artifact.SecretsID, node.ID)
	}
}

// markUnreadSecrets finds the sensitive inputs that this instance can do without:
// every reference to one is in an inactive node, in a branch that is not taken or in
// an empty collection. What live data decides counts as read. What an unknown value
// decides does not, as the plan is made again once that is known.
func (p predictor) markUnreadSecrets(secrets []artifact.SecretBinding, inputs []plan.Input, inactive expr.Substitution) {
	if len(secrets) == 0 {
		return
	}
	read, mayBeOff := map[string]bool{}, map[string]bool{}
	for i := range p.graph.Nodes {
		node := &p.graph.Nodes[i]
		mayBeOff[node.ID] = inactive[node.ID] != nil || p.predict(nil, node.Activation...) == expr.Unknown{} ||
			slices.ContainsFunc(expr.List(node.Inputs()...).Roots(), func(id string) bool { return mayBeOff[id] })
		if mayBeOff[node.ID] {
			continue
		}
		for _, leaf := range node.Desired.Leaves() {
			for _, name := range secretsNamedBy(leaf.References(), secrets) {
				read[name] = read[name] || p.evaluatesSecret(node, leaf, inputs, name)
			}
		}
	}
	for i, secret := range secrets {
		secrets[i].Unread = !read[secret.Name]
	}
}

func secretsNamedBy(references []expr.Reference, secrets []artifact.SecretBinding) []string {
	var names []string
	for _, reference := range references {
		for _, secret := range secrets {
			if reference.Root == expr.InputsRoot && reference.Path.Overlaps(expr.Keys(secret.Name)) {
				names = append(names, secret.Name)
			}
		}
	}
	return names
}

// evaluatesSecret reports whether computing a field of an active node may read a sensitive input.
func (p predictor) evaluatesSecret(node *plan.Node, field *expr.Value, inputs []plan.Input, name string) bool {
	const standIn = "secret_"
	variables := map[string]*expr.Value{}
	for _, input := range inputs {
		variables[input.Name] = input.Variable()
	}
	variables[name] = expr.Ident(standIn).Value()
	needed := field.Substitute(expr.Substitution{expr.InputsRoot: expr.Object(variables)}).Needs(standIn)
	// KRO computes a field that uses no iterator even for an empty collection.
	if p.target == policy.Direct || slices.ContainsFunc(field.Roots(), node.IsIterator) {
		for _, iterator := range slices.Backward(node.Iteration) {
			list, _ := iterator.List.Term()
			needed = list.Method("exists", expr.Ident(iterator.Name), needed)
		}
	}
	holds := p.predict(nil, needed.Value())
	return holds != false && holds != expr.Unknown{}
}
