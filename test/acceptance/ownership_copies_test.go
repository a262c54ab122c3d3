package acceptance

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

// forEachAnnotationVersion gives a test a function that reads a managed PVC: as it is, or as the first release wrote it.
func forEachAnnotationVersion(t *testing.T, test func(t *testing.T, original func(*kube.Client) *kube.Object)) {
	t.Parallel()
	t.Run("current", func(t *testing.T) {
		test(t, func(k *kube.Client) *kube.Object { return k.Get(pvcKind, "data") })
	})
	t.Run("version 1", func(t *testing.T) {
		test(t, func(k *kube.Client) *kube.Object { return withVersion1Annotations(t, k, k.Get(pvcKind, "data")) })
	})
}

func TestCopiesOfOurAnnotationsSurviveALostInventory(t *testing.T) {
	forEachAnnotationVersion(t, func(t *testing.T, original func(*kube.Client) *kube.Object) {
		a := newDirectApp(t)
		a.instance("shop", namedPVC("data"))
		a.Apply()
		data, elsewhere := original(a.k), a.k.In(cluster.Shared(t).Namespace(t))
		copiesSurvive := watchOver(t, a.k,
			copyMetadata(t, a.k, data, pvcKind, "backup"), copyMetadata(t, a.k, data, "ConfigMap", "data"), copyMetadata(t, elsewhere, data, pvcKind, "data"))

		a.k.Delete("ConfigMap", shopInventory)
		a.Apply()
		copiesSurvive()
		watchOver(t, a.k, data)()

		original(a.k)
		a.k.Delete("ConfigMap", shopInventory)
		a.Destroy()
		copiesSurvive()
		a.k.MustBeGone(pvcKind, "data")
	})
}

// The CLI has no state that could tell the original from the copy.
func TestCopiesOfOurAnnotationsSurviveTheCLI(t *testing.T) {
	forEachAnnotationVersion(t, func(t *testing.T, original func(*kube.Client) *kube.Object) {
		a := newCLIApp(t)
		a.deploy(namedPVC("data")).MustSucceed()
		data := original(a.k)
		copiesSurvive := watchOver(t, a.k, copyMetadata(t, a.k, data, pvcKind, "backup"), copyMetadata(t, a.k, data, "ConfigMap", "data"))

		a.k.Delete("ConfigMap", shopInventory)
		a.deploy(namedPVC("data"), "--force").MustSucceed()
		copiesSurvive()
		watchOver(t, a.k, data)()

		a.k.Delete("ConfigMap", shopInventory)
		a.delete("--force").MustSucceed()
		copiesSurvive()
		a.k.MustBeGone(pvcKind, "data")
	})
}

func TestACopyIsUnmanagedWhenTheInstanceDeclaresIt(t *testing.T) {
	forEachAnnotationVersion(t, func(t *testing.T, original func(*kube.Client) *kube.Object) {
		a := newCLIApp(t)
		a.deploy(namedPVC("data")).MustSucceed()
		data, elsewhere := original(a.k), a.k.In(cluster.Shared(t).Namespace(t))
		copiesSurvive := watchOver(t, a.k, copyMetadata(t, a.k, data, pvcKind, "backup"), copyMetadata(t, elsewhere, data, pvcKind, "data"))

		moved := replaced(t, namedPVC("moved"), `name: "moved"`, "name: data, namespace: "+elsewhere.Namespace)
		// The second try finds whatever the first wrote to the inventory.
		for _, entry := range []string{namedPVC("backup"), namedPVC("backup"), moved} {
			a.deploy(namedPVC("data") + entry).MustFail().MustHaveError(diag.ObjectExists)
		}
		a.delete().MustSucceed()
		copiesSurvive()
		a.k.MustBeGone(pvcKind, "data")
	})
}

func TestAnObjectRestoredUnderItsOwnNameIsStillOurs(t *testing.T) {
	forEachAnnotationVersion(t, func(t *testing.T, original func(*kube.Client) *kube.Object) {
		a := newCLIApp(t)
		a.deploy(namedPVC("data")).MustSucceed()
		data := original(a.k)
		a.k.Delete(pvcKind, "data")
		a.k.AwaitGone(pvcKind, "data")
		restoredSurvives := watchOver(t, a.k, copyMetadata(t, a.k, data, pvcKind, "data"))

		a.deploy(namedPVC("data")).MustSucceed()
		restoredSurvives()
		a.delete().MustSucceed()
		a.k.MustBeGone(pvcKind, "data")
	})
}
