// Package render writes artifact plans as YAML, and compositions as diagrams.
package render

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/capability"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Side says which part of a deployment is rendered.
type Side string

// The sides.
const (
	// Bundle is the composition's shared objects, and then the instance's.
	Bundle Side = "bundle"
	// DefinitionSide is what all instances share: prerequisites and RGDs.
	DefinitionSide Side = "definition"
	InstanceSide   Side = "instance"
)

// Values lists the sides.
func (Side) Values() []Side { return []Side{Bundle, DefinitionSide, InstanceSide} }

// Options say what YAML renders.
type Options struct {
	// Side is Bundle if it is empty.
	Side Side
	// Secrets holds the sensitive inputs. It is read only with AllowPlaintextSecrets.
	Secrets               map[string]string
	AllowPlaintextSecrets bool
}

// YAML writes the objects that applying the plans would write, in order, and
// without ownership labels and annotations. instance may be nil for DefinitionSide.
func YAML(definition, instance *artifact.Plan, options Options) (string, diag.List) {
	if options.Side != DefinitionSide && instance == nil {
		return "", diag.List{diag.Errorf(diag.InvalidArgument, "only the composition's shared objects can be rendered without an instance").
			Fix("Give an instance, or set %s.", diag.Setting("side", string(DefinitionSide)))}
	}
	r := renderer{options: options, written: map[artifact.Key]map[string]any{}}
	if options.Side != InstanceSide {
		r.add(definition)
	}
	if options.Side != DefinitionSide {
		r.checkNeeds(instance)
		r.checkSecrets(instance)
		r.add(instance)
	}
	if r.problems.HasErrors() {
		return "", r.problems.Distinct()
	}
	documents := make([]string, len(r.objects))
	for i, object := range r.objects {
		document, err := Document(object)
		if err != nil {
			return "", diag.From(err, diag.InvalidTemplate)
		}
		documents[i] = document
	}
	return strings.Join(documents, "---\n"), r.problems
}

type renderer struct {
	options  Options
	objects  []map[string]any
	written  map[artifact.Key]map[string]any
	problems diag.List
}

func formOf(p *artifact.Plan) capability.Adapter {
	if p.Compiler.Target == policy.KRO {
		return capability.KROYAML
	}
	return capability.DirectYAML
}

// checkNeeds refuses what YAML cannot do of an instance, and warns of the lifecycle policies that it loses.
func (r *renderer) checkNeeds(p *artifact.Plan) {
	// Which live references remain is only known once the objects are computed.
	needs := slices.DeleteFunc(p.Needs(), func(need policy.Capability) bool { return need.ID == policy.FeatureLiveReference })
	r.problems.Add(formOf(p).Negotiate(needs)...)
	for _, need := range needs {
		// A chart's CRDs are retained by default, and it may have dozens.
		if resource, found := p.Resource(need.Node); found && resource.Chart.Is(policy.ChartCRD) {
			continue
		}
		if need.ID == policy.FeatureLifecycle || need.ID == policy.FeatureIgnoreFields || need.ID == policy.FeatureDeletionOrder {
			r.problems.Add(diag.Warningf(diag.Unsupported, "YAML holds the object, but not its lifecycle policy (%s)", need.ID).On(need.Node, "").
				Fix("Tell the tool that applies the YAML what to keep and what to ignore."))
		}
	}
}

// checkSecrets reports the sensitive inputs that the YAML would hold, or lacks.
func (r *renderer) checkSecrets(p *artifact.Plan) {
	var names, unbound []string
	for _, binding := range p.Bindings.Secrets {
		_, given := r.options.Secrets[binding.Name]
		if binding.Unread && (!given || p.Compiler.Target == policy.Direct) {
			continue
		}
		names = append(names, binding.Name)
		if !given {
			unbound = append(unbound, binding.Name)
		}
	}
	switch {
	case len(names) == 0:
	case !r.options.AllowPlaintextSecrets && p.Compiler.Target == policy.Direct:
		r.problems.Add(diag.Errorf(diag.UnboundInput, "YAML for the direct target would hold these sensitive inputs in plain text: %s", diag.Quoted(names)).
			Fix("Set %s, or render with %s, which reads them from a Secret that another tool can supply.", diag.Option("allow_plaintext_secrets"), policy.KRO.Setting()))
	case !r.options.AllowPlaintextSecrets:
	case len(unbound) > 0:
		r.problems.Add(diag.Errorf(diag.UnboundInput, "these sensitive inputs have no value: %s", diag.Quoted(unbound)).Fix("Give each %s.", policy.SecretValues))
	default:
		r.problems.Add(diag.Warningf(diag.PlaintextSecret, "the YAML holds the values of %s", diag.Quoted(names)).Fix("Do not commit it, or store it, unencrypted."))
	}
}

