package provider

import (
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// healthAttribute is only in the instance's schema. The other resources drop it.
const healthAttribute = "health"

func healthAttributes(health readiness.State) tfvalue.Attributes {
	return tfvalue.Attributes{healthAttribute: tfvalue.TextOrNull(string(health))}
}

// maxUnhealthy is how many objects a warning names.
const maxUnhealthy = 5

// healthWarning reports an instance whose objects have failed or are not ready. It leaves out
// what the plan shows anyway: objects that are missing, and an apply that did not finish.
func healthWarning(live k8sops.State) diag.List {
	var lines []string
	for _, object := range live.Objects {
		if object.Health == live.Health && !object.Missing {
			lines = append(lines, fmt.Sprintf("%s: %s", object.Ref, object.Reason))
		}
	}
	if len(lines) > maxUnhealthy {
		lines = append(lines[:maxUnhealthy], fmt.Sprintf("and %d more", len(lines)-maxUnhealthy))
	}
	remedy := strings.Join(lines, "\n") + "\n\nHealth alone changes nothing in the plan. If these objects are fine as they are, set readiness = \"exists\" on their entries."
	switch {
	case live.Health == readiness.Failed:
		return diag.List{diag.Warningf(diag.InstanceFailed, "%s has failed", live.Owner).Fix("%s", remedy)}
	// An older inventory does not say which entries have opted out of waiting.
	case live.Health == readiness.Pending && len(lines) > 0 && live.Phase != artifact.PhaseIncomplete && live.KnowsReadiness:
		return diag.List{diag.Warningf(diag.InstanceNotReady, "%s is not ready", live.Owner).Fix("%s", remedy)}
	}
	return nil
}
