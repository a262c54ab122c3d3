// Package hclfile reads a composition that is written in HCL, as the tree of
// arguments that it stands for.
package hclfile

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/hclexpr"
)

// blockHeaders shows how each kind of block opens.
var blockHeaders = map[string]string{"composition": "composition {", "locals": "locals {", "resource": `resource "ID" {`, "status": "status {"}

type reader struct {
	source   hclexpr.Source
	lowerer  *hclexpr.Lowerer
	problems diag.List
}

// Read returns the arguments of the text, whose expressions are lowered with the
// types of scope and whose strings are plain text. A part with an error is
// unknown. The result is nil if the text does not parse.
func Read(text string, origin diag.Place, scope hclexpr.Scope) (*expr.Value, diag.List) {
	r := reader{source: hclexpr.NewSource(text, origin)}
	body, problems := parse(text, r.source, origin)
	if body == nil {
		return nil, problems
	}
	blocks := r.blocks(body)
	scope.Locals = map[string]hclsyntax.Expression{}
	for _, attribute := range r.attributes(blocks["locals"]...) {
		scope.Locals[attribute.Name] = attribute.Expr
	}
	scope.ForEach = map[string]hclsyntax.Expression{}
	for _, block := range blocks["resource"] {
		if isKeyed(block) {
			scope.ForEach[block.Labels[0]] = block.Body.Attributes["for_each"].Expr
		}
	}
	r.lowerer = hclexpr.New(r.source, scope)
	r.lowerer.CheckLocals()
	arguments := r.object(blocks["composition"], r.argument).
		With("resources", r.entries(blocks["resource"])).
		With("status", r.object(blocks["status"], r.statusField))

	problems = slices.Concat(r.problems, r.lowerer.Problems()).Distinct()
	slices.SortStableFunc(problems, func(a, b diag.Diagnostic) int {
		return cmp.Or(cmp.Compare(a.Place.Line, b.Place.Line), cmp.Compare(a.Place.Column, b.Place.Column))
	})
	return arguments.At(arguments.Place.Or(origin)), problems
}

func (r *reader) report(at hcl.Range, problem diag.Diagnostic) {
	r.problems.Add(problem.At(r.source.Place(at)))
}

// blocks returns the well-formed blocks of the file, by their type.
func (r *reader) blocks(body *hclsyntax.Body) map[string][]*hclsyntax.Block {
	for _, attribute := range body.Attributes {
		r.report(attribute.NameRange, diag.Errorf(diag.HCLSyntax, "%s stands outside any block", attribute.Name).Fix("Put it in the composition block, or in locals."))
	}
	blocks := map[string][]*hclsyntax.Block{}
	for _, block := range body.Blocks {
		labels := 0
		if block.Type == "resource" {
			labels = 1
		}
		switch header, known := blockHeaders[block.Type]; {
		case !known:
			r.report(block.TypeRange, diag.Errorf(diag.HCLSyntax, "a composition has no %s block", block.Type).Suggest(block.Type, slices.Collect(maps.Keys(blockHeaders))))
		case len(block.Labels) != labels:
			r.report(block.TypeRange, diag.Errorf(diag.HCLSyntax, "the %s block has the wrong number of labels", block.Type).Fix("Open it with: %s", header))
		default:
			blocks[block.Type] = append(blocks[block.Type], block)
		}
	}
	return blocks
}

// attributes returns the attributes of the blocks in source order, and reports any that is set twice.
func (r *reader) attributes(blocks ...*hclsyntax.Block) []*hclsyntax.Attribute {
	byName := map[string]*hclsyntax.Attribute{}
	for _, block := range blocks {
		for _, inner := range block.Body.Blocks {
			r.report(inner.TypeRange, diag.Errorf(diag.HCLSyntax, "%s is an argument, not a block", inner.Type).Fix("Write it as %s = { ... }.", inner.Type))
		}
		for name, attribute := range block.Body.Attributes {
			if first := byName[name]; first != nil {
				r.report(attribute.NameRange, diag.Errorf(diag.HCLSyntax, "%s is already set, at line %d", name, first.NameRange.Start.Line))
				continue
			}
			byName[name] = attribute
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *hclsyntax.Attribute) int { return cmp.Compare(a.SrcRange.Start.Byte, b.SrcRange.Start.Byte) })
}

// object returns the attributes of the blocks as an object, or nil if there is no block.
func (r *reader) object(blocks []*hclsyntax.Block, lower func(*hclsyntax.Attribute) *expr.Value) *expr.Value {
	if len(blocks) == 0 {
		return nil
	}
	fields := map[string]*expr.Value{}
	for _, attribute := range r.attributes(blocks...) {
		fields[attribute.Name] = lower(attribute)
	}
	return expr.Object(fields).At(r.source.Place(blocks[0].TypeRange))
}

