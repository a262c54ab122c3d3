package compile_test

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

const (
	instanceOwner = `{apiVersion: kro.run/v1alpha1, kind: "${schema.kind}", name: "${schema.metadata.name}", uid: "${schema.metadata.uid}"}`
	otherOwner    = `{apiVersion: v1, kind: ConfigMap, name: other, uid: other, controller: false}`
)

func ownedConfigMap(references string) string {
	return `resources: {a: {template: {<<ConfigMap>>, metadata: {name: a, ownerReferences: ` + references + `}}}}`
}

func TestThePreviewHasAnOwnerReferenceToTheInstanceOnlyOnKRO(t *testing.T) {
	metadata := func(target policy.Target, composition, id string) any {
		return deploy(t, target, composition, "").preview.Objects[id].Objects[0]["metadata"]
	}
	alone := ownedConfigMap("[" + instanceOwner + "]")
	sketch.WantTree(t, metadata(policy.Direct, alone, "a"), `{name: a, namespace: default}`)
	sketch.WantTree(t, metadata(policy.Direct, ownedConfigMap("["+instanceOwner+", "+otherOwner+"]"), "a"), `{name: a, namespace: default, ownerReferences: [`+otherOwner+`]}`)
	sketch.WantTree(t, metadata(policy.Direct, `resources: {inner: {composition: {`+alone+`}}}`, "innerA"), `{name: a, namespace: default}`)
	if onKRO := sketch.JSON(t, metadata(policy.KRO, alone, "a")); !strings.Contains(onKRO, "${schema.metadata.uid}") {
		t.Errorf("on kro the reference is gone: %s", onKRO)
	}
}

func TestOnDirectAComputedOwnerReferenceToTheInstanceIsLeftOut(t *testing.T) {
	const (
		instance = `{"apiVersion": "kro.run/v1alpha1", "kind": "App", "name": "shop", "uid": schema.metadata.uid, "controller": false}`
		other    = `{"apiVersion": "v1", "kind": "ConfigMap", "name": "other", "uid": "other", "controller": false}`
	)
	for references, want := range map[string]string{
		`'${[` + instance + `, ` + other + `]}'`:                        "[" + otherOwner + "]",
		`['${` + instance + `}', ` + otherOwner + `]`:                   "[" + otherOwner + "]",
		`'${schema.metadata.name == "shop" ? [` + instance + `] : []}'`: "[]",
		`'${schema.metadata.name == "" ? [` + instance + `] : omit()}'`: "[]",
		`[{apiVersion: v1, kind: ConfigMap, name: other, controller: false, uid: '${schema.metadata.name == "" ? schema.metadata.uid : "other"}'}]`: "[" + otherOwner + "]",
	} {
		compiled := deploy(t, policy.Direct, ownedConfigMap(references), "").instance
		scope, err := compiled.Bindings.Scope(map[string]any{"uid": "ours"}, nil)
		if err != nil {
			t.Fatal(err)
		}
		got, err := resourceOf(t, compiled, "a").Desired.Get("metadata", "ownerReferences").Eval(scope)
		if err != nil {
			t.Fatalf("%s: %v", references, err)
		}
		sketch.WantTree(t, got, want)
	}
}

func TestASensitiveOwnerReferenceStaysMaskedWhenItMoves(t *testing.T) {
	d := deploy(t, policy.Direct, `{inputs: {p: {sensitive: true}}, `+
		ownedConfigMap("["+instanceOwner+`, {apiVersion: v1, kind: ConfigMap, name: "${inputs.p}", uid: other}]`)+`}`, "")
	sketch.WantTree(t, resourceOf(t, d.instance, "a").SensitivePaths, `[metadata.ownerReferences]`)
}
