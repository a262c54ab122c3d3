package acceptance

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// secondState is the same instance in another workspace.
func (a directApp) secondState() directApp {
	a.Workspace = tfcli.New(a.t, tfcli.Tofu)
	a.Connect(a.proxy.Config())
	return a
}

// secondState is the same composition in another workspace.
func (a *kroApp) secondState() *kroApp {
	second := *a
	second.Workspace = tfcli.New(a.t, tfcli.Tofu)
	second.Connect(a.proxy.Config())
	return &second
}

func TestASecondStateCannotOverwriteAnInstance(t *testing.T) {
	first := newDirectApp(t)
	resources := namedPVC("data") + configMapEntry("config", "by: first")
	first.instance("shop", resources)
	first.Apply()
	allSurvive := watchOver(t, first.k, first.k.Get(pvcKind, "data"), first.k.Get("ConfigMap", "config"))

	second := first.secondState()
	second.instance("shop", configMapEntry("config", "by: second"))
	second.PlanFails().MustHaveError(diag.ObjectExists, "import")
	// Without a dry run, it is the apply that refuses, and it leaves nothing in the state to destroy.
	second.Connect(second.proxy.Config(), "dry_run = false")
	second.ApplyFails().MustHaveError(diag.ObjectExists, "import")
	second.Destroy()
	allSurvive()
	first.k.Get("ConfigMap", "config").MustHave(".data.by", "first")

	second.Connect(second.proxy.Config())
	second.instance("shop", resources)
	second.Apply()
	allSurvive()
	first.MustBeQuiet()
	second.MustBeQuiet()

	second.Destroy()
	first.Destroy()
	first.k.MustBeGone(pvcKind, "data")
	first.k.MustBeGone("ConfigMap", shopInventory)
}

func TestASecondStateCannotOverwriteAComposition(t *testing.T) {
	first := parallelKROApp(t)
	prerequisite := `prerequisites = [{ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "store", namespace = "_NAMESPACE_" } }]`
	first.define(kroGreeter + "\n" + prerequisite)
	first.Apply()
	rgd := first.k.Get(rgdKind, first.name)
	allSurvive := watchOver(t, first.k, rgd, first.k.Get("ConfigMap", "store"))

	second := first.secondState()
	second.try(prerequisite, "", `edition = "first"`, `edition = "second"`)
	second.PlanFails().MustHaveError(diag.ObjectExists, "import")
	second.Connect(second.proxy.Config(), "dry_run = false")
	second.ApplyFails().MustHaveError(diag.ObjectExists, "import")
	allSurvive()

	second.Connect(second.proxy.Config())
	second.try()
	second.Apply()
	allSurvive()
	first.k.Get(rgdKind, first.name).MustHave(".metadata.generation", fmt.Sprint(rgd.GetGeneration()))
	first.MustBeQuiet()
	second.MustBeQuiet()
}

const kroVolume = `
schema = { volume = "string" }
resources = {
  data = {
    template = {
      apiVersion = "v1", kind = "PersistentVolumeClaim", metadata = { name = "$${schema.spec.volume}" }
      spec = { accessModes = ["ReadWriteOnce"], resources = { requests = { storage = "1Gi" } } }
    }
  }
}`

func TestAKROInstanceCannotTakeADirectInstancesObject(t *testing.T) {
	a := parallelKROApp(t)
	direct := cliAppIn(t, a.k)
	direct.deploy(namedPVC("retained", retainOption) + namedPVC("managed") + namedPVC("released", retainOption)).MustSucceed()
	direct.deploy(namedPVC("retained", retainOption) + namedPVC("managed")).MustSucceed()
	allSurvive := watchOver(t, a.k, a.k.List(pvcKind)...)

	// The kind is not served yet.
	a.define(kroVolume, kroInstance("store", `spec = { volume = "own" }`))
	a.try(`"own"`, `"retained"`)
	a.PlanFails().MustHaveError(diag.ObjectExists, "retained")
	a.try()
	a.Apply()

	for _, name := range []string{"managed", "released"} {
		a.try(`"own"`, fmt.Sprintf("%q", name))
		a.PlanFails().MustHaveError(diag.ObjectExists, name)
	}
	// No plan can check a name that is only known at apply.
	a.try(`"own" }`, "terraform_data.name.output }\n}\nresource \"terraform_data\" \"name\" {\ninput = \"retained\"")
	a.ApplyFails().MustHaveError(diag.ObjectExists, "retained")

	a.try()
	a.Destroy()
	allSurvive()
	for _, pvc := range a.k.List(pvcKind) {
		pvc.MustHave(`.metadata.labels.kro\.run/instance-name`, "")
	}
}

func TestTheCLIDoesNotHandADirectInstancesObjectToKRO(t *testing.T) {
	direct := newCLIApp(t)
	direct.deploy(namedPVC("data", retainOption)).MustSucceed()

	kro := cliAppIn(t, direct.k)
	kro.header = fmt.Sprintf("name: %s\nkind: %s\nrevision: '1'\ntarget: kro\n", cluster.Unique("app"), cluster.Unique("App"))
	kro.deploy(namedPVC("data")).MustFail().MustHaveError(diag.ObjectExists)
	// Once there is an instance, the write of the RGD alone would make KRO take the PVC.
	kro.deploy(configMapEntry("config", "")).MustSucceed()
	kro.deploy(configMapEntry("config", "") + namedPVC("data")).MustFail().MustHaveError(diag.ObjectExists)
	direct.k.Get(pvcKind, "data").MustHave(`.metadata.labels.kro\.run/instance-name`, "")
}
