package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/list"
	"github.com/hashicorp/terraform-plugin-framework/list/schema"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

func (instanceResource) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The instances that can be imported, on either target, whichever state or command line made them. Singletons are left out.",
		Attributes: map[string]schema.Attribute{
			"kind":      schema.StringAttribute{Optional: true, MarkdownDescription: kindFilterDescription},
			"namespace": schema.StringAttribute{Optional: true, MarkdownDescription: namespaceFilterDescription},
			"name":      schema.StringAttribute{Optional: true, MarkdownDescription: nameFilterDescription},
		},
	}
}

// List answers terraform query.
func (r instanceResource) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	var results []list.ListResult
	problems := r.provider.session.Load().withCluster(ctx, "list instances", func(ctx context.Context, cluster *engine.Cluster) (problems diag.List) {
		results, problems = r.listResults(ctx, cluster, req)
		return problems
	})
	if problems.HasErrors() || len(results) == 0 && len(problems) > 0 {
		stream.Results = list.ListResultsStreamDiagnostics(tfvalue.Diagnostics(problems))
		return
	}
	if len(results) > 0 {
		results[0].Diagnostics.Append(tfvalue.Diagnostics(problems)...)
	}
	stream.Results = slices.Values(results)
}

func (r instanceResource) listResults(ctx context.Context, cluster *engine.Cluster, req list.ListRequest) ([]list.ListResult, diag.List) {
	found, problems := cluster.List(ctx, filterOf(tfvalue.AttributesOf(req.Config.Raw)))
	found = slices.DeleteFunc(found, func(live k8sops.State) bool { return live.IsSingleton })
	if req.Limit > 0 {
		found = found[:min(int64(len(found)), req.Limit)]
	}
	results := make([]list.ListResult, len(found))
	for i, live := range found {
		results[i] = req.NewListResult(ctx)
		results[i].DisplayName = live.Owner.ID()
		setIdentity(ctx, results[i].Identity, live.Owner)
		if req.IncludeResource {
			attributes, more := r.asImported(ctx, cluster, live)
			results[i].Resource.Raw = attributes.As(results[i].Resource.Raw.Type())
			problems.Add(more...)
		}
	}
	return results, problems
}

// asImported gives the attributes that an import would.
func (r instanceResource) asImported(ctx context.Context, cluster *engine.Cluster, live k8sops.State) (tfvalue.Attributes, diag.List) {
	location, problems := cluster.Locate(ctx)
	if problems.HasErrors() {
		return nil, problems
	}
	return importedAttributes(ctx, cluster, r.resourceType, importedState(live, location.ID()), live)
}
