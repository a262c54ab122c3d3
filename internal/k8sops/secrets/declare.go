package secrets

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

// Declare describes one of a resource's objects for writing or comparing, and tells the reporter of its secrets.
func Declare(resource *artifact.Resource, object cluster.Object, reporter *report.Reporter) fields.Declared {
	var sensitive []expr.Path
	for _, path := range resource.SensitivePaths {
		sensitive = append(sensitive, stablePrefix(path, resource.Desired, object))
	}
	declared := fields.Declare(object, sensitive, resource.IgnoreFields)
	reporter.Secrets.Derived(declared.Secrets())
	return declared
}

// stablePrefix cuts a path of the template at a list from which omit() took an
// item, as the index then points at another.
func stablePrefix(path expr.Path, template *expr.Value, object cluster.Object) expr.Path {
	for i, step := range path {
		switch {
		case step.Kind == expr.KeyStep:
			template = template.Get(step.Key)
		case step.Kind != expr.IndexStep || !template.Is(expr.ListKind) || step.Index >= len(template.Items):
			return path
		default:
			rendered, _ := path[:i].Get(object)
			if items, _ := rendered.([]any); len(items) != len(template.Items) {
				return path[:i]
			}
			template = template.Items[step.Index]
		}
	}
	return path
}
