package cli

import (
	"context"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/view"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

func newHealthCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "health -f FILE", Short: "Judge objects as an apply would: ready, progressing or failed",
		Long: "Judge objects as an apply would: ready, progressing or failed. The exit code is 0 whatever the verdicts are.",
		Example: `  # See what an apply would wait for
  kubectl get certificates -o yaml | typekro health -f -

  # Get each object's health and reason as JSON
  typekro health -f objects.yaml -o json`,
	}
	files := cmd.Flags().StringArrayP("filename", "f", nil, "A `FILE` of objects with their status, as YAML or JSON. Use - for standard input. May be repeated")
	complete(cmd, "filename", completeFiles("yaml", "yml", "json"))
	cmd.Run = a.action(func(context.Context, []string) diag.List {
		objects, problems := a.files.LiveObjects(*files)
		if !problems.HasErrors() {
			items := healthOf(objects)
			a.printer.result(view.Health(items), jsonFields{"items": items})
		}
		return problems
	})
	return cmd
}

// healthOf checks each object by the readiness rules of its kind.
func healthOf(objects []*expr.Value) []view.ObjectHealth {
	items := make([]view.ObjectHealth, len(objects))
	for i, value := range objects {
		object, _ := value.JSON().(map[string]any)
		restoreGeneration(object)
		result := readiness.CheckByKind(object)
		items[i] = view.ObjectHealth{Ref: artifact.RefOf(object), Health: result.State, Reason: result.Reason}
	}
	return items
}

// restoreGeneration makes the status count as current if metadata.generation, which a server always sets, has been removed.
func restoreGeneration(object map[string]any) {
	observed, reported, _ := unstructured.NestedInt64(object, "status", "observedGeneration")
	if meta := (&unstructured.Unstructured{Object: object}); reported && meta.GetGeneration() == 0 {
		meta.SetGeneration(max(observed, 1))
	}
}
