package secrets

import (
	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

// Declare describes one of a resource's objects for writing or comparing, and tells the reporter of its secrets.
func Declare(resource *artifact.Resource, object cluster.Object, reporter *report.Reporter) fields.Declared {
	declared := fields.Declare(object, resource.SensitivePaths, resource.IgnoreFields)
	reporter.Secrets.Derived(declared.Secrets())
	return declared
}
