package plan

import (
	"fmt"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// traceSecrets sets the SensitivePaths of the nodes, which are in order, and refuses a secret where it would be disclosed.
func traceSecrets(nodes []Node, status *expr.Value, inputs []Input, members entryNodes, allowInline bool) diag.List {
	var problems diag.List
	trace := newSecretTrace(inputs, allowInline)
	for i := range nodes {
		node := &nodes[i]
		node.SensitivePaths = trace.follow(node, node.Lifecycle.Creation != policy.Create)
		if !trace.allowsInlineSecrets(node) {
			problems.Add(checkInlineSecret(node.ID, node.Intent, members.isEntry(node.ID))...)
		}
	}
	for path, field := range statusFields(status) {
		trace.checkStatus(path, field)
	}
	return append(problems, trace.problems...)
}

// checkExistingSecrets traces secrets again if an instance's apply policy accepts a Secret that
// exists already. Such a Secret may hold its data in kubectl's annotation too.
func (c *Composition) checkExistingSecrets(in Instance) diag.List {
	acceptsExisting := func(node Node) bool {
		return kinds.IsSecret(node.Identity.GroupKind()) && in.ApplyFor(node.ID).ExistingResource != policy.ExistingFail
	}
	if c.Target != policy.Direct || !slices.ContainsFunc(c.Nodes, acceptsExisting) {
		return nil
	}
	// Conditions on external Secrets were judged, and warned of, with the composition.
	trace := newSecretTrace(c.Inputs, true)
	for _, node := range c.Nodes {
		trace.follow(&node, node.Lifecycle.Creation != policy.Create || acceptsExisting(node))
	}
	for _, projection := range c.Status.Projections {
		trace.checkStatus(projection.Path, projection.Value)
	}
	return slices.DeleteFunc(trace.problems, func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
}

// secretTrace follows secrets through nodes, which it must be given in order.
type secretTrace struct {
	tainted taints
	// external marks the nodes that are only read.
	external map[string]bool
	// allowInline is the composition's allow_inline_secrets.
	allowInline bool
	problems    diag.List
}

func newSecretTrace(inputs []Input, allowInline bool) *secretTrace {
	var sensitive []taint
	for _, input := range inputs {
		if input.Kind == SensitiveInput {
			source := fmt.Sprintf("the sensitive input %q", input.Name)
			sensitive = append(sensitive, taint{expr.Keys(input.Name), &link{step: source}})
		}
	}
	return &secretTrace{tainted: taints{expr.InputsRoot: indexed(sensitive, false)}, external: map[string]bool{}, allowInline: allowInline}
}

func (t *secretTrace) allowsInlineSecrets(node *Node) bool {
	return t.allowInline || node.allowsInlineSecrets
}

// follow returns the paths of a node's sensitive fields. mayExist says that another tool may have created its object.
func (t *secretTrace) follow(node *Node, mayExist bool) []expr.Path {
	var paths []expr.Path
	t.external[node.ID] = node.Kind == ExternalNode
	fields := taintedFields(node, t.tainted, mayExist)
	for _, field := range fields {
		paths = append(paths, field.path)
	}
	t.tainted[node.ID] = indexed(fields, node.IsCollection())
	t.refuseDisclosures(node, fields)
	return paths
}

func (t *secretTrace) checkStatus(path expr.Path, field *expr.Value) {
	t.refuseTaint(t.tainted, "", expr.Keys("status").Join(path...).String(), field, "status, which is stored in state")
}

func taintedFields(node *Node, tainted taints, mayExist bool) []taint {
	var fields []taint
	for path, leaf := range node.Desired.Leaves() {
		if chain := tainted.chain(leaf); chain != nil {
			fields = append(fields, taint{widenedPath(node.Desired, path), &link{expr.Reference{Root: node.ID, Path: path}.String(), chain}})
		}
	}
	if !kinds.IsSecret(node.Identity.GroupKind()) {
		return fields
	}
	data := &link{step: fmt.Sprintf("the data of the Secret %q", node.ID)}
	for _, path := range kinds.SecretData {
		fields = append(fields, taint{path, data})
	}
	if mayExist {
		fields = append(fields, taint{kinds.LastApplied, &link{"the copy that kubectl apply may have left in its annotations", data}})
	}
	return fields
}

func (t *secretTrace) refuseDisclosures(node *Node, own []taint) {
	for _, key := range []string{"name", "namespace", "selector"} {
		t.refuseTaint(t.tainted, node.ID, "metadata."+key, node.Desired.Get("metadata", key), "an identity (a name or a namespace), which plans and inventories show")
	}
	for _, condition := range node.Activation {
		t.checkCondition(node, "include_when", condition, t.tainted)
	}
	for _, iterator := range node.Iteration {
		t.refuseTaint(t.tainted, node.ID, "for_each", iterator.List, "an iteration, which names objects")
	}
	single := indexed(own, false)
	itself := taints{node.ID: single, expr.EachRoot: single}
	for _, condition := range node.Readiness.ReadyWhen {
		t.checkCondition(node, "ready_when", condition, itself)
	}
	for _, condition := range node.Readiness.FailedWhen {
		t.checkCondition(node, "failed_when", condition, itself)
	}
}

func (t *secretTrace) refuseTaint(tainted taints, node, path string, value *expr.Value, where string) {
	if chain := tainted.chain(value); chain != nil {
		t.problems.Add(diag.Errorf(diag.SensitiveValue, "a secret would reach %s: %s -> %s", where, chain, path).On(node, path).
			At(value.Place).Fix("Read only fields that hold no secret, such as the Secret's name. To test that a key is set, use %s.", presenceTest(value)))
	}
}

// checkCondition refuses a condition that reads a secret, as its outcome is visible. An external
// Secret's data may be just a feature flag, so with allow_inline_secrets that is only a warning.
func (t *secretTrace) checkCondition(node *Node, option string, condition *expr.Value, tainted taints) {
	const where = "a condition, whose outcome is visible"
	own := taints{}
	for _, root := range condition.Roots() {
		if !t.external[root] && (root != expr.EachRoot || node.Kind != ExternalNode) {
			own[root] = tainted[root]
		}
	}
	chain := tainted.chain(condition)
	switch {
	case chain == nil:
	case own.chain(condition) != nil:
		t.refuseTaint(own, node.ID, option, condition, where)
	case t.allowsInlineSecrets(node):
		t.problems.Add(diag.Warningf(diag.SensitiveValue, "the outcome of this condition tells something of a Secret's data: %s -> %s", chain, option).
			On(node.ID, option).At(condition.Place).Fix("Keep a switch in a ConfigMap, or test with %s that the key is set.", presenceTest(condition)))
	default:
		t.problems.Add(diag.Errorf(diag.SensitiveValue, "a secret would reach %s: %s -> %s", where, chain, option).On(node.ID, option).
			At(condition.Place).Fix("To test that a key is set, use %s. If the outcome is no secret, %s", presenceTest(condition), allowInlineSecrets))
	}
}

func presenceTest(v *expr.Value) string { return v.Advice("has()", "can()") }
