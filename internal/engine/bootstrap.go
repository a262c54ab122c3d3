package engine

import (
	"context"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/bootstrap"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// BootstrapOwner identifies the instance that is a cluster's runtime. There is one for each cluster.
func BootstrapOwner() artifact.Owner {
	return artifact.Owner{
		Composition: bootstrap.Name, APIVersion: bootstrap.APIVersion, Kind: bootstrap.Kind,
		Namespace: bootstrap.KRONamespace, Name: bootstrap.InstanceName,
	}
}

// BootstrapRequest says which runtime to prepare.
type BootstrapRequest struct {
	Options *bootstrap.Options
	Host    policy.Host
	// Guard is the guard's API version. It is empty for no guard, and may be unknown.
	Guard *expr.Value
	// LastChecksum is that of the manifest that was last applied, if the host
	// knows. A cached copy that differs from it is downloaded again.
	LastChecksum string
}

// Bootstrap is the runtime, prepared. It is applied, refreshed and deleted like any instance.
type Bootstrap struct {
	*Deployment
	Composition *Composition
	// Checksum is that of Flux's manifest. It is empty for an external Flux.
	Checksum string
}

// Bootstrap prepares the runtime, and downloads Flux's manifest if it has to.
// It gives nil if there are errors.
func (e *Engine) Bootstrap(ctx context.Context, request BootstrapRequest) (*Bootstrap, diag.List) {
	options := request.Options
	manifest, problems := fluxManifest(ctx, options, request.LastChecksum)
	if problems.HasErrors() {
		return nil, problems
	}
	arguments, problems := bootstrap.Composition(options, manifest.content, request.Guard)
	if problems.HasErrors() {
		return nil, problems
	}
	composition, found := e.Load(arguments)
	problems.Add(found...)
	deployment, found := Instance(composition, bootstrap.Instance(options), request.Host)
	problems.Add(found...)
	if deployment == nil {
		return nil, problems
	}
	for id, entry := range deployment.Preview.Objects {
		entry.Outlined = bootstrap.IsOutlined(id)
		deployment.Preview.Objects[id] = entry
	}
	prepared := &Bootstrap{Deployment: deployment, Composition: composition}
	if options.InstallsFlux() {
		// It is cached only now that it has passed its checks: it could have been a proxy's error page.
		manifest.cache()
		prepared.Checksum = bootstrap.Checksum(manifest.content)
	}
	return prepared, problems
}

func isBootstrap(owner artifact.Owner) bool { return owner.ID() == BootstrapOwner().ID() }

// withBootstrapRemedies replaces the remedies that name options which the bootstrap lacks.
func withBootstrapRemedies(owner artifact.Owner, problems diag.List) diag.List {
	if !isBootstrap(owner) {
		return problems
	}
	for i, problem := range problems {
		switch {
		case problem.Code == diag.ObjectExists:
			problems[i] = problem.Fix("If the cluster has Flux already, set %s. If it has KRO already, it needs no bootstrap. "+
				"The object was not changed.", diag.Setting(bootstrap.InstallationArgument, "external"))
		case strings.Contains(problem.Message, "status.storedVersions"):
			problems[i] = problem.Fix("This version of Flux no longer serves an API version that the cluster has stored objects in. " +
				"Run `flux migrate`, and try again.")
		}
	}
	return problems
}
