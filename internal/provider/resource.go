package provider

import (
	"context"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/identityschema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// managed implements the framework's interfaces for every resource of the provider.
// It carries out what package lifecycle decides.
type managed struct {
	provider     *typekro
	resourceType resourceType
}

var (
	_ resource.ResourceWithValidateConfig = (*managed)(nil)
	_ resource.ResourceWithModifyPlan     = (*managed)(nil)
	_ resource.ResourceWithImportState    = (*managed)(nil)
	_ resource.ResourceWithIdentity       = (*managed)(nil)
)

// resourceType is what differs between a composition, an instance and the runtime bootstrap.
type resourceType interface {
	// name is the type's name without the provider's.
	name() string
	// schema has the shared attributes, and may have wait, on_failure and secrets_wo.
	schema(ctx context.Context) schema.Schema
	// phaseAttribute names the attribute that says how the last apply ended.
	phaseAttribute() string
	// desired works out what a configuration asks for, as far as that is known.
	desired(ctx context.Context, call call) (desired, diag.List)
	// statusAttributes gives the attributes that show a status, which may be unknown in whole or in part.
	statusAttributes(status tftypes.Value) tfvalue.Attributes

	identityAttributes() map[string]identityschema.Attribute
	// idOfIdentity returns the import id for the attributes of a resource identity.
	idOfIdentity(identity tfvalue.Attributes) string
	parseImportID(id string) (artifact.Owner, diag.List)
	// importedAttributes gives the attributes, beyond the shared ones, that an import reads from the cluster.
	importedAttributes(found k8sops.State) tfvalue.Attributes
}

// call is what Terraform passes to a validate, a plan or an apply of one resource.
type call struct {
	session *session
	config  tfvalue.Attributes
	// before is empty if the resource has no state. planned is empty unless this is the apply.
	before, planned tfvalue.Attributes
}

func (c call) isApply() bool { return len(c.planned) > 0 }

func (r *managed) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + r.resourceType.name()
	resp.ResourceBehavior.MutableIdentity = true // A moved helm_release gets its group and kind only from its first apply.
}

func (r *managed) Schema(ctx context.Context, _ resource.SchemaRequest, resp *resource.SchemaResponse) {
	resp.Schema = r.resourceType.schema(ctx)
}

func (r *managed) ValidateConfig(ctx context.Context, req resource.ValidateConfigRequest, resp *resource.ValidateConfigResponse) {
	s := r.provider.session.Load()
	if s.configured {
		return // A plan of the same configuration follows, and checks all this.
	}
	_, problems := r.desired(ctx, call{session: s, config: tfvalue.AttributesOf(req.Config.Raw)})
	resp.Diagnostics.Append(tfvalue.Diagnostics(withMissingFilesAsWarnings(problems))...)
}

func (r *managed) desired(ctx context.Context, call call) (desired, diag.List) {
	d, problems := r.resourceType.desired(ctx, call)
	return d, call.session.warnings.onceFor(d.composition, problems)
}

const defaultTimeout = 10 * time.Minute

// withTimeout gives the context of an operation, with the provider's log and the limit of the timeouts block.
func withTimeout(ctx context.Context, attributes tfvalue.Attributes, operation string) (context.Context, context.CancelFunc) {
	timeout, err := time.ParseDuration(attributes.Nested("timeouts").Text(operation))
	if err != nil { // The schema refuses a malformed one, so it is not set.
		timeout = defaultTimeout
	}
	return context.WithTimeout(withLog(ctx), timeout)
}

// callerFor identifies a resource to the executor. The state is nil for a new one.
func callerFor(state *lifecycle.State) k8sops.Caller {
	if state == nil {
		return k8sops.Caller{Host: policy.Terraform}
	}
	return k8sops.Caller{
		Host: policy.Terraform, Token: state.Record.Token, Known: state.Objects.Refs(),
		Imported: state.Private.Imported, HelmRelease: state.Private.HelmRelease,
	}
}
