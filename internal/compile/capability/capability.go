// Package capability says what each compiler, host and output form can do,
// and words the refusal when a plan needs more.
package capability

import (
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Adapter is a compiler, a host or an output form.
type Adapter struct {
	// Name is what a refusal calls it.
	Name     string
	Supports policy.Capabilities
}

// The adapters. A host or an output form sees only what a compiler has let through.
var (
	DirectCompiler = Adapter{"the direct target", allBut(policy.FeatureStatusRelay, policy.FeatureStoredInstance)}
	KROCompiler    = Adapter{"the kro target", allBut(policy.FeatureStatusRelay,
		policy.FeatureLifecycle, policy.FeatureIgnoreFields, policy.FeatureDeletionOrder, policy.FeatureConditionalEdge)}
	TerraformHost  = Adapter{"Terraform or OpenTofu", allBut(policy.FeatureHook)}
	StandaloneHost = Adapter{"the standalone CLI", allBut()}
	DirectYAML     = Adapter{"YAML for the direct target", allBut(policy.FeatureHook, policy.FeatureLiveReference, policy.FeatureReadyEdge)}
	KROYAML        = Adapter{"YAML for the kro target", allBut(policy.FeatureHook)}
)

// wording is how a refusal speaks of a feature. What takes the need's detail.
type wording struct {
	what   func(detail string) string
	remedy diag.Text
}

func fixed(text string) func(string) string { return func(string) string { return text } }

func with(format string) func(string) string {
	return func(detail string) string { return fmt.Sprintf(format, detail) }
}

var features = map[policy.Feature]wording{
	policy.FeatureHook: {fixed("run a hook"),
		diag.Textf("Deploy with the standalone CLI and --allow-hooks, or do the hook's work elsewhere and set satisfied_externally = true.")},
	policy.FeatureLiveReference: {with("hold %s, which only the cluster can give"),
		diag.Textf("Read a field that the other template sets, or render with %s, where the controller resolves it.", policy.KRO.Setting())},
	policy.FeatureReadyEdge: {with("wait until %q is ready"),
		diag.Textf("Use after, which keeps the order of the documents, or render with %s.", policy.KRO.Setting())},
	policy.FeatureConditionalEdge: {with("wait for %q, which can be inactive while this node is not"),
		diag.Textf("KRO would switch this node off with it. Give both the same include_when, or use %s.", policy.Direct.Setting())},
	policy.FeatureDeletionOrder: {with("delay a deletion until %q is gone"),
		diag.Textf("KRO deletes in the reverse order of creation. Make that node come after this one, or use %s.", policy.Direct.Setting())},
	policy.FeatureLifecycle: {fixed("keep a lifecycle other than the default"),
		diag.Textf("KRO creates, enforces and deletes every child. Use external_ref, prerequisites or a singleton for this object, or use %s.", policy.Direct.Setting())},
	policy.FeatureIgnoreFields: {fixed("ignore fields"),
		diag.Textf("KRO enforces every field of a template. Leave the field out, or use %s.", policy.Direct.Setting())},
	policy.FeatureStatusRelay: {with("relay %s"), diag.Textf(`Set its mode to "auto", "native" or "client-only".`)},
	policy.FeatureStoredInstance: {with("use %s, which needs an instance stored in the cluster"),
		diag.Textf("Use %s, or do without it.", policy.KRO.Setting())},
	policy.FeatureSingleton:      {fixed("share a singleton"), diag.Textf("Nest the composition without singleton.")},
	policy.FeatureSensitiveInput: {with("bind the sensitive input %q"), diag.Textf("Read a Secret with external_ref.")},
	policy.FeatureArtifactInput:  {with("bind the artifact input %q"), diag.Textf("Pass the value in spec.")},
}

func allBut(lacking ...policy.Feature) policy.Capabilities {
	supported := policy.Capabilities{}
	for feature := range features {
		supported[feature] = 1
	}
	for _, feature := range lacking {
		delete(supported, feature)
	}
	return supported
}

// Negotiate refuses each need that the adapter does not meet.
func (a Adapter) Negotiate(needs []policy.Capability) diag.List {
	var refusals diag.List
	for _, need := range needs {
		if a.Supports.Supports(need) {
			continue
		}
		words, known := features[need.ID]
		if !known || need.Version != 1 {
			words = wording{fixed(fmt.Sprintf("provide version %d of this feature", need.Version)), diag.Textf("Upgrade typekro.")}
		}
		refusals.Add(diag.Errorf(diag.Unsupported, "%s cannot %s (%s)", a.Name, words.what(need.Detail), need.ID).On(need.Node, "").Fix("%s", words.remedy))
	}
	return refusals
}
