package input

import (
	"bytes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// LiveObjects returns the objects of the files that -f names, with their status.
func (f *Files) LiveObjects(paths []string) ([]*expr.Value, diag.List) {
	if len(paths) == 0 {
		return nil, diag.List{diag.Errorf(diag.Usage, "no objects are given").Fix("Give a file with -f, or -f - for standard input.")}
	}
	var objects []*expr.Value
	var problems diag.List
	for _, path := range paths {
		read, found := f.liveObjectsOf(path)
		objects, problems = append(objects, read...), append(problems, found...)
	}
	return objects, problems
}

func (f *Files) liveObjectsOf(path string) ([]*expr.Value, diag.List) {
	name, data, problems := f.Source("-f", path)
	switch {
	case problems.HasErrors():
		return nil, problems
	case len(bytes.TrimSpace(data)) == 0:
		return nil, diag.List{diag.Errorf(diag.InvalidArgument, "the file is empty").At(diag.Place{File: name}).
			Fix("Check its path, or the command that was to write it.")}
	}
	return document.ReadLiveObjects(data, diag.Place{File: name})
}
