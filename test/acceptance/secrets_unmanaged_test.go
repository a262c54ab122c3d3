package acceptance

import (
	"fmt"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

const liveSecret = "canary-5e1d7c"

// applySecretAsKubectl makes the Secret login, with the copy of itself that kubectl apply leaves in an annotation.
func applySecretAsKubectl(k *kube.Client) {
	k.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, stringData: {password: %[1]s},
  metadata: {name: login, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"kind":"Secret","stringData":{"password":"%[1]s"}}'}}}`, liveSecret))
}

const (
	annotatedSecret   = "login: {template: {apiVersion: v1, kind: Secret, metadata: {name: login, annotations: {team: shop}}}}\n"
	annotationsStatus = `status: {notes: "${login.metadata.annotations}"}` + "\n"
)

func TestStatusCannotReadTheAnnotationsOfASecretThatMayExistAlready(t *testing.T) {
	a := newCLIApp(t)
	applySecretAsKubectl(a.k)
	a.header += annotationsStatus
	for _, flags := range [][]string{{"--existing-resource", "patch"}, {"--existing-resource", "warn"}, {"--apply-override", "login.existing_resource=patch"}} {
		a.deploy(annotatedSecret, flags...).MustNotSay(liveSecret).MustFail().MustHaveError(diag.SensitiveValue)
	}
	a.k.MustBeGone("ConfigMap", shopInventory)
}

// No plan can refuse this: the policy that adopted the Secret is gone by the time that the status reads it.
func TestKubectlsCopyOfASecretReachesNeitherStatusNorOtherObjects(t *testing.T) {
	t.Parallel()
	copies := `copy: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: copy, annotations: "${login.metadata.annotations}"}}}`
	t.Run("direct", func(t *testing.T) {
		a := newCLIApp(t)
		applySecretAsKubectl(a.k)
		a.deploy(annotatedSecret, "--existing-resource", "patch").MustSucceed()

		a.header += annotationsStatus
		a.start("diff", annotatedSecret+copies).Wait().MustNotSay(liveSecret)
		a.deploy(annotatedSecret + copies).MustSucceed().MustSay(`"team": "shop"`).MustNotSay(liveSecret)
		a.Standalone("status", "app/shop", "-n", a.k.Namespace, "-o", "json").MustSucceed().MustSay(`"team": "shop"`).MustNotSay(liveSecret)
		a.k.Get("ConfigMap", "copy").MustHave(`.metadata.annotations.kubectl\.kubernetes\.io/last-applied-configuration`, "")
	})
	t.Run("kro", func(t *testing.T) {
		a, kind := newCLIApp(t), cluster.Unique("App")
		a.header = fmt.Sprintf("name: %s\nkind: %s\nrevision: '1'\ntarget: kro\n", cluster.Unique("app"), kind) + annotationsStatus
		a.deploy(annotatedSecret).MustSucceed()
		applySecretAsKubectl(a.k)
		a.k.AwaitField(kind, "shop", `.status.notes.kubectl\.kubernetes\.io/last-applied-configuration`, `{"kind":"Secret","stringData":{"password":"`+liveSecret+`"}}`)

		a.Standalone("status", kind+"/shop", "-n", a.k.Namespace, "-o", "json").MustSucceed().MustSay(`"team": "shop"`).MustNotSay(liveSecret)
	})
}

func TestADiffMasksWhatAnEarlierDefinitionComputedFromASecret(t *testing.T) {
	t.Parallel()
	const (
		source = "login: {external_ref: {apiVersion: v1, kind: Secret, metadata: {name: login}}}\n"
		secret = `"${string(login.data.password)}"`
	)
	before := func(options ...string) string {
		return source + configMapEntry("config", "mode: old, dropped: "+secret+", overwritten: "+secret, options...) + configMapEntry("pruned", "key: "+secret)
	}
	for name, prepare := range map[string]func(*cliApp){
		"with the inventory": func(a *cliApp) { a.deploy(before()).MustSucceed() },
		"inventory lost": func(a *cliApp) {
			a.deploy(before()).MustSucceed()
			a.k.Delete("ConfigMap", shopInventory)
		},
		"inventory stale": func(a *cliApp) {
			a.deploy(configMapEntry("config", "mode: old, overwritten: plain") + configMapEntry("pruned", "key: plain")).MustSucceed()
			restore := backUpInventory(a.t, a.k)
			a.deploy(before()).MustSucceed()
			restore()
		},
		"retained": func(a *cliApp) {
			a.deploy(before(retainOption)).MustSucceed()
			a.delete().MustSucceed()
		},
		"kro": func(a *cliApp) {
			a.header = fmt.Sprintf("name: %s\nkind: %s\nrevision: '1'\ntarget: kro\n", cluster.Unique("app"), cluster.Unique("App"))
			a.deploy(before()).MustSucceed()
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newCLIApp(t)
			applySecretAsKubectl(a.k)
			prepare(a)
			diff := a.start("diff", configMapEntry("config", "mode: new, overwritten: plain")).Wait()
			diff.MustSay(`"mode": "new"`).MustNotSay(liveSecret, inBase64(liveSecret))
			if diff.Code != 1 {
				t.Errorf("want exit code 1: %s", diff)
			}
		})
	}
}
