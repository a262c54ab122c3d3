package engine

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/compile/render"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// The documents need no cluster and no revision. Each is empty if there are
// errors, or while something that it covers is unknown.

// Inspect returns a composition's inspection, as canonical JSON.
func Inspect(c *Composition) (string, diag.List) {
	if c == nil {
		return "", nil
	}
	inspection, known := c.Inspect()
	if !known {
		return "", nil
	}
	return document(inspection, nil)
}

// Graph returns a Mermaid diagram of a composition's nodes and edges.
func Graph(c *Composition) string {
	if c == nil || c.Digest == "" {
		return ""
	}
	return render.Mermaid(c.Composition)
}

// Plan returns an instance's desired-state plan, as canonical JSON.
func Plan(c *Composition, arguments *expr.Value) (string, diag.List) {
	instance, problems := source.Instance(arguments)
	if c == nil || problems.HasErrors() {
		return "", problems
	}
	planned, found := c.Plan(instance)
	problems.Add(found...)
	if planned == nil || !planned.Known() {
		return "", problems
	}
	// A plan needs neither artifact outputs nor a target that can run it, so only the preview's problems count.
	instance.Artifacts = expr.UnknownValue()
	compiled, _ := compile.Instance(c.Composition, instance)
	return document(planned, append(problems, previewProblems(compiled)...))
}

// previewProblems reports what would fail any deployment of a plan, such as an expression that cannot be evaluated.
func previewProblems(compiled *artifact.Plan) diag.List {
	if compiled == nil {
		return nil
	}
	_, problems := preview.Of(compiled)
	return problems
}

// Compile returns an instance's artifact plan, as canonical JSON.
func Compile(c *Composition, arguments *expr.Value) (string, diag.List) {
	compiled, problems := compileInstance(c, arguments)
	if !isKnown(compiled) {
		return "", problems
	}
	return document(compiled, append(problems, previewProblems(compiled)...))
}

// Render returns YAML, and whether that is known: known YAML may be empty.
// The instance's arguments may be null or empty for render.DefinitionSide.
func Render(c *Composition, arguments *expr.Value, options render.Options) (string, bool, diag.List) {
	var instance *artifact.Plan
	var problems diag.List
	if options.Side == render.DefinitionSide && arguments.Equal(expr.Object(nil)) {
		arguments = nil
	}
	if !arguments.IsNull() {
		instance, problems = compileInstance(c, arguments)
		if !isKnown(instance) {
			return "", false, problems
		}
	}
	if c == nil {
		return "", false, problems
	}
	definition, found := compileDefinition(c, expr.String(""))
	problems.Add(found...)
	if !isKnown(definition) || problems.HasErrors() {
		return "", false, problems
	}
	text, found := render.YAML(definition, instance, options)
	return text, !found.HasErrors(), append(problems, found...)
}

func isKnown(compiled *artifact.Plan) bool { return compiled != nil && compiled.Known() }

func document(content any, problems diag.List) (string, diag.List) {
	if problems.HasErrors() {
		return "", problems
	}
	text, err := canon.Marshal(content)
	return string(text), append(problems, diag.From(err, diag.InvalidDocument)...)
}
