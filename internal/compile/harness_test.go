package compile_test

import (
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/offlinekro"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// deployment is a composition and an instance, compiled for one target.
type deployment struct {
	definition, instance *artifact.Plan
	preview              *preview.Preview
	// graph is the RGD as KRO has compiled it, on kro.
	graph offlinekro.Graph
}

func capture(t sketch.T, target policy.Target, arguments *expr.Value) *plan.Composition {
	t.Helper()
	c, problems := sketch.Capture(arguments.With("target", expr.String(string(target))))
	return sketch.Must(t, c, problems)
}

func deploy(t sketch.T, target policy.Target, composition, instance string) deployment {
	t.Helper()
	return deployValues(t, target, sketch.Arguments(t, composition), sketch.Instance(t, instance))
}

// deployValues also has KRO's builder accept every RGD that it compiles.
func deployValues(t sketch.T, target policy.Target, arguments *expr.Value, in plan.Instance) deployment {
	t.Helper()
	return deployCaptured(t, capture(t, target, arguments), in)
}

func deployCaptured(t sketch.T, c *plan.Composition, in plan.Instance) deployment {
	t.Helper()
	var d deployment
	d.definition, d.instance = sketch.Compile(t, c, in)
	previewed, problems := preview.Of(d.instance)
	d.preview = sketch.Must(t, previewed, problems)
	for _, resource := range d.definition.Resources {
		if resource.Role != artifact.RoleGraph || !d.definition.Known() {
			continue
		}
		var err error
		if d.graph, err = offlinekro.Build(resource.Desired.JSON()); err != nil {
			t.Fatalf("KRO refuses the RGD: %v\n%s", err, sketch.JSON(t, resource.Desired.JSON()))
		}
	}
	return d
}

// refusals returns what compiling both sides of a sound composition reports.
func refusals(t sketch.T, target policy.Target, composition, instance string) diag.List {
	t.Helper()
	c := capture(t, target, sketch.Arguments(t, composition))
	_, problems := compile.Definition(c)
	_, more := compile.Instance(c, sketch.Instance(t, instance))
	return append(problems, more...).Distinct()
}

func resourceOf(t sketch.T, p *artifact.Plan, id string) *artifact.Resource {
	t.Helper()
	resource, found := p.Resource(id)
	if !found {
		t.Fatalf("there is no resource %q in %v", id, outline(p))
	}
	return resource
}

// outline lists a plan's resources as "ID ROLE OPERATION".
func outline(p *artifact.Plan) []string {
	var lines []string
	for _, r := range p.Resources {
		lines = append(lines, strings.Join([]string{r.ID, string(r.Role), string(r.Operation)}, " "))
	}
	return lines
}

// reconcile has KRO's runtime make the children. Live is YAML, by node.
func (d deployment) reconcile(t sketch.T, live string) offlinekro.Outcome {
	t.Helper()
	fields, given := map[string]map[string]any{}, sketch.Arguments(t, live)
	for _, id := range given.Keys() {
		fields[id] = given.Get(id).JSON().(map[string]any)
	}
	instance := resourceOf(t, d.instance, artifact.InstanceID).Desired.WithPath(expr.Int(1), "metadata", "generation")
	outcome, err := d.graph.Run(instance.JSON().(map[string]any), fields)
	if err != nil {
		t.Fatalf("KRO fails: %v", err)
	}
	return outcome
}

// children returns the previewed objects of the active nodes, as a template gives them.
func (d deployment) children() map[string][]map[string]any {
	objects := map[string][]map[string]any{}
	for id, entry := range d.preview.Objects {
		if !entry.Inactive && (entry.Role == artifact.RoleApplication || entry.Role == artifact.RoleGraphChild) {
			objects[id] = entry.Objects
		}
	}
	return bare(objects)
}

// bare removes what the two targets add to a template: the namespace, and ownership labels and annotations.
func bare(objects map[string][]map[string]any) map[string][]map[string]any {
	for id, items := range objects {
		objects[id] = []map[string]any{}
		for _, object := range items {
			tree := expr.Keys("metadata", "namespace").Remove(object)
			for _, label := range []string{"kro.run/collection-index", "kro.run/collection-size"} {
				tree = expr.Keys("metadata", "labels", label).Remove(tree)
			}
			tree = expr.Keys("metadata", "annotations", artifact.PassAnnotation).Remove(tree)
			for _, field := range []string{"labels", "annotations"} {
				tree = expr.Keys("metadata", field).Replace(tree, func(entries any) (any, bool) { return entries, !cmp.Equal(entries, map[string]any{}) })
			}
			objects[id] = append(objects[id], expr.FromJSON(tree).JSON().(map[string]any))
		}
	}
	return objects
}

// status computes the status as if each object were live just as it is
// previewed. Of a collection it knows only the size.
func (d deployment) status(t sketch.T) map[string]any {
	t.Helper()
	scope, _ := d.instance.Bindings.Predicted(nil)
	for id, entry := range d.preview.Objects {
		if entry.Collection && !entry.Inactive {
			scope[id] = expr.Variable{Data: make([]any, len(entry.Objects))}
		} else if !entry.Inactive {
			scope[id] = expr.Variable{Data: entry.Objects[0], Schema: kinds.Schema(artifact.RefOf(entry.Objects[0]).GroupVersionKind())}
		}
	}
	status := map[string]any{}
	for _, projection := range d.instance.Status {
		value, err := projection.Value.Eval(scope)
		if err != nil && !expr.IsPending(err) {
			t.Fatalf("status.%s: %v", projection.Path, err)
		}
		if value != nil {
			status = projection.Path.Set(status, value)
		}
	}
	return status
}

// onBothTargets checks that the direct target, the preview on kro and KRO's own
// runtime all give the same objects, and returns the direct deployment.
func onBothTargets(t sketch.T, arguments *expr.Value, in plan.Instance) deployment {
	t.Helper()
	direct, kro := deployValues(t, policy.Direct, arguments, in), deployValues(t, policy.KRO, arguments, in)
	if diff := cmp.Diff(direct.children(), kro.children()); diff != "" {
		t.Errorf("the previews differ (-direct +kro):\n%s", diff)
	}
	outcome := kro.reconcile(t, "")
	if diff := cmp.Diff(direct.children(), bare(outcome.Objects)); diff != "" {
		t.Errorf("the objects differ (-direct +KRO):\n%s", diff)
	}
	status := direct.status(t)
	for _, projection := range kro.instance.Status {
		ours, _ := projection.Path.Get(status)
		if theirs, _ := projection.Path.Get(outcome.Status); projection.Persisted && !cmp.Equal(ours, theirs) {
			t.Errorf("status.%s is %v on direct, and %v for KRO", projection.Path, ours, theirs)
		}
	}
	return direct
}
