package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/function"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// literalFunction is the function that protects text from being read as expressions.
type literalFunction struct{}

func (literalFunction) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "literal"
}

func (literalFunction) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary:             "Keep text as it is in a template",
		MarkdownDescription: "Returns text in which `${` means nothing, such as a shell script for a ConfigMap. The object gets the same bytes on either target.",
		Parameters:          []function.Parameter{function.StringParameter{Name: "text", MarkdownDescription: "Any text."}},
		Return:              function.StringReturn{},
	}
}

func (literalFunction) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var text string
	resp.Error = req.Arguments.Get(ctx, &text)
	if resp.Error == nil {
		resp.Error = resp.Result.Set(ctx, expr.Escape(text))
	}
}
