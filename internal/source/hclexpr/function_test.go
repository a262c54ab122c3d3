package hclexpr

import (
	"slices"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/expr/tffunc"
)

func TestEachFunctionHasOneLowering(t *testing.T) {
	for name := range tffunc.Functions {
		_, expressible := inCEL[name]
		if _, other := notInCEL[name]; expressible == other {
			t.Errorf("%s is in both tables or in neither", name)
		}
	}
	if len(inCEL)+len(notInCEL) != len(tffunc.Functions) {
		t.Error("a function with a lowering cannot be computed on constants")
	}
}

func TestOnlyWhatCELCannotExpressIsLeftToTerraform(t *testing.T) {
	for source, want := range map[string][]string{
		`[urlencode(s.text), element(s.names, s.n), anytrue([s.on]), alltrue([s.on]), toset(s.names), slice(s.names, 0, 1)]`: nil,
		`[zipmap(s.names, s.ports), coalescelist(s.names, s.tags), one(s.names), sum(s.sizes), index(s.names, s.word)]`:      nil,
		`[setunion(s.names, s.tags), setproduct(s.names, s.tags), formatlist("%s!", s.names), transpose({ a = s.names })]`:   nil,
		`[regex("a+", s.text), can(regex("(a)", s.text)), title(schema.metadata.name), yamlencode({ a = 1 }), sha1("a")]`:    nil,
		`[yamlencode(s.names), title(s.text), regex("(a)", s.text), format("%.1f", s.ratio)]`:                                {"format", "regex", "title", "yamlencode"},
	} {
		if got := mustLower(t, source).TerraformFunctions(); !slices.Equal(got, want) {
			t.Errorf("%s leaves %v to Terraform, want %v", source, got, want)
		}
	}
}
