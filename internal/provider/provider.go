// Package provider is the host for OpenTofu and Terraform: schemas, values,
// state and diagnostics. The work itself is the engine's.
package provider

import (
	"context"
	"sync/atomic"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"github.com/typekro/terraform-provider-typekro/internal/engine"
)

const providerName = "typekro"

// typekro is the provider. Its resources, data sources and functions all share it.
type typekro struct {
	version      string
	engine       engine.Engine
	compositions compositionCache
	session      atomic.Pointer[session]
	// validated is set once this process has been given the provider block to check.
	validated atomic.Bool
}

var (
	_ provider.ProviderWithFunctions      = (*typekro)(nil)
	_ provider.ProviderWithValidateConfig = (*typekro)(nil)
	_ provider.ProviderWithListResources  = (*typekro)(nil)
)

// NewServer returns the provider, as it speaks protocol 6.
func NewServer(version string) tfprotov6.ProviderServer {
	p := &typekro{version: version}
	p.compositions.engine = &p.engine
	p.session.Store(&session{})
	framework := providerserver.NewProtocol6(p)()
	lists, _ := framework.(tfprotov6.ListResourceServer) // ProviderServer does not include these calls yet
	return cachingServer{framework, lists, &p.compositions}
}

func (p *typekro) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = providerName, p.version
}

func (p *typekro) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = providerSchema()
}

// ValidateConfig only notes the call. Each plan and apply makes it before Configure. "terraform test"
// does not, for a provider block of a test file, and that is the only sign that it will reuse the session.
func (p *typekro) ValidateConfig(context.Context, provider.ValidateConfigRequest, *provider.ValidateConfigResponse) {
	p.validated.Store(true)
}

// Configure starts a session, and dials nothing. While an argument is unknown
// the session has no cluster: falling back to a default could reach the wrong one.
func (p *typekro) Configure(ctx context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	next := &session{configured: true, duplicates: duplicateCheck{allowRepeatedIDs: !p.validated.Load()}}
	if req.Config.Raw.IsFullyKnown() {
		var block providerBlock
		resp.Diagnostics.Append(req.Config.Get(ctx, &block)...)
		if resp.Diagnostics.HasError() {
			return
		}
		executorSettings := block.executorSettings()
		next.cluster, next.inventoryNamespace = engine.Connect(block.settings(p.version), executorSettings), executorSettings.InventoryNamespace
		next.dryRun = block.DryRun == nil || *block.DryRun
	}
	previous := p.session.Swap(next)
	if previous.cluster != nil {
		previous.cluster.Close()
	}
}

func (p *typekro) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &managed{p, composition{&p.engine}} },
		func() resource.Resource { return p.instanceResource() },
		func() resource.Resource { return &managed{p, runtimeBootstrap{&p.engine}} },
	}
}

func (p *typekro) ListResources(context.Context) []func() list.ListResource {
	return []func() list.ListResource{
		func() list.ListResource { return p.instanceResource() },
	}
}

func (p *typekro) instanceResource() instanceResource {
	return instanceResource{&managed{p, instance{&p.compositions}}}
}

func (p *typekro) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{
		func() datasource.DataSource { return &instancesData{p} },
		func() datasource.DataSource { return &clusterData{p} },
		func() datasource.DataSource { return &compositionData{p} },
	}
}

func (p *typekro) Functions(context.Context) []func() function.Function {
	constructors := []func() function.Function{
		func() function.Function { return literalFunction{} },
		func() function.Function { return bootstrapFunction{} },
	}
	for _, f := range documentFunctions(&p.engine) {
		constructors = append(constructors, func() function.Function { return f })
	}
	return constructors
}
