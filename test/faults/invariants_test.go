package faults

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const (
	pvc     = "PersistentVolumeClaim"
	pvcSpec = "{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"
	// backup is a PVC that is not the instance's, although it has the instance's annotations.
	backup = "backup"
)

// volumesGraph has a PVC that stays, one that the update prunes, one that the update
// adds, one that the update retains on direct, and a ConfigMap that it changes.
const volumesGraph = `
name: %s
kind: %s
revision: "1"
target: %s
schema: {mode: string}
resources:
	data: {template: {<<PersistentVolumeClaim data>>, spec: ` + pvcSpec + `}}
	archive: {template: {<<PersistentVolumeClaim archive>>, spec: ` + pvcSpec + `}}
	config: {template: {<<ConfigMap config>>, data: {mode: "${schema.spec.mode}", volume: "${data.metadata.uid}"}}}
	old: {include_when: ["${schema.spec.mode == 'create'}"], template: {<<PersistentVolumeClaim old>>, spec: ` + pvcSpec + `}}
	new: {include_when: ["${schema.spec.mode == 'update'}"], template: {<<PersistentVolumeClaim new>>, spec: ` + pvcSpec + `}}
`

// declaredPVCs lists the PVCs that volumesGraph has after each operation.
var declaredPVCs = map[operation][]string{create: {"archive", "data", "old"}, update: {"archive", "data", "new"}}

// volumes is an instance of volumesGraph.
type volumes struct{ instance }

func newVolumes(t *testing.T, target policy.Target) subject {
	return volumes{newInstanceOf(t, volumesGraph, target)}
}

func (v volumes) setUp(t *testing.T) *fixture {
	f := v.newFixture(t, v.kind)
	for _, op := range []operation{create, update} {
		composition := v.composition
		if composition.Target == policy.KRO {
			f.instanceKind = v.kind
		} else if op == update {
			composition = sketch.Composition(t, strings.Replace(v.text, "archive: {", "archive: {lifecycle: {deletion: retain}, ", 1))
		}
		compiled, problems := compile.Instance(composition, sketch.Instance(t, fmt.Sprintf("{namespace: %s, spec: {mode: %s}}", f.Namespace, op)))
		f.plans[op] = sketch.Must(t, compiled, problems)
	}
	return f
}

func ourKeys(entries map[string]string) map[string]string {
	entries = maps.Clone(entries)
	maps.DeleteFunc(entries, func(key, _ string) bool { return !strings.HasPrefix(key, "typekro.io/") })
	return entries
}

// isRetained reports whether an object says that it is to be kept, or that it has been.
func isRetained(object *kube.Object) bool {
	annotations := object.GetAnnotations()
	return annotations["typekro.io/deletion"] == string(policy.Retain) || annotations["typekro.io/retained-from"] != ""
}

// protectDeclared protects the PVCs that exist and that an operation declares, and no other of the instance's.
func (i *interference) protectDeclared(op operation) {
	i.unprotectUndeclared(op)
	for _, object := range i.List(pvc) {
		if object.GetDeletionTimestamp() == nil && (slices.Contains(declaredPVCs[op], object.GetName()) || isRetained(object)) {
			i.protected[object.GetName()] = object
		}
	}
}

// unprotectUndeclared lets an operation delete the instance's PVCs that it does not declare, unless they are retained.
func (i *interference) unprotectUndeclared(op operation) {
	maps.DeleteFunc(i.protected, func(name string, lastSeen *kube.Object) bool {
		return name != backup && !slices.Contains(declaredPVCs[op], name) && !isRetained(cmp.Or(i.Find(pvc, name), lastSeen))
	})
}

// checkProtected fails if a PVC that is retained, foreign or declared by the winning run was deleted.
func (i *interference) checkProtected() error {
	for name, before := range i.protected {
		if object := i.Find(pvc, name); object == nil || object.GetUID() != before.GetUID() || object.GetDeletionTimestamp() != nil {
			return fmt.Errorf("the PVC %s was deleted", name)
		}
	}
	return nil
}

// managedObjects lists what is in the namespace, but for the inventory and what is not the instance's.
func (i *interference) managedObjects() []*kube.Object {
	return slices.DeleteFunc(i.objects(), func(object *kube.Object) bool { return object.GetName() == backup })
}

// checkDone fails unless the objects are those that a green operation promises.
func (i *interference) checkDone(op operation) error {
	var want, got []string
	if op != destroy {
		want = append(slices.Clone(declaredPVCs[op]), "config "+string(op))
	}
	if op != destroy && i.instanceKind != "" {
		want = append(want, "shop")
	}
	for _, object := range i.managedObjects() {
		if op != destroy || !isRetained(object) {
			got = append(got, strings.TrimSpace(object.GetName()+" "+object.Field(".data.mode")+object.Field(".metadata.deletionTimestamp")))
		}
	}
	slices.Sort(want)
	slices.Sort(got)
	if !slices.Equal(want, got) {
		return fmt.Errorf("the %s was green, and the objects are %q, not %q", op, got, want)
	}
	return nil
}

// checkNoOrphans fails if the instance has an object that its inventory does not list.
func (i *interference) checkNoOrphans() error {
	var entries []artifact.Entry
	if inventory := i.inventory(); inventory != nil {
		entries = inventory.Entries
	}
	for _, object := range i.managedObjects() {
		listed := slices.ContainsFunc(entries, func(entry artifact.Entry) bool { return entry.Key() == artifact.RefOf(object.Object).Key() })
		// KRO deletes its children with their instance, listed or not.
		isChild := i.instanceKind != "" && object.GetKind() != i.instanceKind
		if !listed && !isChild && !isRetained(object) && object.GetDeletionTimestamp() == nil {
			return fmt.Errorf("%s %s is in no inventory", object.GetKind(), object.GetName())
		}
	}
	return nil
}
