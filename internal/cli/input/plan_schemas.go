package input

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// collectSchemas finds the CRDs in a composition's arguments, as objects or as YAML.
// A preview holds only the digest of a large schema.
func collectSchemas(arguments json.RawMessage, schemas preview.Schemas) {
	const keyword = "openAPIV3Schema"
	var tree map[string]any
	if !bytes.Contains(arguments, []byte(keyword)) || canon.Unmarshal(arguments, &tree) != nil {
		return
	}
	delete(tree, "objects")
	schemas.Collect(tree)
	for _, leaf := range expr.FromJSON(tree).Leaves() {
		if text, _ := leaf.Text(); strings.Contains(text, keyword) {
			documents, _ := document.Read([]byte(text), diag.Place{}) // a text that is not YAML has no CRD
			schemas.Collect(expr.List(documents...).JSON())
		}
	}
}

func restoreSchemas(set changes.Set, schemas preview.Schemas) {
	for i, change := range set {
		if kinds.IsCRD(change.Ref.GroupKind()) && len(change.Fields) > 0 {
			set[i].Before, set[i].After = schemas.Restore(change.Before, change.After)
			set[i].Fields = changes.Diff(set[i].Before, set[i].After)
		}
	}
}
