package acceptance

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

const retainByHand = "metadata: {annotations: {typekro.io/deletion: retain}}"

func TestALiveRetainWinsOverAnEarlierInventory(t *testing.T) {
	t.Parallel()
	for name, remove := range map[string]func(*cliApp){
		"prune":  func(a *cliApp) { a.deploy(configMapEntry("config", "")).MustSucceed() },
		"delete": func(a *cliApp) { a.delete().MustSucceed() },
	} {
		t.Run(name, func(t *testing.T) {
			a := newCLIApp(t)
			a.deploy(namedPVC("data") + namedPVC("old") + namedPVC("manual") + namedPVC("scratch")).MustSucceed()
			restore := backUpInventory(t, a.k)
			a.deploy(namedPVC("data", retainOption) + namedPVC("old", retainOption) + namedPVC("manual") + namedPVC("scratch")).MustSucceed()
			retainedSurvive := watchOver(t, a.k,
				a.k.Get(pvcKind, "data"), withVersion1Annotations(t, a.k, a.k.Get(pvcKind, "old")), a.k.Patch(pvcKind, "manual", retainByHand))

			restore()
			remove(a)
			retainedSurvive()
			a.k.MustBeGone(pvcKind, "scratch")
		})
	}
}

// A destroy has the state too, and that is as old as the inventory here.
func TestALiveRetainWinsOverAnEarlierState(t *testing.T) {
	a := newDirectApp(t)
	a.instance("shop", namedPVC("data"))
	a.Apply()
	restore, state := backUpInventory(t, a.k), a.Read(tfcli.StateFile)
	a.instance("shop", namedPVC("data", retainOption))
	a.Apply()
	dataSurvives := watchOver(t, a.k, a.k.Get(pvcKind, "data"))

	restore()
	a.Write(tfcli.StateFile, state)
	a.instance("shop", namedPVC("data"))
	a.Destroy()
	dataSurvives()
	a.k.MustBeGone("ConfigMap", shopInventory)
}

func TestALiveRetainWinsOverARollback(t *testing.T) {
	a := newCLIApp(t)
	deploy := a.start("deploy", namedPVC("data")+heldEntries, "--rollback")
	a.k.Await("ConfigMap", "started")
	a.k.Await(pvcKind, "data")
	dataSurvives := watchOver(t, a.k, a.k.Patch(pvcKind, "data", retainByHand))

	releaseHeldRun(a.k, "not a label")
	deploy.Wait().MustFail().MustHaveError(diag.WriteRefused)
	dataSurvives()
	a.k.MustBeGone("ConfigMap", "started")
}

func TestALiveRetainWinsOverARecreate(t *testing.T) {
	a := newCLIApp(t)
	a.deploy(jobEntry("job", "one"), "--wait=false").MustSucceed()
	jobSurvives := watchOver(t, a.k, a.k.Patch("Job", "job", retainByHand))

	a.deploy(jobEntry("job", "two"), "--wait=false", "--immutable-field-policy", "recreate").MustFail().MustHaveError(diag.ImmutableField)
	jobSurvives()
}

func TestAReleasedObjectThatIsDeclaredAgainCanBeRecreated(t *testing.T) {
	t.Parallel()
	for _, strategy := range []string{"create-or-patch", "server-side-apply"} {
		t.Run(strategy, func(t *testing.T) {
			a, flags := newCLIApp(t), []string{"--wait=false", "--strategy", strategy}
			a.deploy(replaced(t, jobEntry("job", "one"), "{template: {apiVersion", "{"+retainOption+", template: {apiVersion"), flags...).MustSucceed()
			a.deploy(configMapEntry("config", ""), flags...).MustSucceed()
			released := a.k.UID("Job", "job")

			a.deploy(jobEntry("job", "two"), flags...).MustFail().MustHaveError(diag.ImmutableField)
			a.k.Get("Job", "job").MustHave(".metadata.uid", released)
			a.deploy(jobEntry("job", "two"), append(flags, "--immutable-field-policy", "recreate")...).MustSucceed()
			a.k.Get("Job", "job").MustHave(mainContainer+".image", "two")
		})
	}
}

func TestObjectsOfAKindThatIsNotServedAreNotTakenForDeleted(t *testing.T) {
	a := newCLIApp(t)
	widget := a.k.InstallWidget()
	serve := func(served string) {
		a.k.Apply(replaced(t, widget.CRD, "served: true", "served: "+served))
		kube.Eventually(t, func() error { return checkServed(cluster.Shared(t), widget, served == "true") })
	}
	a.deploy(widgetEntry(widget, "one", "") + configMapEntry("config", "")).MustSucceed()
	oneSurvives := watchOver(t, a.k, a.k.Get(widget.Kind, "one"))

	serve("false")
	a.deploy(configMapEntry("config", ""), "--timeout", "20s").MustFail()
	var document struct{ Deletion artifact.DeletionResult }
	a.delete("--timeout", "20s").MustFail().Decode(&document)
	if document.Deletion.Status != artifact.DeletionBlocked {
		t.Errorf("the deletion is %q, want blocked", document.Deletion.Status)
	}

	serve("true")
	oneSurvives()
	a.delete().MustSucceed()
	a.k.MustBeGone(widget.Kind, "one")
	a.k.MustBeGone("ConfigMap", shopInventory)
}

// Its objects went with the CRD, so nothing is in doubt.
func TestADeletedCRDDoesNotBlockADelete(t *testing.T) {
	a := newCLIApp(t)
	widget := a.k.InstallWidget()
	a.deploy(widgetEntry(widget, "one", "")).MustSucceed()
	a.k.Delete(crdKind, widget.CRDName)
	a.k.AwaitGone(crdKind, widget.CRDName)

	a.delete().MustSucceed()
	a.k.MustBeGone("ConfigMap", shopInventory)
}

// checkServed fails until the API server's discovery lists the kind, or no longer does.
func checkServed(c *cluster.Cluster, widget kube.Widget, want bool) error {
	list, err := discovery.NewDiscoveryClientForConfigOrDie(c.Config()).ServerResourcesForGroupVersion(widget.APIVersion)
	served := err == nil && slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Kind == widget.Kind })
	if served != want {
		return fmt.Errorf("%s is served: %t, want %t", widget.Kind, served, want)
	}
	return nil
}
