package faults

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

// snapshot holds the objects of a fixture by kind and name, without what must differ between fixtures.
type snapshot map[string]string

var (
	// uniqueKind matches a subject's kind, and its plural.
	uniqueKind = regexp.MustCompile(`[Ss]wept[a-z0-9]+`)
	// uniqueNamespace matches a fixture's namespace, also as a part of an id.
	uniqueNamespace = regexp.MustCompile(`(?:test-|Test)[A-Za-z0-9]{7}`)
	// digests depend on the fixture's names.
	digests = regexp.MustCompile(`[0-9a-f]{32,}`)
)

// anonymize takes a fixture's own names out of a text.
func anonymize(text string) string {
	return uniqueKind.ReplaceAllString(uniqueNamespace.ReplaceAllString(text, "NAMESPACE"), "KIND")
}

// observe returns the fixture's objects, and the values that must stay the same from run to run.
func (s *fixture) observe() (snapshot, map[string]string) {
	objects, data := snapshot{}, map[string]string{}
	// The objects must agree with each other on these.
	consistent := map[string]string{}
	for _, object := range s.objects() {
		name := anonymize(object.GetKind() + " " + object.GetName())
		objects[name] = comparedFields(object)
		switch name {
		case "PersistentVolumeClaim data":
			consistent["PVC_UID"] = string(object.GetUID())
		case "Secret typekro-KIND-shop-inputs":
			consistent["PASSWORD"] = object.Field(".data.password")
			data["the password"] = consistent["PASSWORD"]
		case "ConfigMap scaffold", "ConfigMap create":
			continue // the update prunes them
		}
		if s.definitions != nil && object.GetKind() == "ResourceGraphDefinition" {
			consistent["COMPOSITION_TOKEN"] = object.GetAnnotations()["typekro.io/token"]
		}
		if s.moves() && (object.GetKind() == s.kind || object.GetNamespace() == "") {
			continue // only kro has them
		}
		data["the UID of "+name] = string(object.GetUID())
	}
	if inventory := s.inventory(); inventory != nil {
		objects["the inventory"], consistent["TOKEN"] = summary(inventory), inventory.Token
	}
	for name, text := range objects {
		for word, value := range consistent {
			text = strings.ReplaceAll(text, value, word)
		}
		objects[name] = anonymize(digests.ReplaceAllString(text, "DIGEST"))
	}
	return objects, data
}

// objects lists by kind and not by label, so that it finds an object that has lost its labels.
func (s *fixture) objects() []*kube.Object {
	objects := s.List("ConfigMap")
	if s.owner().IsDefinition() || s.definitions != nil {
		objects = append(objects, s.Find("ResourceGraphDefinition", strings.ToLower(s.kind)))
		objects = append(objects, s.List("CustomResourceDefinition", "kro.run/resource-graph-definition-name="+strings.ToLower(s.kind))...)
	}
	if !s.owner().IsDefinition() {
		objects = slices.Concat(objects, s.List("Secret"), s.List("PersistentVolumeClaim"), s.List("Deployment"))
	}
	if s.instanceKind != "" {
		objects = append(objects, s.List(s.instanceKind)...)
	}
	return slices.DeleteFunc(objects, func(o *kube.Object) bool {
		return o == nil || o.GetName() == "kube-root-ca.crt" || o.GetKind() == "ConfigMap" && o.GetName() == s.owner().InventoryRef().Name
	})
}

func (s *fixture) inventory() *artifact.Inventory {
	stored, err := inventory.NewStore(s.admin).Reread(s.t.Context(), s.owner())
	if err != nil {
		s.t.Fatal(err)
	}
	if stored == nil {
		return nil
	}
	return &stored.Inventory
}

func comparedFields(object *kube.Object) string {
	ownership := map[string]string{}
	maps.Copy(ownership, object.GetLabels())
	maps.Copy(ownership, object.GetAnnotations())
	// The fence shows only that an earlier run was killed while it deleted.
	maps.DeleteFunc(ownership, func(key, _ string) bool {
		return !artifact.IsOurKey(key) && key != "kro.run/reconcile" && key != artifact.KRONodeLabel || key == "typekro.io/fence"
	})
	text, _ := json.MarshalIndent(map[string]any{ // what came as JSON encodes
		"ownership": ownership, "spec": object.Object["spec"], "data": object.Object["data"], "terminating": object.GetDeletionTimestamp() != nil,
	}, "", " ")
	return string(text)
}

func summary(inventory *artifact.Inventory) string {
	lines := []string{fmt.Sprint("phase ", inventory.Phase, ", superseding ", inventory.Supersedes)}
	for _, entry := range inventory.Entries {
		lines = append(lines, fmt.Sprint(entry.Node, " is ", entry.Ref, ", ", entry.Role, ", adopted: ", entry.Adopted))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}
