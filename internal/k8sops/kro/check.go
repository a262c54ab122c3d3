package kro

import (
	"context"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/preflight"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/secrets"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Checker finds out what KRO would make of a plan's RGDs. It only reads.
type Checker struct {
	Graph     *walk.Graph
	Client    *cluster.Client
	Preflight *preflight.Checker
	Reporter  *report.Reporter
}

// literal gives one of a composition's shared objects, which has no expressions of ours.
func literal(n *walk.Node) cluster.Object {
	object, _ := n.Desired.JSON().(cluster.Object)
	return object
}

func (c Checker) definitionOf(rgd *walk.Node) preflight.Definition {
	definition := preflight.Definition{RGD: literal(rgd)}
	secrets.Declare(rgd.Resource, definition.RGD, c.Reporter)
	for i, n := range c.Graph.Nodes {
		switch {
		case n.Role == artifact.RolePrerequisite:
			definition.Prerequisites = append(definition.Prerequisites, literal(n))
		case n.Role == artifact.RoleGraph && i < slices.Index(c.Graph.Nodes, rgd):
			definition.Singletons = append(definition.Singletons, literal(n))
		}
	}
	return definition
}

// requireKRO tells a cluster without KRO from a kind that is about to be served.
func (c Checker) requireKRO(ctx context.Context, rgd *walk.Node) error {
	_, err := c.Client.Resolve(ctx, rgd.Identity.APIVersion, rgd.Identity.Kind)
	if cluster.Is(err, cluster.KindNotServed) {
		return diag.Errorf(diag.KROMissing, "the cluster does not serve %s in %s", rgd.Identity.Kind, rgd.Identity.APIVersion).
			Fix("Install KRO, for example with %s, or use %s.", diag.Text{Provider: "typekro_runtime_bootstrap", CLI: "typekro bootstrap"}, policy.Direct.Setting())
	}
	return err
}

// PlanCheck says how a plan's RGDs are to be checked.
type PlanCheck struct {
	// Replaces says that the composition is deleted first, and Earlier is then its inventory, or nil.
	Replaces bool
	Earlier  *inventory.Stored
	// ReadOnly says that the plan sends no dry runs.
	ReadOnly bool
}

// CheckDefinitions reports what KRO would refuse of the RGDs that a plan writes.
func (c Checker) CheckDefinitions(ctx context.Context, check PlanCheck) error {
	for _, n := range c.Graph.Nodes {
		if n.Role != artifact.RoleGraph || !n.Writes() || artifact.RefOf(literal(n)).Name == "" {
			continue
		}
		definition := c.definitionOf(n)
		definition.Fresh = check.Earlier != nil && slices.ContainsFunc(check.Earlier.Entries, func(entry artifact.Entry) bool {
			return entry.Role == artifact.RoleGeneratedCRD && entry.Lifecycle.Deletion == policy.DeleteWhenUnused
		})
		problems, err := c.Preflight.Check(ctx, definition)
		problems.Add(report.Describe(c.requireKRO(ctx, n), "")...)
		if n.ID == artifact.GraphID {
			problems.Add(c.checkVersion(ctx)...)
		}
		if err == nil && !problems.HasErrors() && !check.Replaces {
			var reach diag.List
			reach, err = c.Preflight.Reach(ctx, definition.RGD)
			problems.Add(reach...)
		}
		for _, problem := range problems {
			// Another resource of the same apply may fix these first.
			if problem.Code == diag.KROMissing || problem.Code == diag.KindMissing || problem.Code == diag.GraphRefused && check.ReadOnly {
				problem.Severity = diag.SeverityWarning
				problem.Message += ". The apply fails, unless an earlier step of it fixes that"
			}
			c.Reporter.Add(problem)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// CheckTransition looks at the moment between the write of a new graph and that of a new spec.
func (c Checker) CheckTransition(ctx context.Context, earlier []artifact.Entry) error {
	instance := c.Graph.Node(artifact.InstanceID)
	if instance == nil || c.Graph.Plan.ExternalGraph {
		return nil
	}
	children := artifact.WithRole(earlier, artifact.RoleGraphChild)
	problems, err := c.Preflight.Transition(ctx, preflight.Change{
		Definition: c.definitionOf(c.Graph.Node(artifact.GraphID)), Instance: literal(instance), Children: children,
	})
	c.Reporter.Add(problems...)
	if cluster.Is(err, cluster.Forbidden) {
		return nil // a user who may not read the RGD does not write it either
	}
	return err
}

// IsGraphLive reports whether the server has the instance's schema, and not one
// that this same apply is about to replace.
func (c Checker) IsGraphLive(ctx context.Context) bool {
	ref, _ := c.Graph.Plan.GraphRef()
	live, err := c.Client.GetManaged(ctx, ref)
	return err == nil && c.Graph.Plan.RunsOn(live)
}

// CheckNewChildren refuses children that exist already as another instance's. KRO
// would take such an object without asking, and delete it with its own instance. It reports, by position, which children KRO will take over.
func (c Checker) CheckNewChildren(ctx context.Context, children []artifact.Entry) ([]bool, error) {
	return parallel.Map(children, func(child artifact.Entry) (bool, error) {
		live, err := c.Client.Get(ctx, child.Ref)
		exists := ownership.WouldKROTakeOver(live, c.Graph.Plan.Owner)
		if exists {
			err = c.checkTakeover(ctx, child, live)
		}
		if preflight.HidesChild(err) {
			return exists, nil
		}
		return exists, err
	})
}

func (c Checker) checkTakeover(ctx context.Context, child artifact.Entry, live cluster.Object) error {
	verdict, err := c.Preflight.JudgeTakeover(ctx, preflight.Takeover{
		Owner: c.Graph.Plan.Owner, Node: child.Node, Live: live, MayTakeRetained: c.Graph.Node(artifact.InstanceID).Apply.Adopts(),
	})
	if err == nil && verdict.Severity == diag.SeverityError {
		return verdict
	} else if err == nil {
		c.Reporter.Add(verdict)
	}
	return err
}

// CheckAdmitted names the fields of an instance's spec that the server did not store.
func CheckAdmitted(sent, stored cluster.Object) error {
	dropped := fields.Dropped(sent["spec"], stored["spec"], expr.Keys("spec"))
	if len(dropped) == 0 {
		return nil
	}
	return diag.Errorf(diag.SpecPruned, "%s was stored without %s", artifact.RefOf(sent), artifact.Enumerate(dropped)).
		Fix("The generated CRD probably still has an older schema. Look at the conditions of the ResourceGraphDefinition, then apply again.")
}
