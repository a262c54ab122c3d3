// Package cure knows which of the server's refusals another change of the same run can
// cure. A dry run only warns of those, and an apply gives the cure time to take effect.
package cure

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// rule says that changing an object of one of the kinds can cure a refusal.
type rule struct {
	// refusal matches the server's message. If it has groups, one of them is the name of the object to change.
	refusal *regexp.Regexp
	kinds   []string
}

var rules = []rule{
	{regexp.MustCompile(`(?:exceeded|failed) quota: ([^,: ]+)`), []string{"ResourceQuota"}},
	{regexp.MustCompile(`failed quota: |usage per \w+ is|limit to request ratio per`), []string{"LimitRange"}},
	{regexp.MustCompile(`violates PodSecurity`), []string{"Namespace"}},
	{regexp.MustCompile(`AdmissionPolicy '([^']*)'(?: with binding '([^']*)')?`), []string{"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"}},
	{regexp.MustCompile(`admission webhook "[^"]*" denied`), []string{"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration"}},
	{cluster.FailedLookup, []string{"Role", "ClusterRole", "ServiceAccount", "RuntimeClass", "PriorityClass"}},
}

// change is an object that a run of this process creates or updates. Its template may hold expressions.
type change struct {
	kind            schema.GroupKind
	namespace, name *expr.Value
	template        *expr.Value
}

func (c change) displayName() string {
	if name, known := c.name.Text(); known {
		return name
	}
	return "(its name is not known yet)"
}

// Changes remembers what this process is about to change, in any instance. Terraform
// plans, and applies, what a resource depends on before it. Changes is safe for concurrent use.
type Changes struct {
	Client *cluster.Client
	// Applying says that the changes are under way, so that the server may have stored one and not yet act on it.
	Applying bool

	mu      sync.Mutex
	changes []change
}

// Add notes the resources of a plan that have the ids, or with nil all of them.
func (c *Changes) Add(plan *artifact.Plan, ids []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, resource := range plan.Resources {
		kind := resource.Identity.GroupKind()
		written := resource.Operation == artifact.Write || resource.Operation == artifact.Observe
		// A prerequisite is written by its composition, and may be about to change too.
		prerequisite := resource.Operation == artifact.Require && kind == kinds.CRD && !c.Applying
		if canCure(kind) && (prerequisite || written && (ids == nil || slices.Contains(ids, resource.ID))) {
			namespace := resource.Identity.NamespaceOr(plan.Bindings.Instance.Get("metadata", "namespace"))
			c.changes = append(c.changes, change{kind, namespace, resource.Identity.Name, resource.Desired})
		}
	}
}

func canCure(kind schema.GroupKind) bool {
	_, builtIn := kinds.Scope(kind)
	return kind == kinds.CRD || kind == kinds.RGD || builtIn && slices.ContainsFunc(rules, func(r rule) bool { return slices.Contains(r.kinds, kind.Kind) })
}

// Cure names a change that may make the server accept an object that it has refused, or returns "".
func (c *Changes) Cure(ctx context.Context, object cluster.Object, err error) string {
	refusal, refused := errors.AsType[*cluster.Error](err)
	if !refused || !cluster.Is(err, cluster.Invalid, cluster.AdmissionRefused, cluster.Forbidden, cluster.ReferenceMissing) {
		return ""
	}
	c.mu.Lock()
	changes := slices.Clone(c.changes)
	c.mu.Unlock()
	for _, candidate := range changes {
		byRule := slices.ContainsFunc(rules, func(r rule) bool { return r.applies(candidate, refusal) }) && (c.Applying || c.mayExist(ctx, candidate))
		if byRule || refusal.Reason == cluster.Invalid && c.widensSchema(ctx, candidate, object) {
			return candidate.kind.Kind + " " + candidate.displayName()
		}
	}
	return ""
}

// mayExist is false of an object that the apply will create: that cannot have refused anything.
func (c *Changes) mayExist(ctx context.Context, candidate change) bool {
	apiVersion, _ := candidate.template.Get("apiVersion").Text()
	namespace, _ := candidate.namespace.Text()
	name, _ := candidate.name.Text()
	live, err := c.Client.Get(ctx, artifact.Ref{APIVersion: apiVersion, Kind: candidate.kind.Kind, Namespace: namespace, Name: name})
	return live != nil || err != nil // a name that is not known yet is an error too
}

func (r rule) applies(candidate change, refusal *cluster.Error) bool {
	match := r.refusal.FindStringSubmatch(refusal.Message)
	if match == nil || !slices.Contains(r.kinds, candidate.kind.Kind) || len(match) > 1 && !mayBe(candidate.name, match[1:]...) {
		return false
	}
	if candidate.kind == kinds.Namespace {
		return mayBe(candidate.name, refusal.Namespace)
	}
	scope, _ := kinds.Scope(candidate.kind)
	return scope == policy.Cluster || mayBe(candidate.namespace, refusal.Namespace)
}

// mayBe is true of any value that is not known yet.
func mayBe(value *expr.Value, texts ...string) bool {
	text, known := value.Text()
	return !known || slices.Contains(texts, text)
}
