package acceptance

import (
	"errors"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestAnOvertakenRunDoesNotPrune(t *testing.T) {
	t.Parallel()
	for name, winner := range map[string]string{"retained": namedPVC("data", retainOption), "declared": namedPVC("data")} {
		t.Run(name, func(t *testing.T) {
			a := newCLIApp(t)
			a.deploy(namedPVC("data")).MustSucceed()
			dataSurvives := watchOver(t, a.k, a.k.Get(pvcKind, "data"))

			// After its wait, this run has nothing left to do but the prune.
			first := a.start("deploy", configMapEntry("started", "")+"gate: {external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: gate}}}")
			a.k.Await("ConfigMap", "started")
			a.deploy(winner).MustSucceed()
			releaseHeldRun(a.k, "open")
			first.Wait().MustFail().MustHaveError(diag.InventoryChanged)
			dataSurvives()
		})
	}
}

func TestAnOvertakenRunDoesNotWrite(t *testing.T) {
	a := newCLIApp(t)
	a.deploy(configMapEntry("config", "by: neither")).MustSucceed()

	first := a.start("deploy", heldEntries+configMapEntry("config", `by: first, gate: "${gate.data.label}"`))
	a.k.Await("ConfigMap", "started")
	a.deploy(configMapEntry("config", "by: second")).MustSucceed()
	releaseHeldRun(a.k, "open")
	first.Wait().MustFail().MustHaveError(diag.InventoryChanged)

	a.k.Get("ConfigMap", "config").MustHave(".data.by", "second")
	a.k.MustBeGone("ConfigMap", "late")
	a.k.MustBeGone("ConfigMap", "started")
}

func TestAnOvertakenRunDoesNotRollBack(t *testing.T) {
	a := newCLIApp(t)
	first := a.start("deploy", namedPVC("data")+heldEntries, "--rollback")
	a.k.Await("ConfigMap", "started")
	dataSurvives := watchOver(t, a.k, a.k.Await(pvcKind, "data"))

	a.deploy(namedPVC("data")).MustSucceed()
	releaseHeldRun(a.k, "not a label")
	first.Wait().MustFail()
	dataSurvives()
	a.k.Get("ConfigMap", shopInventory)
}

func TestAnOvertakenDeleteStops(t *testing.T) {
	a := newCLIApp(t)
	a.deploy(namedPVC("data", "delete_after: [user]") + configMapEntry("user", "")).MustSucceed()
	dataSurvives := watchOver(t, a.k, a.k.Get(pvcKind, "data"))
	a.k.Patch("ConfigMap", "user", "metadata: {finalizers: [example.com/hold]}")

	deletion := a.startDelete()
	kube.Eventually(t, func() error {
		if a.k.Get("ConfigMap", "user").GetDeletionTimestamp() == nil {
			return errors.New("the deletion has not begun")
		}
		return nil
	})
	// The deploy cannot end before its own prune of user does, so wait for its first write.
	deploy := a.start("deploy", namedPVC("data")+configMapEntry("started", "", "after: [data]"))
	a.k.Await("ConfigMap", "started")
	a.k.Patch("ConfigMap", "user", "metadata: {finalizers: null}")

	deletion.Wait().MustFail().MustHaveError(diag.InventoryChanged)
	deploy.Wait().MustSucceed()
	dataSurvives()
}

func TestADeleteDuringADeployLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	for _, operation := range []string{"create", "update"} {
		t.Run(operation, func(t *testing.T) {
			a := newCLIApp(t)
			if operation == "update" {
				a.deploy(configMapEntry("config", "")).MustSucceed()
			}
			deploy := a.start("deploy", configMapEntry("config", "")+heldEntries)
			a.k.Await("ConfigMap", "config")
			a.k.Await("ConfigMap", "started")
			a.delete().MustSucceed()
			releaseHeldRun(a.k, "open")
			deploy.Wait().MustFail().MustHaveError(diag.InventoryChanged)
			for _, name := range []string{"config", "started", "late", shopInventory} {
				a.k.MustBeGone("ConfigMap", name)
			}
		})
	}
}
