package cluster

import (
	"errors"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

func TestWritesAndTheirOptions(t *testing.T) {
	f := newFixture(t)
	ctx := t.Context()
	must(f.Create(ctx, f.configMap("alpha", "a"), WriteOptions{DryRun: true}))(t)
	f.kube.MustBeGone("ConfigMap", "alpha")

	misspelt := f.configMap("alpha", "a")
	misspelt["dat"] = "x"
	_, err := f.Create(ctx, misspelt, WriteOptions{Strict: true})
	mustFail(t, err, Invalid, `unknown field "dat"`)
	_, err = f.Apply(ctx, misspelt, WriteOptions{})
	mustFail(t, err, Invalid, "dat")
	created := must(f.Create(ctx, misspelt, WriteOptions{FieldManager: "first"}))(t)
	if len(created.Warnings) != 1 {
		t.Errorf("the warnings are %q", created.Warnings)
	}

	_, err = f.Apply(ctx, f.configMap("alpha", "b"), WriteOptions{})
	mustFail(t, err, FieldConflict, `"first"`)
	f.put("alpha", "b")
	_, err = f.Update(ctx, created.Object, WriteOptions{})
	mustFail(t, err, Conflict)
	for _, kind := range []types.PatchType{types.MergePatchType, types.StrategicMergePatchType} {
		patched := must(f.Patch(ctx, f.ref("alpha"), kind, []byte(`{"data": {"value": "`+kind+`"}}`), WriteOptions{Force: true}))(t)
		if valueOf(patched.Object) != string(kind) || len(patched.Warnings) > 0 {
			t.Errorf("got %+v", patched)
		}
	}

	for _, stale := range []DeleteOptions{{UID: "other"}, {ResourceVersion: Meta(created.Object).GetResourceVersion()}} {
		_, err = f.Delete(ctx, f.ref("alpha"), stale)
		mustFail(t, err, Conflict)
	}
	for range 2 {
		if result := must(f.Delete(ctx, f.ref("alpha"), DeleteOptions{UID: UID(created.Object)}))(t); result.Object != nil {
			t.Errorf("a deleted object is reported as %v", result.Object)
		}
	}
	_, err = f.Patch(ctx, f.ref("alpha"), types.MergePatchType, []byte("{}"), WriteOptions{})
	mustFail(t, err, NotFound)
}

func TestLargeIntegersKeepEveryDigit(t *testing.T) {
	f := newFixture(t)
	widget := f.kube.InstallWidget()
	object := objectFor(artifact.Ref{APIVersion: widget.APIVersion, Kind: widget.Kind, Namespace: f.kube.Namespace, Name: "w"})
	object["spec"] = map[string]any{"n": int64(9007199254740993)}
	stored := must(f.Create(t.Context(), object, WriteOptions{}))(t).Object
	if n, _, _ := unstructured.NestedInt64(stored, "spec", "n"); n != 9007199254740993 {
		t.Errorf("got %v", stored["spec"])
	}
}

func TestAReferenceCannotAddressMoreThanOneObject(t *testing.T) {
	f := newFixture(t)
	refs := []artifact.Ref{f.ref(""), f.ref(".."), f.ref("a/status"), {APIVersion: "v1", Kind: "ConfigMap", Name: "a"}, {APIVersion: "a/../v1", Kind: "A", Name: "a"}}
	for _, ref := range refs {
		_, err := f.Delete(t.Context(), ref, DeleteOptions{})
		mustFail(t, err, Invalid)
	}
	if sent := f.proxy.Requests(faultproxy.Writes); len(sent) > 0 {
		t.Errorf("sent %v", sent)
	}
}

func TestAMissingPermissionIsNamed(t *testing.T) {
	f := newFixture(t, testcluster.Grant{Verbs: []string{"patch"}})
	_, err := f.Get(t.Context(), artifact.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: f.kube.Namespace, Name: "web"})
	mustFail(t, err, Forbidden, `cannot get deployments.apps "web" in namespace "`+f.kube.Namespace)
	_, err = f.Apply(t.Context(), f.configMap("alpha", "a"), WriteOptions{})
	mustFail(t, err, Forbidden, "cannot create configmaps")
}

func TestRefusalsAreToldApart(t *testing.T) {
	f := newFixture(t)
	create := func(object Object) error {
		_, err := f.Create(t.Context(), object, WriteOptions{})
		return err
	}
	elsewhere := f.ref("alpha")
	elsewhere.Namespace = testcluster.Unique("absent")
	mustFail(t, create(objectFor(elsewhere)), NamespaceMissing)

	pod := objectFor(artifact.Ref{APIVersion: "v1", Kind: "Pod", Namespace: f.kube.Namespace, Name: "p"})
	pod["spec"] = map[string]any{"serviceAccountName": "absent", "containers": []any{map[string]any{"name": "c", "image": "i"}}}
	mustFail(t, create(pod), AdmissionRefused, "absent")

	webhook := f.kube.Webhook("configmaps", func(object *unstructured.Unstructured) error {
		if object.GetName() == "alpha" {
			return errors.New("not today")
		}
		return nil
	})
	mustFail(t, create(f.configMap("alpha", "a")), AdmissionRefused, "not today")
	webhook.SetDown(true)
	mustFail(t, create(f.configMap("beta", "a")), WebhookNotReady)
}
