package input

import (
	"bytes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// LiveObjects returns the objects of a flag's file, with their status.
func (f *Files) LiveObjects(flag, path string) ([]*expr.Value, diag.List) {
	name, data, problems := f.Source(flag, path)
	switch {
	case problems.HasErrors():
		return nil, problems
	case len(bytes.TrimSpace(data)) == 0:
		return nil, diag.List{diag.Errorf(diag.InvalidArgument, "the file is empty").At(diag.Place{File: name}).
			Fix("Check its path, or the command that was to write it.")}
	}
	return document.ReadLiveObjects(data, diag.Place{File: name})
}