func (r *reader) argument(attribute *hclsyntax.Attribute) *expr.Value {
	switch attribute.Name {
	case "resources", "status":
		r.report(attribute.NameRange, diag.Errorf(diag.HCLSyntax, "%s does not belong in the composition block", attribute.Name).
			Fix(`Write a resource "ID" block for each entry, and a status block, beside it.`))
		return nil
	case "aspects":
		r.lowerer.DeclareEach("") // for the conditions in options, which may be about any resource
		defer r.lowerer.ForgetIterators()
		return r.lowerer.Value(attribute.Expr, hclexpr.Site{Nulls: hclexpr.Omit, LiteralNull: true})
	default:
		return r.constant(attribute)
	}
}

func (r *reader) statusField(attribute *hclsyntax.Attribute) *expr.Value {
	return r.lowerer.Value(attribute.Expr, hclexpr.Site{Nulls: hclexpr.Keep})
}

// constant lowers an attribute that must be the same for every instance.
func (r *reader) constant(attribute *hclsyntax.Attribute) *expr.Value {
	return r.lowerer.Value(attribute.Expr, hclexpr.Site{Nulls: hclexpr.Keep, LiteralNull: true}).Map(func(leaf *expr.Value) *expr.Value {
		if !leaf.IsComputed() {
			return leaf
		}
		r.problems.Add(diag.Errorf(diag.InvalidArgument, "%s must be a constant, and this reads %s", attribute.Name, diag.Quoted(leaf.Roots())).At(leaf.Place).
			Fix("Use literals, and locals and functions of them. An entry is named by its id in quotes."))
		return expr.UnknownValue().At(leaf.Place)
	})
}

func (r *reader) entries(blocks []*hclsyntax.Block) *expr.Value {
	if len(blocks) == 0 {
		return nil
	}
	entries := map[string]*expr.Value{}
	for _, block := range blocks {
		switch id := block.Labels[0]; {
		case entries[id] != nil:
			r.report(block.LabelRanges[0], diag.Errorf(diag.InvalidID, "the id %q is already used, at line %d", id, entries[id].Place.Line))
		case id == hclexpr.LocalRoot:
			r.report(block.LabelRanges[0], diag.Errorf(diag.InvalidID, "the id %q is reserved for locals", id).Fix("Choose another."))
		default:
			entries[id] = r.entry(id, block)
		}
	}
	return expr.Object(entries).At(r.source.Place(blocks[0].TypeRange))
}

func (r *reader) entry(id string, block *hclsyntax.Block) *expr.Value {
	forEach := block.Body.Attributes["for_each"]
	iterate, keyed := r.lowerer.Iterators, isKeyed(block)
	if keyed {
		iterate = r.lowerer.ForEach
	}
	var conditions *expr.Value
	if includeWhen := block.Body.Attributes["include_when"]; includeWhen != nil {
		conditions = r.lowerer.Conditions(includeWhen.Expr)
	}
	defer r.lowerer.Assume(conditions)()
	return r.object([]*hclsyntax.Block{block}, func(attribute *hclsyntax.Attribute) *expr.Value {
		defer r.lowerer.ForgetIterators()
		switch attribute.Name {
		case "for_each":
			return iterate(attribute.Expr)
		case "template":
			if forEach != nil {
				iterate(forEach.Expr)
			}
			return r.lowerer.Value(attribute.Expr, hclexpr.Site{Nulls: hclexpr.Omit, Object: id})
		case "external_ref":
			return r.lowerer.Value(attribute.Expr, hclexpr.Site{Nulls: hclexpr.Forbid})
		case "spec":
			return r.lowerer.Value(attribute.Expr, hclexpr.Site{Nulls: hclexpr.PassOn})
		case "chart":
			return r.lowerer.Value(attribute.Expr, hclexpr.Site{Nulls: hclexpr.Omit, LiteralNull: true})
		case "ready_when", "failed_when":
			if keyed && r.refuseEachKey(attribute) {
				return nil
			}
			r.lowerer.DeclareEach(id)
			return r.lowerer.Conditions(attribute.Expr)
		case "include_when":
			return conditions
		case "composition", "manifests", "files", "kustomization", "hook", "singleton", "lifecycle", "slot", "resource_scope", "readiness",
			"ignore_fields", "after", "after_ready", "delete_after", "owned_by", "rerun":
			return r.constant(attribute)
		default:
			// Package source reports the unknown key.
			return expr.UnknownValue().At(r.source.Place(attribute.NameRange))
		}
	})
}
