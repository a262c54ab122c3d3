package engine

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/bootstrap/guard"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
)

// The environment variables that decide on the guard before any cluster is asked.
const (
	DisableGuardVariable = "TYPEKRO_DISABLE_LABEL_GUARD"
	PinGuardVariable     = "TYPEKRO_LABEL_GUARD_API_VERSION"
)

const (
	probeTimeout = 15 * time.Second
	// probeLifetime is how long the result of discovery is cached.
	probeLifetime = 5 * time.Minute

	guardAlternatives = "Without the guard, an operator that copies its resource's labels has its children pruned by KRO. " +
		"Filter kro_ownership_labels in the operator, or put the resource alone in a singleton."
)

// PinnedGuard returns the guard's API version, empty for no guard, if the environment decides it.
func PinnedGuard() (version string, pinned bool, problems diag.List) {
	if disable := strings.ToLower(os.Getenv(DisableGuardVariable)); disable == "1" || disable == "true" {
		return "", true, nil
	}
	switch pin := strings.TrimSpace(os.Getenv(PinGuardVariable)); {
	case pin == "":
		return "", false, nil
	case slices.Contains(guard.APIVersions(), pin):
		return pin, true, nil
	default:
		return "", false, diag.List{diag.Warningf(diag.GuardPinIgnored, "%s is %q, and is ignored", PinGuardVariable, pin).
			Fix("Set it to one of %s, or unset it.", diag.Quoted(guard.APIVersions()))}
	}
}

// UnresolvedGuard is the warning for a host that has neither a pin nor a cluster.
func UnresolvedGuard() diag.Diagnostic {
	return diag.Warningf(diag.GuardUnresolved, "there is no cluster to ask for the label guard's API version, and it is never guessed").
		Fix("An apply asks its cluster. Rendered YAML has the guard only if %s is one of %s.", PinGuardVariable, diag.Quoted(guard.APIVersions()))
}

// ResolveGuard returns the guard's API version on this cluster, or "" and a
// warning that says why there is none. If discovery fails, it returns the version of
// the installed guard, so that this stays: from the inventory, or else from the known objects.
func (c *Cluster) ResolveGuard(ctx context.Context, known []artifact.Ref) (string, diag.List) {
	version, pinned, problems := PinnedGuard()
	if pinned {
		return version, problems
	}
	version, warnings := c.probeGuard(ctx)
	problems.Add(warnings...)
	if !warnings.Has(diag.GuardDiscoveryFailed) {
		return version, problems
	}
	stored, err := inventory.NewStore(c.client).Reread(ctx, BootstrapOwner())
	if err != nil {
		return "", append(problems, connectionFailed(err)...)
	}
	if stored != nil {
		for _, entry := range stored.Entries {
			version = cmp.Or(version, GuardVersionAmong([]artifact.Ref{entry.Ref}))
		}
	}
	return cmp.Or(version, GuardVersionAmong(known)), problems
}

// GuardVersionAmong returns the API version of the guard's objects, or "" if neither is among refs.
func GuardVersionAmong(refs []artifact.Ref) string {
	for _, ref := range refs {
		if ref.Name == guard.Name && (ref.Kind == guard.PolicyKind || ref.Kind == guard.BindingKind) {
			return ref.APIVersion
		}
	}
	return ""
}

// guardCache holds the result of the last successful discovery of the guard's API version.
type guardCache struct {
	mu sync.Mutex
	// version is empty if none is served.
	version string
	expires time.Time
}

func (c *Cluster) probeGuard(ctx context.Context) (string, diag.List) {
	cached := &c.guard
	cached.mu.Lock()
	defer cached.mu.Unlock()
	if !time.Now().Before(cached.expires) {
		version, failure := c.discoverGuard(ctx)
		if failure != nil {
			return "", failure
		}
		cached.version, cached.expires = version, time.Now().Add(probeLifetime)
	}
	if cached.version == "" {
		return "", diag.List{diag.Warningf(diag.GuardNotServed, "%s is not served by the cluster in %s, so the label guard is left out",
			guard.PolicyKind, strings.Join(guard.APIVersions(), " or ")).
			Fix("It needs Kubernetes 1.36, or 1.34 with the feature gate and the beta API switched on. %s", guardAlternatives)}
	}
	return cached.version, nil
}

// discoverGuard says that no version is served only if the server answered for each.
func (c *Cluster) discoverGuard(ctx context.Context) (string, diag.List) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var unanswered []string
	var cause error
	for _, version := range guard.APIVersions() {
		served, err := c.client.Serves(ctx, version, guard.PolicyKind)
		if served {
			return version, nil
		}
		if err != nil {
			unanswered, cause = append(unanswered, version), cmp.Or(cause, err)
		}
	}
	if cause == nil {
		return "", nil
	}
	return "", diag.List{diag.Warningf(diag.GuardDiscoveryFailed, "discovery of %s failed, so it is unknown whether the cluster supports the label guard: %s",
		strings.Join(unanswered, " and "), cause).
		Fix("Check the credentials and the network, or set %s. A guard that is installed stays, none is added, and the next run asks again.", PinGuardVariable)}
}
