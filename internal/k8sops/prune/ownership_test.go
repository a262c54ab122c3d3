package prune

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/parallel"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

func TestARetainedObjectIsReleasedFromAnnotationsAndOwners(t *testing.T) {
	for name, ownerGoesToo := range map[string]bool{"with its owner": true, "ahead of its owner": false} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ownConfigMap("parent")
			if !ownerGoesToo {
				f.Entries = nil
			}
			f.ownConfigMap("data", f.ownedBy("ConfigMap", "parent"), "labels: {app: shop}").Lifecycle.Deletion = policy.Retain

			f.mustKeep(diag.SeverityInfo, "data", "retain")
			data := f.mustStand("ConfigMap", "data").MustHave(".metadata.ownerReferences", "").MustHave(".metadata.labels", `{"app":"shop"}`)
			if diff := cmp.Diff(map[string]string{ownership.RetainedAnnotation: f.Owner.ID()}, data.GetAnnotations()); diff != "" {
				t.Error(diff)
			}
			f.mustKeep(diag.SeverityInfo, "data", "released")
		})
	}
}

func TestAnOwnerStaysIfItsRetainedChildCannotBeFreed(t *testing.T) {
	f := newFixture(t)
	f.ownConfigMap("parent")
	f.ownConfigMap("data", f.ownedBy("ConfigMap", "parent")).Lifecycle.Deletion = policy.Retain
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("patch"), Fault: faultproxy.Forbidden})
	f.mustBlock(diag.CleanupError, "patch configmaps")
	f.mustStand("ConfigMap", "parent")
}

func TestCooperativeAndAdoptedObjectsObeyTheirDeletionPolicy(t *testing.T) {
	f := newFixture(t)
	f.ownConfigMap("cooperative").Lifecycle.Management = policy.Cooperative
	f.ownConfigMap("adopted").Adopted = true
	f.ownConfigMap("twice")
	f.ownConfigMap("twice").Lifecycle.Deletion = policy.Retain
	f.mustKeep(diag.SeverityInfo, "twice")
	f.MustBeGone("ConfigMap", "cooperative")
	f.MustBeGone("ConfigMap", "adopted")
}

func heldBy(holders map[string]string) string {
	text, _ := json.Marshal(holders)
	return fmt.Sprintf("annotations: {%s: %q}", ownership.HoldersAnnotation, text)
}

func TestASharedObjectGoesWithItsLastHolder(t *testing.T) {
	f := newFixture(t)
	holders, requests := map[string]string{}, []Request{}
	for i := range 4 {
		request := f.Request
		request.Owner.Name, request.Token = fmt.Sprint("user-", i), fmt.Sprint("token-", i)
		holders[request.Owner.ID()], requests = request.Token, append(requests, request)
	}
	f.Request = requests[0]
	f.ownConfigMap("shared", heldBy(holders)).Lifecycle = policy.Singleton("key")

	f.mustKeep(diag.SeverityInfo, "user-3")
	f.mustStand("ConfigMap", "shared").MustHave(`.metadata.annotations.typekro\.io/token`, "token-1")
	f.mustKeep(diag.SeverityInfo, "others use it")

	parallel.Each(requests[1:], func(request Request) {
		request.Entries = f.Entries
		if result := Run(t.Context(), f.admin, request); result.Status != artifact.DeletionComplete {
			t.Error(result.Diagnostics())
		}
	})
	f.MustBeGone("ConfigMap", "shared")
}

func TestAHolderWhoArrivesAtTheLastMomentKeepsTheObject(t *testing.T) {
	f := newFixture(t)
	f.ownConfigMap("shared", heldBy(map[string]string{f.Owner.ID(): f.Token})).Lifecycle = policy.Singleton("key")
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("delete"), Fault: faultproxy.Before(func() {
		f.Patch("ConfigMap", "shared", "metadata: {"+heldBy(map[string]string{f.Owner.ID(): f.Token, "late": "x"})+"}")
	})})
	f.mustKeep(diag.SeverityInfo, "late")
	f.mustStand("ConfigMap", "shared")
}

