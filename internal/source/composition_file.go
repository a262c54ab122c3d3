package source

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// CompositionFile returns the arguments that a file stands for, or nil after an
// error. The file is YAML or JSON, and holds an RGD or a composition's arguments,
// unless its name ends in .hcl or it opens with a block of HCL.
func CompositionFile(name string, data []byte) (*expr.Value, diag.List) {
	return compositionArguments(data, placeOfFile(name, diag.Place{}))
}

func compositionArguments(data []byte, file diag.Place) (*expr.Value, diag.List) {
	if strings.EqualFold(path.Ext(file.File), ".hcl") || opensWithBlock(data) {
		return hclArguments(data, file)
	}
	documents, problems := document.Read(data, file)
	if problems.HasErrors() {
		return nil, problems
	}
	if slices.ContainsFunc(documents, holdsObjects) {
		// Composition reads the text again, and gives its warnings then.
		text, _ := document.Text(data, file)
		return expr.Object(map[string]*expr.Value{"source_yaml": expr.String(text).At(file)}).At(file), nil
	}
	if len(documents) == 0 {
		return nil, append(problems, emptyFile(file))
	}
	if len(documents) > 1 || !documents[0].Is(expr.ObjectKind) {
		return nil, append(problems, diag.Errorf(diag.InvalidArgument, "the file does not hold one composition").At(file).
			Fix("Give a %s, or one object with the arguments of typekro_composition.", rgdKind))
	}
	return documents[0], problems
}

// holdsObjects tells Kubernetes objects from the arguments of a composition.
func holdsObjects(v *expr.Value) bool {
	return v.Get("apiVersion") != nil && v.Get("resources") == nil || slices.ContainsFunc(v.Items, holdsObjects)
}

func emptyFile(file diag.Place) diag.Diagnostic {
	return diag.Errorf(diag.InvalidArgument, "the file is empty").At(file).Fix("Check its path, or the command that was to write it.")
}

// hclOpening is comments, and then the first line of a block.
var hclOpening = regexp.MustCompile(`^(?:\s|#.*\n|//.*\n|/\*(?s:.*?)\*/)*(?:composition|locals|status|resource[ \t]+"[^"\n]*")[ \t]*\{`)

// opensWithBlock recognizes HCL by its content, for input without a file name such as standard input.
func opensWithBlock(data []byte) bool {
	text, _ := document.Text(data, diag.Place{}) // The reader that follows reports a bad encoding.
	return hclOpening.MatchString(text)
}

func hclArguments(data []byte, file diag.Place) (*expr.Value, diag.List) {
	text, problems := document.Text(data, file)
	if problems.HasErrors() {
		return nil, problems
	}
	return expr.Object(map[string]*expr.Value{"source_hcl": expr.String(text).At(file)}).At(file), nil
}
