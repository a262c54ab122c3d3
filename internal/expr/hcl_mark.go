package expr

import "slices"

// hclMark is the function that wraps each expression that came from HCL when a composition is published. It
// preserves two rules that plain CEL text cannot show: a reference counts only if it is evaluated, and each omit()
// is an ImplicitOmit. Parse removes the call again.
const hclMark = "hcl_"

// HasHCLRules reports whether an expression in v was written in HCL, even if its spelling is lost.
func (v *Value) HasHCLRules() bool {
	return slices.ContainsFunc(v.Expressions(), func(e *Expression) bool { return e.term.hasHCLRules() })
}

func (t *Term) hasHCLRules() bool {
	return t.HCLRules || t.Implicit || t.Spelling != nil || slices.ContainsFunc(t.Args, (*Term).hasHCLRules)
}

// WithHCLMarked returns v with each expression that came from HCL wrapped in hclMark.
func (v *Value) WithHCLMarked() *Value {
	switch {
	case v.Is(TemplateKind):
		return Template(List(v.Items...).Map((*Value).WithHCLMarked).Items...)
	case v.Is(ExpressionKind) && v.HasHCLRules():
		return Call(hclMark, v.Expression.term).Value()
	default:
		return v
	}
}

// withHCLRules marks every subterm of t, as a later rewrite may keep any one of them and drop the rest.
func (t *Term) withHCLRules() *Term {
	if t.Op == ConstOp {
		return t
	}
	marked := t.MapArgs((*Term).withHCLRules)
	marked.HCLRules, marked.Implicit = true, t.IsCall("omit")
	return marked
}

// withRulesOf copies the HCLRules mark of a term to the result of substituting into it.
func (r rewritten) withRulesOf(original *Term) rewritten {
	if original.HCLRules && r.term != nil && !r.term.HCLRules {
		marked := *r.term
		marked.HCLRules = true
		r.term = &marked
	}
	return r
}
