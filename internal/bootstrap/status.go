package bootstrap

import (
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// Phase says how far KRO's release is.
type Phase string

// The phases.
const (
	// Pending means that the release is missing, or that Flux has not looked at it yet.
	Pending Phase = "Pending"
	// Installing and Upgrading mean that Flux is at work, for the first time or after a success.
	Installing Phase = "Installing"
	Upgrading  Phase = "Upgrading"
	Ready      Phase = "Ready"
	// Failed means that Flux has stopped trying.
	Failed Phase = "Failed"
)

// The states of the guard.
const (
	GuardActive      = "active"
	GuardUnavailable = "unavailable"
)

// Status is the state of the runtime.
type Status struct {
	Phase      Phase      `json:"phase"`
	Components Components `json:"components"`
	Guard      string     `json:"labelPropagationGuard"`
}

// Components says which parts of the runtime are ready.
type Components struct {
	FluxSystem bool `json:"fluxSystem"`
	KROSystem  bool `json:"kroSystem"`
}

// StatusOf reads the composition's status, in which a field is null while its object is missing.
func StatusOf(hydrated *expr.Value) Status {
	status := Status{Phase: Pending, Guard: GuardUnavailable, Components: Components{
		FluxSystem: hydrated.Get("components", "fluxSystem").JSON() == true,
		KROSystem:  hydrated.Get("components", "kroSystem").JSON() == true,
	}}
	if phase, known := hydrated.Get("phase").Text(); known {
		status.Phase = Phase(phase)
	}
	if state, known := hydrated.Get("labelPropagationGuard").Text(); known {
		status.Guard = state
	}
	return status
}

// status returns the composition's status, as expressions over the live objects.
func status(controllers []string, guarded bool) object {
	available := make([]string, len(controllers))
	for i, id := range controllers {
		available[i] = id + ".?status.?availableReplicas.orValue(0) > 0"
	}
	guard := GuardUnavailable
	if guarded {
		guard = fmt.Sprintf(`${%s.metadata.uid != "" && %s.metadata.uid != "" ? %q : %q}`, guardID, guardBindingID, GuardActive, GuardUnavailable)
	}
	return object{
		"phase":                 "${" + phase() + "}",
		"components":            object{"fluxSystem": "${" + strings.Join(available, " && ") + "}", "kroSystem": "${" + reports("Ready", "True") + "}"},
		"labelPropagationGuard": guard,
	}
}

const conditions = releaseID + ".?status.?conditions.orValue([])"

// reports tests for a condition of the release's current generation.
func reports(condition, status string) string {
	return fmt.Sprintf("%[1]s.exists(c, c.type == %[2]q && c.status == %[3]q && "+
		"c.?observedGeneration.orValue(%[4]s.status.?observedGeneration.orValue(0)) == %[4]s.metadata.generation)", conditions, condition, status, releaseID)
}

func phase() string {
	// A failed attempt that Flux will repeat is also Reconciling. A condition of
	// an earlier generation that is Ready shows a success, as the history does.
	gaveUp := fmt.Sprintf("%s || %s && !%s", reports("Stalled", "True"), reports("Ready", "False"), reports("Reconciling", "True"))
	wasInstalled := releaseID + `.?status.?history.orValue([]).exists(r, r.status in ["deployed", "superseded"]) || ` +
		conditions + `.exists(c, c.type == "Ready" && c.status == "True")`
	return fmt.Sprintf("%s ? %q : %s ? %q : %s ? %q : size(%s) > 0 ? %q : %q",
		gaveUp, Failed, reports("Ready", "True"), Ready, wasInstalled, Upgrading, conditions, Installing, Pending)
}
