package rgd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// reservedStatus are the top-level status keys that KRO owns, and ours.
var reservedStatus = []string{"conditions", "state", "observedGeneration", artifact.ReservedField}

var orDirect = diag.Textf(", or use %s.", policy.Direct.Setting())

func refusal(node plan.Node, what, remedy string) diag.Diagnostic {
	return diag.Errorf(diag.Unsupported, "the kro target cannot %s", what).On(node.ID, "").At(node.Place).Fix("%s%s", remedy, orDirect)
}

// refusals lists what an RGD could not express, or KRO would misread.
func (s indexed) refusals() diag.List {
	problems := append(s.overwrittenLabel(), s.laterReservedIDs()...)
	for _, key := range reservedStatus {
		if field := s.Outputs[key]; field != nil {
			problems.Add(diag.Errorf(diag.StatusReserved, "on the kro target, the status key %q is reserved", key).
				On("", "status."+key).At(field.Place).Fix("Rename it%s", orDirect))
		}
	}
	if field := s.Schemas.Spec.SimpleSchema.Get(artifact.ReservedField); field != nil {
		problems.Add(diag.Errorf(diag.Unsupported, "the kro target keeps the spec field %q for artifact outputs", artifact.ReservedField).
			At(field.Place).Fix("Rename it%s", orDirect))
	}
	for _, node := range s.Nodes {
		switch {
		case !s.Outside[node.ID]:
			problems.Add(s.childRefusals(node)...)
			problems.Add(s.readRefusals(node, node.References())...)
		case s.read[node.ID] && node.IsCollection():
			problems.Add(refusal(node, "read a collection of hoisted Namespaces from the graph", "Compute their names from the spec again, set hoist_namespaces = false"))
		}
	}
	for _, projection := range s.Status.Projections {
		if projection.PersistedPath != nil {
			problems.Add(s.readRefusals(plan.Node{Place: projection.Value.Place}, projection.Value.References())...)
		}
	}
	return problems
}

// overwrittenLabel warns, once, of the label that KRO sets on every child.
func (s indexed) overwrittenLabel() diag.List {
	const key = artifact.KROManagedByLabel
	for _, node := range s.Nodes {
		if label := node.Desired.Get("metadata", "labels", key); label != nil && !s.Outside[node.ID] && !label.Equal(expr.String("kro")) {
			return diag.List{diag.Warningf(diag.Unsupported, `KRO sets the label %s to "kro" on every child, whatever the template says`, key).
				On(node.ID, "").At(label.Place).Fix("Remove the label, for example with an aspect%s", orDirect)}
		}
	}
	return nil
}

// laterReservedIDs warns of the ids and iterators that a later KRO refuses.
func (s indexed) laterReservedIDs() diag.List {
	const reserved = "graphengine"
	var warnings diag.List
	for _, node := range s.Nodes {
		if (node.ID == reserved || node.IsIterator(reserved)) && s.holds(node) {
			warnings.Add(diag.Warningf(diag.KROVersion, "KRO 0.10 and later reserve the id %q, and refuse a ResourceGraphDefinition that has it", reserved).
				On(node.ID, "").At(node.Place).Fix("Choose another id before you upgrade KRO."))
		}
	}
	return warnings
}

// childRefusals lists what KRO cannot do with one of the nodes that it handles.
func (s indexed) childRefusals(node plan.Node) diag.List {
	var problems diag.List
	if node.ID == artifact.SecretsVariable || len(node.ID) > plan.MaxIDLength {
		problems.Add(refusal(node, "take this id: it is reserved, or too long for a label", "Choose an id of at most 63 characters"))
	}
	if node.Selector() != nil && len(node.Readiness.ReadyWhen) > 0 {
		problems.Add(refusal(node, "evaluate ready_when on a selection", "Remove it"))
	}
	if node.Rerun != "" {
		problems.Add(refusal(node, "rerun a Job, as KRO never replaces a child, and recreates one that is gone",
			"Remove rerun and ttlSecondsAfterFinished, and put what the Job depends on into its name, such as a version or a hash of its image"))
	}
	if s.awaited[node.ID] {
		if _, ok := predicate(node, node.ID); !ok {
			problems.Add(refusal(node, "wait for the readiness strategy "+node.Readiness.Strategy.ID, `Set readiness = "exists" and state the condition in ready_when`))
		}
	}
	isCRD := kinds.IsCRD(node.Identity.GroupKind())
	for path, leaf := range node.Desired.Leaves() {
		if text, _ := leaf.Text(); !leaf.IsComputed() && !strings.Contains(text, "${") {
			continue
		}
		if isCRD && path[0].Key != "metadata" {
			problems.Add(refusal(node, "hold a CRD with ${ in it, as at "+path.String(), "Move the CRD to prerequisites"))
			break
		}
		if tooLong(leaf) {
			problems.Add(refusal(node, fmt.Sprintf("hold a text of over %d characters with ${ in it, as at %s", maxExpressionSize, path), "Split the text, move the object to prerequisites"))
		}
		if slices.ContainsFunc(path, func(step expr.Step) bool { return strings.Contains(step.Key, "[") }) {
			problems.Add(refusal(node, "compute a field under a key with a bracket in it, as at "+path.String(), "Write the whole map as one expression"))
		}
	}
	if defined, _, ok := plan.DefinedKind(node.Desired); ok && s.kinds[defined] {
		problems.Add(refusal(node, "install a CRD and use it in one graph, as every kind must exist when KRO compiles it", "Move the CRD to prerequisites"))
	}
	return problems
}

// readRefusals lists the references that would read something else in KRO than on the direct target.
func (s indexed) readRefusals(reader plan.Node, references []expr.Reference) diag.List {
	var problems diag.List
	for _, reference := range references {
		switch wholeSpec := reference.Root == expr.InstanceRoot && expr.Keys("spec").HasPrefix(reference.Path) && reference.Depth != expr.Presence; {
		case wholeSpec && len(plan.InputNames(s.Inputs, plan.ArtifactInput)) > 0:
			problems.Add(refusal(reader, "read the whole spec, in which it carries the artifact outputs", "Read the fields one by one"))
		case wholeSpec && s.readsMetadata():
			problems.Add(refusal(reader, "read the whole spec, in which it carries a digest of the labels and annotations that the graph reads", "Read the fields one by one"))
		}
		if !s.Outside[reference.Root] {
			continue
		}
		producer := s.byID[reference.Root]
		if producer.Singleton == nil {
			continue
		}
		for _, projection := range producer.Singleton.Status.Projections {
			if field := expr.Keys("status").Join(projection.Path...); projection.PersistedPath == nil && !isInlined(projection) && reference.Path.Overlaps(field) {
				problems.Add(refusal(reader, "read "+producer.ID+"."+field.String()+", which KRO does not store",
					"Make that status field of the singleton a constant, or one that KRO can store"))
			}
		}
	}
	return problems
}