func (r *renderer) add(p *artifact.Plan) {
	if !p.Known() {
		r.problems.Add(diag.Errorf(diag.InvalidArgument, "YAML cannot hold a value that is not known yet"))
		return
	}
	var secrets map[string]string
	if r.options.AllowPlaintextSecrets {
		secrets = r.options.Secrets
	}
	previewed, problems := preview.Revealing(p, p.Bindings.WithUnread(secrets))
	r.problems.Add(problems...)
	if previewed == nil {
		return
	}
	omitted := r.checkCharts(p, "")
	if r.problems.Has(diag.ChartSecret) {
		return
	}
	for _, key := range previewed.Order {
		entry := previewed.Objects[key]
		pinsForKRO := r.options.AllowPlaintextSecrets && p.Compiler.Target == policy.KRO
		if omitted[key] || entry.Role == artifact.RoleGraphChild || entry.Role == artifact.RolePinnedSecrets && !pinsForKRO {
			continue
		}
		if entry.Undecided != "" {
			r.refuseLive(p, key, entry.Undecided)
		}
		for _, object := range entry.Objects {
			if entry.Role == artifact.RolePinnedSecrets {
				object = withOnlyGiven(object, secrets)
			}
			r.checkConcrete(p, key, object)
			r.addObject(object, entry.Namespace)
		}
	}
}

// withOnlyGiven takes out of the pinned Secret the inputs that have no value, as nothing reads them.
func withOnlyGiven(secret map[string]any, given map[string]string) map[string]any {
	values := map[string]any{}
	for name, value := range given {
		if _, declared := expr.Keys("stringData", name).Get(secret); declared {
			values[name] = value
		}
	}
	return expr.Keys("stringData").Set(secret, values)
}

// refuseLive reports live data in an object that no controller will complete.
func (r *renderer) refuseLive(p *artifact.Plan, node, reference string) {
	form := capability.DirectYAML
	form.Name = formOf(p).Name
	r.problems.Add(form.Negotiate([]policy.Capability{{ID: policy.FeatureLiveReference, Version: 1, Node: node, Detail: reference}})...)
}

func (r *renderer) checkConcrete(p *artifact.Plan, node string, tree any) {
	switch tree := tree.(type) {
	case expr.Symbolic:
		r.refuseLive(p, node, tree.Text)
	case expr.Masked:
		if !r.problems.Has(diag.UnboundInput) {
			r.problems.Add(diag.Errorf(diag.UnboundInput, "the object is applied as it is rendered, and holds a sensitive input").On(node, "").
				Fix("Set %s, or keep the secret out of this object.", diag.Option("allow_plaintext_secrets")))
		}
	case []any:
		for _, item := range tree {
			r.checkConcrete(p, node, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			r.checkConcrete(p, node, tree[key])
		}
	}
}

func (r *renderer) addObject(object map[string]any, fallbackNamespace string) {
	ref := artifact.RefOf(object)
	if ref.Namespace == "" && fallbackNamespace != "" {
		// Otherwise kubectl would choose. It ignores the namespace if the kind is cluster-scoped.
		ref.Namespace = fallbackNamespace
		object = expr.Keys("metadata", "namespace").Set(object, fallbackNamespace)
	}
	// An apply creates these two Namespaces on demand, so the YAML must hold them.
	if ref.Namespace == policy.SingletonNamespace || ref.Namespace == artifact.SystemNamespace {
		namespace := artifact.Ref{APIVersion: "v1", Kind: kinds.Namespace.Kind, Name: ref.Namespace}
		if r.written[namespace.Key()] == nil {
			r.write(map[string]any{"apiVersion": "v1", "kind": namespace.Kind, "metadata": map[string]any{"name": namespace.Name}})
		}
	}
	r.write(object)
}

// write adds an object, unless it is there already, as that of a singleton with two consumers is.
func (r *renderer) write(object map[string]any) {
	key := artifact.RefOf(object).Key()
	if reflect.DeepEqual(r.written[key], object) {
		return
	}
	r.objects, r.written[key] = append(r.objects, object), object
}
