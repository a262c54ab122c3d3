package acceptance

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

// applyDocuments applies rendered YAML in order, and deletes it in reverse when the test ends.
func applyDocuments(t *testing.T, k *kube.Client, text string) {
	t.Helper()
	for document := range strings.SplitSeq(text, "\n---\n") {
		object := k.Apply(document)
		if object.GetKind() == "Namespace" {
			continue
		}
		kind, client := object.GroupVersionKind().GroupKind().String(), k.In(object.GetNamespace())
		t.Cleanup(func() {
			client.Delete(kind, object.GetName())
			client.AwaitGone(kind, object.GetName())
		})
	}
}

// mustMatch runs the module's check, and requires the objects that were first seen.
func (r moduleRun) mustMatch(t *testing.T, seen *observed) {
	t.Helper()
	objects, err := r.liveObjects(t, seen.secret)
	if err != nil {
		t.Fatal(err)
	}
	r.module.check(t, r)
	if seen.objects == nil {
		seen.objects = objects
	}
	if diff := cmp.Diff(seen.objects, objects); diff != "" {
		t.Errorf("the objects differ (-first +these):\n%s", diff)
	}
}

func (r moduleRun) find(t *testing.T, reference string) []*kube.Object {
	t.Helper()
	words := strings.Fields(strings.ReplaceAll(r.unique(reference), `"`, ""))
	k := r.k
	if words[0] != "default" {
		k = k.In(words[0])
	}
	return slices.DeleteFunc(k.List(words[1]), func(object *kube.Object) bool {
		matches, _ := path.Match(words[2], object.GetName())
		return !matches
	})
}

func (r moduleRun) mustBeGone(t *testing.T) {
	t.Helper()
	for _, reference := range r.module.objects {
		if r.module.crd != "" && strings.Contains(reference, ".") {
			r.k.MustBeGone("CustomResourceDefinition", r.unique(r.module.crd))
		} else if len(r.find(t, reference)) > 0 {
			t.Errorf("%s is still there", reference)
		}
	}
	for _, reference := range r.module.kept {
		if found := r.find(t, reference); len(found) == 0 || found[0].GetDeletionTimestamp() != nil {
			t.Errorf("%s was deleted", reference)
		}
	}
	r.k.MustBeGone("ResourceGraphDefinition.kro.run", r.module.composition+r.id)
}

// liveObjects returns the instance's objects, without what tells one run from another.
func (r moduleRun) liveObjects(t *testing.T, secret string) (map[string]any, error) {
	t.Helper()
	objects := map[string]any{}
	for _, reference := range r.module.objects {
		found := r.find(t, reference)
		if len(found) != 1 {
			return nil, fmt.Errorf("want one %s, got %d", reference, len(found))
		}
		bare := withoutBookkeeping(found[0])
		if data, _ := bare["data"].(map[string]any); found[0].GetKind() == "Secret" {
			for key := range data {
				data[key] = strings.ReplaceAll(secretText(t, r.k, found[0].GetName(), key), secret, "SECRET")
			}
		}
		text, err := json.Marshal(bare)
		if err != nil {
			return nil, err
		}
		var object any
		anonymous := strings.NewReplacer(r.k.Namespace, "default", r.id, "", string(found[0].GetUID()), "UID")
		if err := json.Unmarshal([]byte(anonymous.Replace(string(text))), &object); err != nil {
			return nil, err
		}
		objects[reference] = object
	}
	return objects, nil
}

var ownershipKey = regexp.MustCompile(`^(typekro\.io/|(internal\.)?kro\.run/|applyset\.kubernetes\.io/|app\.kubernetes\.io/managed-by$)`)

// withoutBookkeeping returns an object without its status, its ownership labels and annotations, and what the server makes up.
func withoutBookkeeping(live *kube.Object) map[string]any {
	unmarked := func(entries map[string]string) map[string]string {
		kept := map[string]string{}
		maps.Copy(kept, entries)
		maps.DeleteFunc(kept, func(key, _ string) bool { return ownershipKey.MatchString(key) })
		// Kubernetes adds this a moment after the write.
		delete(kept, "deployment.kubernetes.io/revision")
		return kept
	}
	object := live.DeepCopy().Object
	object["metadata"] = map[string]any{
		"name": live.GetName(), "namespace": live.GetNamespace(), "labels": unmarked(live.GetLabels()), "annotations": unmarked(live.GetAnnotations()),
	}
	delete(object, "status")
	if live.Field(".spec.clusterIP") != "None" {
		unstructured.RemoveNestedField(object, "spec", "clusterIP")
		unstructured.RemoveNestedField(object, "spec", "clusterIPs")
	}
	return object
}

// reportReady plays the controller of one object until the test ends: each
// generation gets the condition Ready, and any further status fields, given as
// members of a JSON object. The kind need not be served yet.
func reportReady(t *testing.T, apiVersion, plural, namespace, name string, fields ...string) {
	resource := schema.FromAPIVersionAndKind(apiVersion, "").GroupVersion().WithResource(plural)
	objects := dynamic.NewForConfigOrDie(cluster.Shared(t).Config()).Resource(resource).Namespace(namespace)
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			object, err := objects.Get(ctx, name, metav1.GetOptions{})
			if err != nil {
				return
			}
			if seen, _, _ := unstructured.NestedInt64(object.Object, "status", "observedGeneration"); seen == object.GetGeneration() {
				return
			}
			ready := fmt.Sprintf(`"observedGeneration": %d, "conditions": [{"type": "Ready", "status": "True", "observedGeneration": %[1]d}]`, object.GetGeneration())
			patch := `{"status": {` + strings.Join(append([]string{ready}, fields...), ", ") + `}}`
			if _, err := objects.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{}, "status"); err != nil {
				t.Logf("report on %s %s: %v", plural, name, err)
			}
		}, 300*time.Millisecond)
	})
}
