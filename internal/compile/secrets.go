package compile

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// markUnreadSecrets finds the sensitive inputs that this instance can do without:
// every reference to one is in an inactive node, in a branch that is not taken or in
// an empty collection. What live data decides counts as read. What an unknown value
// decides does not, as the plan is made again once that is known.
func (b *builder) markUnreadSecrets(inactive expr.Substitution) {
	secrets := b.out.Bindings.Secrets
	if len(secrets) == 0 {
		return
	}
	read, mayBeOff := map[string]bool{}, map[string]bool{}
	for i := range b.nodes {
		node := &b.nodes[i]
		mayBeOff[node.ID] = inactive[node.ID] != nil || b.predict(nil, node.Activation...) == expr.Unknown{} ||
			slices.ContainsFunc(expr.List(node.Inputs()...).Roots(), func(id string) bool { return mayBeOff[id] })
		if mayBeOff[node.ID] {
			continue
		}
		for _, leaf := range node.Desired.Leaves() {
			for _, name := range secretsNamedIn(leaf, secrets) {
				read[name] = read[name] || b.evaluatesSecret(node, leaf, name)
			}
		}
	}
	for i, secret := range secrets {
		secrets[i].Unread = !read[secret.Name]
	}
}

func secretsNamedIn(leaf *expr.Value, secrets []artifact.SecretBinding) []string {
	var names []string
	for _, reference := range leaf.References() {
		for _, secret := range secrets {
			if reference.Root == expr.InputsRoot && reference.Path.Overlaps(expr.Keys(secret.Name)) {
				names = append(names, secret.Name)
			}
		}
	}
	return names
}

// evaluatesSecret reports whether computing a field of an active node may read a sensitive input.
func (b *builder) evaluatesSecret(node *plan.Node, field *expr.Value, name string) bool {
	const standIn = "secret_"
	inputs := map[string]*expr.Value{}
	for _, input := range b.inputs {
		inputs[input.Name] = input.Variable()
	}
	inputs[name] = expr.Ident(standIn).Value()
	needed := field.Substitute(expr.Substitution{expr.InputsRoot: expr.Object(inputs)}).Needs(standIn)
	// KRO computes a field that uses no iterator even for an empty collection.
	if b.Target == policy.Direct || slices.ContainsFunc(field.Roots(), node.IsIterator) {
		for _, iterator := range slices.Backward(node.Iteration) {
			list, _ := iterator.List.Term()
			needed = list.Method("exists", expr.Ident(iterator.Name), needed)
		}
	}
	holds := b.predict(nil, needed.Value())
	return holds != false && holds != expr.Unknown{}
}
