package k8sops

import (
	"context"
	"errors"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// foretell gives a node's objects as they would be after the apply, as far as that is known.
func (h *rehearsal) foretell(ctx context.Context, n *node, desired []cluster.Object) ([]cluster.Object, error) {
	if n.Selector() != nil && expr.IsConcrete(desired[0]) {
		return h.readSelection(ctx, n, desired[0])
	} else if n.Selector() != nil {
		return nil, diag.Errorf(diag.ObjectMissing, "the selector is not known yet")
	}
	if err := h.expect(n, desired, true); err != nil {
		return nil, err
	}
	objects, errs := make([]cluster.Object, len(desired)), make([]error, len(desired))
	steps := make([]step, len(desired))
	_ = forEach(ctx, desired, func(ctx context.Context, i int, object cluster.Object) error {
		steps[i], errs[i] = h.try(ctx, n, object)
		objects[i] = steps[i].foretold(object)
		return nil // every object's problem is wanted
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	h.steps[n] = steps
	return objects, errors.Join(errs...)
}

// foretold leaves out what a dry run makes up, and what the change may outdate.
func (s step) foretold(desired cluster.Object) cluster.Object {
	switch s.Effect {
	case write.Unchanged, write.Skipped:
		return s.After
	case write.Updated, write.Adopted:
		updated, _ := expr.Keys("status").Remove(fields.WithoutBookkeeping(s.After)).(cluster.Object)
		return expr.Keys("metadata", "uid").Set(updated, cluster.UID(s.Outcome.Before))
	default:
		return desired
	}
}

func (h *rehearsal) try(ctx context.Context, n *node, desired cluster.Object) (s step, err error) {
	if !n.writes() {
		return h.look(ctx, n, desired)
	}
	if s.Request, err = h.withImport(ctx, h.request(n, desired)); err != nil {
		return s, err
	}
	s.Mode, s.AssumeLive = h.mode, h.assumeLive
	if !h.checked[n.ID] || (n.Role == artifact.RoleInstance && !h.isGraphLive(ctx)) {
		s.Mode = write.ReadOnly
	}
	s.Outcome, err = write.Object(ctx, h.client, s.Request)
	heals := h.mayHeal(n, err)
	if !heals && s.Mode == write.DryRun && cluster.Is(err, cluster.Forbidden) {
		// A plan is often made with fewer rights than its apply.
		h.add(diag.Warningf(diag.Forbidden, "the object was not checked: %s", err).On(n.ID, "").Fix("The apply needs that right."))
		heals = true
	}
	if heals {
		s.Mode = write.ReadOnly
		s.Outcome, err = write.Object(ctx, h.client, s.Request)
	}
	h.saw(s.Outcome.Before)
	if !h.checked[n.ID] {
		return s, nil
	}
	for _, warning := range s.Warnings {
		h.add(warning.On(n.ID, ""))
	}
	return s, err
}

// isGraphLive reports whether the server has the instance's schema, and not one
// that this same apply is about to replace.
func (h *rehearsal) isGraphLive(ctx context.Context) bool {
	graph := h.graph.byID[artifact.GraphID]
	name, _ := graph.Identity.Name.Text()
	live, err := h.client.GetManaged(ctx, artifact.Ref{APIVersion: graph.Identity.APIVersion, Kind: graph.Identity.Kind, Name: name})
	return err == nil && h.plan.GraphDigest != "" && cluster.Meta(live).GetAnnotations()[artifact.GraphAnnotation] == h.plan.GraphDigest
}

// look reads an object that we do not write.
func (h *rehearsal) look(ctx context.Context, n *node, desired cluster.Object) (step, error) {
	s := step{Request: write.Request{Declared: declare(n.Resource, desired), Entry: h.entryOf(n, artifact.RefOf(desired))}}
	live, err := h.client.Get(ctx, s.Request.Entry.Ref)
	s.Outcome = write.Outcome{Effect: write.Unchanged, Before: live, After: live}
	h.secrets.Derived(s.Declared.Secrets())
	switch h.sawSource(live); {
	case live == nil:
		s.Effect, s.After = write.Created, s.Declared.Object()
	case n.Role == artifact.RoleGraphChild:
		if s.After = s.Declared.Applied(kroManager, live); len(fields.Changes(live, s.After)) > 0 {
			s.Effect = write.Updated
		}
	}
	return s, err
}

func kindSchema(n *node) *spec.Schema { return kinds.Schema(n.Identity.GroupVersionKind()) }

// mayHeal reports whether a dry run was refused only for lack of something that
// the apply may make or change first. The write is then rehearsed without the server.
func (h *rehearsal) mayHeal(n *node, err error) bool {
	if err == nil || cluster.Is(err, cluster.KindNotServed, cluster.WebhookNotReady, cluster.NamespaceMissing, cluster.NamespaceTerminating) {
		return err != nil
	}
	// Admission looks up service accounts, roles and classes, which are often made in the same apply.
	if cluster.Is(err, cluster.AdmissionRefused, cluster.Forbidden, cluster.Unavailable) {
		return strings.Contains(err.Error(), "not found") || strings.Contains(err.Error(), " was found")
	}
	changesSchema := func(other *node) bool {
		isCRD := kinds.IsCRD(other.Identity.GroupVersionKind().GroupKind())
		return isCRD && (h.checked[other.ID] || other.Operation == artifact.Require)
	}
	return cluster.Is(err, cluster.Invalid) && kindSchema(n) == nil && slices.ContainsFunc(h.graph.order, changesSchema)
}
