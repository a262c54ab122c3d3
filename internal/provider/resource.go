package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/engine/files"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// managed is every resource of the provider: it carries out what package
// lifecycle decides. What sets the resources apart is their subject.
type managed struct {
	provider *typekro
	subject  subject
}

var (
	_ resource.ResourceWithValidateConfig = (*managed)(nil)
	_ resource.ResourceWithModifyPlan     = (*managed)(nil)
	_ resource.ResourceWithImportState    = (*managed)(nil)
	_ resource.ResourceWithIdentity       = (*managed)(nil)
)

// subject is what one type of resource manages.
type subject interface {
	// name is the type's name without the provider's.
	name() string
	// schema has the shared attributes, and may have wait, on_failure and secrets_wo.
	schema(ctx context.Context) schema.Schema
	// describe works out what a configuration asks for, as far as that is known.
	describe(ctx context.Context, at step) (description, diag.List)
	// live gives the attributes that show a status, which may be unknown in whole or in part.
	live(status tftypes.Value) tfvalue.Attributes
	// importable reads an import id.
	importable(id string) (artifact.Owner, diag.List)
	// imported gives the attributes, beyond the shared ones, that the cluster can tell.
	imported(found k8sops.State) tfvalue.Attributes
}

// step is the point at which Terraform asks about a configuration.
type step struct {
	session *session
	config  tfvalue.Attributes
	// before is empty if the resource has no state, and planned unless this is the apply.
	before, planned tfvalue.Attributes
}

func (s step) applying() bool { return len(s.planned) > 0 }

// description is what a configuration asks for.
type description struct {
	identity lifecycle.Identity
	// composition is the name of the composition, if that is known.
	composition string
	// deployment is nil while too little is known.
	deployment *engine.Deployment
	// noCluster means that there is known to be nothing to write.
	noCluster bool
	// derived holds the subject's computed attributes that follow from the configuration.
	derived tfvalue.Attributes
	// incidental holds those that are saved with an update, but are no reason for one.
	incidental tfvalue.Attributes
	// lastRead are the files that the composition had when it was last applied.
	lastRead files.Digests
	// knowsStatus means that a plan may fill in status fields that read objects.
	knowsStatus bool
	// undecided lists the nodes on which the apply has the last word. Only an empty plan shows them.
	undecided []string
	// protected is the argument prevent_deletion, and entries lists the nodes for which an entry's id stands there.
	protected []string
	entries   map[string][]string
	// policiesUnknown means that an option of the apply policy is not known yet.
	policiesUnknown bool
}

func (d description) wanted() lifecycle.Wanted {
	wanted := lifecycle.Wanted{
		Identity: d.identity, NoCluster: d.noCluster, Protected: d.protected,
		Details: preview.UnknownDetails(), Snapshot: changes.Snapshot{AllUnknown: true, ComputedUnknown: true},
	}
	if d.deployment == nil {
		return wanted
	}
	plan := d.deployment.Plan
	wanted.Digest, wanted.Objects = plan.CompiledArtifact, d.deployment.Preview.Stored()
	wanted.Snapshot = d.deployment.Preview.Snapshot(plan, wanted.Objects)
	wanted.Snapshot.Entries, wanted.Snapshot.PoliciesUnknown, wanted.Snapshot.Target = d.entries, d.policiesUnknown, d.identity.Target
	wanted.Details = preview.DetailsOf(wanted.Snapshot, plan.Known())
	return wanted
}

func (r *managed) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.subject.name()
	resp.ResourceBehavior.MutableIdentity = true // a moved helm_release gets its group and kind only from its first apply
}

func (r *managed) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.subject.schema(ctx)
}

func (r *managed) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	s := r.provider.session.Load()
	if s.configured {
		return // a plan of the same configuration follows, and checks all this
	}
	_, problems := r.describe(ctx, step{session: s, config: tfvalue.AttributesOf(req.Config.Raw)})
	resp.Diagnostics.Append(tfvalue.Diagnostics(withMissingFilesAsWarnings(problems))...)
}

func (r *managed) describe(ctx context.Context, at step) (description, diag.List) {
	described, problems := r.subject.describe(ctx, at)
	return described, at.session.warnOnce(described.composition, problems)
}

const defaultTimeout = 10 * time.Minute

// limit applies the time limit that the timeouts block has for an operation.
func limit(ctx context.Context, attributes tfvalue.Attributes, operation string) (context.Context, context.CancelFunc) {
	timeout, err := time.ParseDuration(attributes.Nested("timeouts").Text(operation))
	if err != nil { // the schema admits nothing malformed, so it is not set
		timeout = defaultTimeout
	}
	return context.WithTimeout(withLog(ctx), timeout)
}

// caller speaks for the resource that has the state or, if that is nil, for a new one.
func caller(state *lifecycle.State) k8sops.Caller {
	if state == nil {
		return k8sops.Caller{Host: policy.Terraform}
	}
	return k8sops.Caller{Host: policy.Terraform, Token: state.Record.Token, Known: state.Objects.Refs(), Imported: state.Private.Imported, HelmRelease: state.Private.HelmRelease}
}
