package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

// checkCRD compares a definition with the CRD that its kind has now, which may
// be one that an earlier RGD left. next is nil if the graph was not compiled.
func (c *Checker) checkCRD(ctx context.Context, rgd cluster.Object, next *compiled) (diag.List, error) {
	if artifact.InstanceKind(rgd).Kind == "" {
		return nil, nil
	}
	stored, err := c.client.Get(ctx, crdRef(rgd))
	if err != nil {
		return nil, err
	}
	if stored == nil || cluster.IsTerminating(stored) {
		return c.checkRivals(ctx, rgd)
	}
	var live extv1.CustomResourceDefinition
	if err := convert(stored, &live); err != nil {
		return nil, err
	}
	if problems := checkIdentity(rgd, &live); len(problems) > 0 || next == nil {
		return problems, nil
	}
	change, err := compare(&live, next.crd())
	switch {
	case err != nil:
		return nil, err
	case !change.noticed:
		return ignoredChanges(&live, next.crd())
	case len(change.breaking) == 0:
		return nil, nil
	}
	instances, err := c.storedInstances(ctx, rgd)
	return breakingChanges(change.breaking, allowsBreakingChanges(rgd), live.Name, refsOf(instances)), err
}

// checkRivals refuses a kind that another RGD defines, although KRO has not made its CRD yet.
// Between two RGDs that are both there already, KRO decides.
func (c *Checker) checkRivals(ctx context.Context, rgd cluster.Object) (diag.List, error) {
	ref := artifact.RefOf(rgd)
	all, err := c.client.List(ctx, cluster.Selection{APIVersion: ref.APIVersion, Kind: ref.Kind})
	if cluster.Is(err, cluster.Forbidden) {
		return nil, nil
	}
	var rivals []string
	for _, other := range all {
		if crdRef(other) == crdRef(rgd) && !cluster.IsTerminating(other) {
			rivals = append(rivals, cluster.Meta(other).GetName())
		}
	}
	if len(rivals) == 0 || slices.Contains(rivals, ref.Name) {
		return nil, err
	}
	return diag.List{diag.Errorf(diag.KindTaken, "the ResourceGraphDefinition %q defines the kind %s too, and KRO gives a kind to only one", rivals[0], artifact.InstanceKind(rgd).Kind).
		At(diag.Argument("kind")).Fix("Choose another kind, or another group in api_version, or delete that definition first.")}, nil
}

// checkIdentity refuses what KRO can change of no CRD.
func checkIdentity(rgd cluster.Object, live *extv1.CustomResourceDefinition) diag.List {
	kind, creator := artifact.InstanceKind(rgd), live.Labels[artifact.KROGraphLabel]
	refuse := func(argument, remedy, format string, args ...any) diag.List {
		return diag.List{diag.Errorf(diag.KindTaken, format, args...).At(diag.Argument(argument)).
			Fix("%s, or choose another kind. To start over, delete the instances, their definition and CustomResourceDefinition %s first.", remedy, live.Name)}
	}
	scope := cluster.Text(rgd, "spec", "schema", "scope")
	switch {
	case creator == "":
		return diag.List{diag.Errorf(diag.KindTaken, "CustomResourceDefinition %s exists, and KRO did not make it", live.Name).
			At(diag.Argument("kind")).Fix("Choose another kind, or another group in api_version.")}
	case creator != cluster.Text(rgd, "metadata", "name"):
		return refuse("name", fmt.Sprintf("Use the name %q", creator), "the kind %s belongs to the definition %q, and KRO gives it to none of another name", kind.Kind, creator)
	case live.Spec.Names.Kind != kind.Kind:
		return refuse("kind", "Keep the spelling", "the kind %s has the same plural as %s, which is installed", kind.Kind, live.Spec.Names.Kind)
	case scope != string(live.Spec.Scope):
		return refuse("scope", "Keep the scope", "the kind %s has the scope %s, which cannot be changed", kind.Kind, live.Spec.Scope)
	case live.Spec.Versions[0].Name != kind.Version:
		return refuse("api_version", "Keep the version", "the kind %s has the version %s, which KRO cannot change", kind.Kind, live.Spec.Versions[0].Name)
	}
	return nil
}

func breakingChanges(changes []breakingChange, allowed bool, crd string, instances []artifact.Ref) diag.List {
	remedy := fmt.Sprintf("Undo the change, or set allow_breaking_changes = true. If the kind has no instances, deleting CustomResourceDefinition %s will also do.", crd)
	if len(instances) > 0 {
		remedy = fmt.Sprintf("Undo the change, or set allow_breaking_changes = true once you are sure that it suits %s.", artifact.Enumerate(instances))
	}
	// One diagnostic holds them all, as Terraform shows only the first of similar warnings.
	lines := make([]string, len(changes))
	for i, change := range changes {
		lines[i] = "\n  " + fieldPath(change.path) + ": " + change.what
	}
	slices.Sort(lines)
	if allowed {
		return diag.List{diag.Warningf(diag.BreakingChange, "allow_breaking_changes lets these changes to the schema through:%s", strings.Join(lines, "")).
			Fix("Instances lose the fields that the schema no longer has, and keep values that it no longer allows.")}
	}
	return diag.List{diag.Errorf(diag.BreakingChange, "KRO refuses these changes to the schema:%s", strings.Join(lines, "")).Fix("%s", remedy)}
}

// fieldPath shortens a path through a schema to the path through its objects.
func fieldPath(schemaPath string) string {
	return strings.TrimPrefix(strings.ReplaceAll("."+strings.TrimPrefix(schemaPath, "."), ".properties.", "."), ".")
}

// ignoredChanges lists the differences of a CRD that KRO takes for up to date.
func ignoredChanges(live, next *extv1.CustomResourceDefinition) (diag.List, error) {
	var before, after cluster.Object
	if err := convert(live.Spec.Versions[0].Schema.OpenAPIV3Schema, &before); err != nil {
		return nil, err
	}
	if err := convert(next.Spec.Versions[0].Schema.OpenAPIV3Schema, &after); err != nil {
		return nil, err
	}
	var paths []string
	for _, path := range fields.Changes(before, after) {
		// Another release of KRO may describe its own fields otherwise.
		if !path.HasPrefix(expr.Keys("properties", "status", "properties", "conditions")) {
			paths = append(paths, fieldPath(path.String()))
		}
	}
	paths = slices.Concat(paths, unmet("labels", live.Labels, next.Labels), unmet("annotations", live.Annotations, next.Annotations))
	if len(paths) == 0 {
		return nil, nil
	}
	slices.Sort(paths)
	return diag.List{diag.Warningf(diag.ChangeIgnored, "KRO does not notice these changes, and leaves CustomResourceDefinition %s as it is: %s", live.Name, strings.Join(paths, ", ")).
		Fix("They take effect with the next change that it does notice. Changing a field's description is enough.")}, nil
}

func unmet(field string, live, wanted map[string]string) []string {
	var paths []string
	for key, value := range wanted {
		if live[key] != value {
			paths = append(paths, expr.Keys("metadata", field, key).String())
		}
	}
	return paths
}
