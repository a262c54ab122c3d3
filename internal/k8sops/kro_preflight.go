package k8sops

import (
	"context"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/preflight"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// installPatience is how long a kind that a graph uses may take to be served.
const installPatience = 30 * time.Second

// literal gives a resource of the definition side, which has no expressions of ours.
func literal(n *node) cluster.Object {
	object, _ := n.Desired.JSON().(cluster.Object)
	return object
}

func (r *run) definitionOf(rgd *node) preflight.Definition {
	definition := preflight.Definition{RGD: literal(rgd)}
	r.secrets.Derived(declare(rgd.Resource, definition.RGD).Secrets())
	for _, n := range r.graph.order {
		if n.Role == artifact.RolePrerequisite {
			definition.Prerequisites = append(definition.Prerequisites, literal(n))
		}
	}
	for _, n := range r.graph.order[:slices.Index(r.graph.order, rgd)] {
		if n.Role == artifact.RoleGraph {
			definition.Singletons = append(definition.Singletons, literal(n))
		}
	}
	return definition
}

// vet comes before each write, and stops that of an RGD that KRO would not take well.
func (r *run) vet(ctx context.Context, rgd *node) error {
	if rgd.Role != artifact.RoleGraph || rgd.vetted.Load() {
		return nil
	}
	definition, start := r.definitionOf(rgd), time.Now()
	var problems diag.List
	for attempt := 0; attempt == 0 || problems.Has(diag.KindMissing) && time.Since(start) < installPatience && pause(ctx, attempt) == nil; attempt++ {
		found, err := r.preflight.Check(ctx, definition)
		if attempt > 0 && cluster.IsInterruption(err) {
			break
		} else if err != nil {
			return err
		}
		problems = found
	}
	if !problems.HasErrors() {
		r.add(problems...)
		rgd.vetted.Store(true)
	}
	return problems.Err()
}

// vetDefinitions foretells what KRO would make of the RGDs that the plan writes.
func (h *rehearsal) vetDefinitions(ctx context.Context, replaces bool) error {
	for _, n := range h.graph.order {
		if n.Role != artifact.RoleGraph || !n.writes() || !isNamed(literal(n)) || artifact.RefOf(literal(n)).Name == "" {
			continue
		}
		definition := h.definitionOf(n)
		var err error
		if definition.Fresh, err = h.startsAfresh(ctx, replaces); err != nil {
			return err
		}
		problems, err := h.preflight.Check(ctx, definition)
		problems.Add(describe(h.requireKRO(ctx, n), "")...)
		if err == nil && !problems.HasErrors() && !replaces {
			var reach diag.List
			reach, err = h.preflight.Reach(ctx, definition.RGD)
			problems.Add(reach...)
		}
		for _, problem := range problems {
			h.add(h.softened(problem))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startsAfresh reports whether a replacement of the owner first deletes its generated CRD.
func (h *rehearsal) startsAfresh(ctx context.Context, replaces bool) (bool, error) {
	if !replaces {
		return false, nil
	}
	stored, err := h.ledger.Read(ctx, h.plan.Owner)
	return stored != nil && slices.ContainsFunc(stored.Entries, func(entry artifact.Entry) bool {
		return entry.Role == artifact.RoleGeneratedCRD && entry.Lifecycle.Deletion == policy.DeleteWhenUnused
	}), err
}

// softened makes a warning of what another resource of the same apply may mend first.
func (h *rehearsal) softened(problem diag.Diagnostic) diag.Diagnostic {
	if problem.Code == diag.KROMissing || problem.Code == diag.KindMissing || problem.Code == diag.GraphRefused && h.mode == write.ReadOnly {
		problem.Severity = diag.SeverityWarning
		problem.Message += ". The apply fails, unless an earlier step of it sees to that"
	}
	return problem
}

// vetTransition looks at the moment between the write of a new graph and that of a new spec.
func (r *run) vetTransition(ctx context.Context, earlier []artifact.Entry) error {
	instance := r.graph.byID[artifact.InstanceID]
	if instance == nil {
		return nil
	}
	children := slices.DeleteFunc(slices.Clone(earlier), func(entry artifact.Entry) bool { return entry.Role != artifact.RoleGraphChild })
	problems, err := r.preflight.Transition(ctx, preflight.Change{
		Definition: r.definitionOf(r.graph.byID[artifact.GraphID]), Instance: literal(instance), Children: children,
	})
	r.add(problems...)
	if cluster.Is(err, cluster.Forbidden) {
		return nil // who may not read the definition does not write it either
	}
	return err
}
