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

// instanceList is the list resource typekro_instance, for terraform query.
type instanceList struct{ *managed }

func (instanceList) ListResourceConfigSchema(_ context.Context, _ list.ListResourceSchemaRequest, resp *list.ListResourceSchemaResponse) {
	resp.Schema = schema.Schema{
		MarkdownDescription: "The instances that can be imported, on either target, whichever state or command line made them. Singletons are left out.",
		Attributes: map[string]schema.Attribute{
			"kind":      schema.StringAttribute{Optional: true, MarkdownDescription: "Only instances of this kind."},
			"namespace": schema.StringAttribute{Optional: true, MarkdownDescription: "Only instances in this namespace. Without it, all namespaces are searched."},
			"name":      schema.StringAttribute{Optional: true, MarkdownDescription: "Only instances of this name."},
		},
	}
}

func (l instanceList) List(ctx context.Context, req list.ListRequest, stream *list.ListResultsStream) {
	ctx, cancel := context.WithTimeout(withLog(ctx), defaultTimeout)
	defer cancel()

	results, problems := l.results(ctx, req)
	if problems.HasErrors() || len(results) == 0 && len(problems) > 0 {
		stream.Results = list.ListResultsStreamDiagnostics(tfvalue.Diagnostics(problems))
		return
	}
	if len(results) > 0 {
		results[0].Diagnostics.Append(tfvalue.Diagnostics(problems)...)
	}
	stream.Results = slices.Values(results)
}

func (l instanceList) results(ctx context.Context, req list.ListRequest) ([]list.ListResult, diag.List) {
	cluster, problems := l.provider.session.Load().connected("list instances")
	if problems.HasErrors() {
		return nil, problems
	}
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
			attributes, more := l.asImported(ctx, cluster, live)
			results[i].Resource.Raw = attributes.As(results[i].Resource.Raw.Type())
			problems.Add(more...)
		}
	}
	return results, problems
}

// asImported gives the attributes that an import would.
func (l instanceList) asImported(ctx context.Context, cluster *engine.Cluster, live k8sops.State) (tfvalue.Attributes, diag.List) {
	location, problems := cluster.Locate(ctx)
	if problems.HasErrors() {
		return nil, problems
	}
	return l.importedAttributes(ctx, importedState(live, location.ID()), live)
}
