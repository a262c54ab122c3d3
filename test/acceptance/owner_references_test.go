package acceptance

import (
	"fmt"
	"testing"
)

// On direct the instance is no object, so the garbage collector would take its dependents for orphans.
func TestOnDirectAnOwnerReferenceToTheInstanceIsLeftOut(t *testing.T) {
	a := newCLIApp(t)
	const instance = `{apiVersion: kro.run/v1alpha1, kind: "${schema.kind}", name: "${schema.metadata.name}", uid: "${schema.metadata.uid}", blockOwnerDeletion: true}`
	const computed = `'${[{"apiVersion": schema.apiVersion, "kind": schema.kind, "name": schema.metadata.name, "uid": schema.metadata.uid, "controller": false}]}'`
	owned := func(id, references, options string) string {
		return fmt.Sprintf("%[1]s: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: %[1]s, ownerReferences: %[2]s}}, %[3]s}\n", id, references, options)
	}
	resources := configMapEntry("parent", `uid: "${schema.metadata.uid}"`) +
		owned("literal", "["+instance+"]", "") + owned("computed", computed, "") +
		owned("literalchild", "["+instance+"]", "owned_by: parent") + owned("computedchild", computed, "owned_by: parent")
	a.deploy(resources).MustSucceed()

	parent := a.k.UID("ConfigMap", "parent")
	for name, owners := range map[string]string{"literal": "", "computed": "", "literalchild": parent, "computedchild": parent} {
		a.k.Get("ConfigMap", name).MustHave(".metadata.ownerReferences[*].uid", owners)
	}
	a.start("diff", resources).Wait().MustSucceed()
}
