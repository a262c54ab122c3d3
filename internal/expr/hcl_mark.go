package expr

import "slices"

// hclMark is the function that a published composition puts around CEL that was made from HCL.
// Two things differ there that the text cannot show: a reference counts only if it is
// evaluated, and each omit() is an ImplicitOmit. Parse takes the call off again.
const hclMark = "hcl_"

// HasHCLRules reports whether an expression in v was written in HCL, even if its spelling is lost.
func (v *Value) HasHCLRules() bool {
	return slices.ContainsFunc(v.Expressions(), func(e *Expression) bool { return e.term.hasHCLRules() })
}

func (t *Term) hasHCLRules() bool {
	return t.HCLRules || t.Implicit || t.Spelling != nil || slices.ContainsFunc(t.Args, (*Term).hasHCLRules)
}

// WithHCLMarked returns an expression or a template whose text keeps the rules of HCL, where those apply.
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

// withHCLRules marks every part of t, as any of them may be all that a later rewrite keeps.
func (t *Term) withHCLRules() *Term {
	if t.Op == ConstOp {
		return t
	}
	marked := *t
	marked.HCLRules, marked.Implicit, marked.Args = true, t.IsCall("omit"), slices.Clone(t.Args)
	for i, arg := range t.Args {
		marked.Args[i] = arg.withHCLRules()
	}
	return &marked
}

// withRulesOf keeps the mark of a term on what a substitution has made of it, as is done for a spelling.
func (r rewritten) withRulesOf(original *Term) rewritten {
	if original.HCLRules && r.term != nil && !r.term.HCLRules {
		marked := *r.term
		marked.HCLRules = true
		r.term = &marked
	}
	return r
}