func TestWithoutEvidenceNothingIsDeleted(t *testing.T) {
	noSource := policy.Singleton("key")
	noSource.UnusedEvidence = ""
	for name, test := range map[string]struct {
		annotations string
		lifecycle   policy.Lifecycle
		want        string
	}{
		"no record":               {"", policy.Singleton("key"), "is missing"},
		"damaged record":          {"typekro.io/consumers: 'null'", policy.Singleton("key"), "not a JSON object"},
		"no source":               {"", noSource, "no source of evidence"},
		"unknown deletion policy": {"", policy.Lifecycle{}, "is not known"},
		"newer version":           {"typekro.io/marks: '99'", policy.Owned(), "Upgrade"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ownConfigMap("shared", "annotations: {"+test.annotations+"}").Lifecycle = test.lifecycle
			f.mustBlock(diag.OwnershipUnproven, test.want)
			f.mustStand("ConfigMap", "shared")
		})
	}
}

func TestOwnerReferencesAsEvidence(t *testing.T) {
	f := newFixture(t)
	lifecycle := policy.Owned()
	lifecycle.Deletion, lifecycle.UnusedEvidence = policy.DeleteWhenUnused, policy.OwnerReferences
	f.Apply(configMap("unmanaged"))
	f.ownConfigMap("parent").DeleteAfter = []string{"unused"}
	f.ownConfigMap("unused", f.ownedBy("ConfigMap", "parent")).Lifecycle = lifecycle
	f.ownConfigMap("used", f.ownedBy("ConfigMap", "unmanaged")).Lifecycle = lifecycle
	f.mustKeepBy(artifact.RetainedInUse, "used", "unmanaged")
	f.MustBeGone("ConfigMap", "unused")
	f.mustStand("ConfigMap", "used").MustHave(".metadata.ownerReferences[0].name", "unmanaged")

	f.ownConfigMap("doubtful", ownedByUnservedKind).Lifecycle = lifecycle
	f.mustBlock(diag.OwnershipUnproven, "doubtful", "Ghost")
	f.Delete("ConfigMap", "doubtful")
}

const ownedByUnservedKind = "ownerReferences: [{apiVersion: unserved.example.test/v1, kind: Ghost, name: g, uid: unknown}]"

func TestWhatStaysDoesNotGoWithItsOwner(t *testing.T) {
	f := newFixture(t)
	f.ownConfigMap("parent")
	f.ownConfigMap("bystander")
	f.ownConfigMap("child", f.ownedBy("ConfigMap", "parent"))
	f.ownConfigMap("cousin", f.ownedBy("ConfigMap", "bystander"))
	f.Entries, f.Staying = f.Entries[:1], f.Entries[1:]

	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("patch"), Times: 1, Fault: faultproxy.Forbidden})
	f.mustBlock(diag.CleanupError, "child")
	f.mustStand("ConfigMap", "parent")

	f.mustEnd(artifact.DeletionComplete)
	f.MustBeGone("ConfigMap", "parent")
	f.mustStand("ConfigMap", "child").MustHave(".metadata.ownerReferences", "").MustHave(`.metadata.annotations.typekro\.io/token`, f.Token)
	f.mustStand("ConfigMap", "cousin").MustHave(".metadata.ownerReferences[0].name", "bystander")
}

func TestAnObjectThatIsNoLongerOursDoesNotGoWithAnOwnerOfOurs(t *testing.T) {
	f := newFixture(t)
	f.ownConfigMap("parent")
	f.ownConfigMap("data", f.ownedBy("ConfigMap", "parent"))
	f.Patch("ConfigMap", "data", "metadata: {annotations: null}")
	f.mustKeep(diag.SeverityWarning, "data")
	f.mustStand("ConfigMap", "data").MustHave(".metadata.ownerReferences", "")
}

func TestAnObjectKeepsAnOwnerThatWasTakenOverWithIt(t *testing.T) {
	f := newFixture(t)
	f.ownConfigMap("parent")
	f.ownConfigMap("data", f.ownedBy("ConfigMap", "parent"))
	f.Token = "an-earlier-token"
	f.mustEnd(artifact.DeletionComplete)
	f.mustStand("ConfigMap", "data").MustHave(".metadata.ownerReferences[0].name", "parent")
}
