package k8sops_test

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

const withPassword = `
generated_crd: delete-when-unused
inputs: {password: {sensitive: true}}
schema: {user: "string | default=app"}
resources:
	creds: {template: {apiVersion: v1, kind: Secret, metadata: {name: creds}, stringData: {url: "db://${schema.spec.user}:${inputs.password}@host"}}}
`

func encoded(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func (f *fixture) mustHide(what string, shown any, secrets ...string) {
	f.t.Helper()
	for _, secret := range secrets {
		for _, spelling := range []string{secret, encoded(secret)} {
			sum := sha256.Sum256([]byte(`"` + spelling + `"`))
			for _, trace := range []string{spelling, base64.RawStdEncoding.EncodeToString(sum[:6])} {
				if text := fmt.Sprint(shown); strings.Contains(text, trace) {
					f.t.Errorf("%s has %q: %s", what, trace, text)
				}
			}
		}
	}
}

func TestThePinnedValueWinsUntilItsVersionChanges(t *testing.T) {
	onBothTargets(t, func(_ *testing.T, f *fixture) {
		f.define(withPassword)
		mustHold := func(url string) {
			f.Get("Secret", "creds").MustHave(".data.url", encoded(url))
			f.mustHide("the inventory", f.Get("ConfigMap", f.inventory()).Field(".data"), url, "canary-one", "canary-three")
		}
		f.refused("{}", diag.UnboundInput, "password")
		f.give("canary-one")
		f.apply("secret_versions: {password: '1'}")
		f.give("canary-two")
		f.mustBeQuiet("secret_versions: {password: '1'}")
		f.forgetUnfinished()
		f.apply("{secret_versions: {password: '1'}, spec: {user: other}}")
		mustHold("db://other:canary-one@host")

		f.give("canary-three")
		ctx, executor := f.start()
		const rotated = "{secret_versions: {password: '2'}, spec: {user: other}}"
		changes := must(executor.Diff(ctx, f.compile(rotated), k8sops.DiffOptions{Caller: f.options.Caller, Secrets: f.options.Secrets}))(f)
		f.equal("changes", 2, len(changes))
		f.mustHide("the diff", changes, "canary-one", "canary-three", "db://other:canary-one@host", "db://other:canary-three@host")
		f.apply(rotated)
		mustHold("db://other:canary-three@host")
		f.destroy()
		f.MustBeGone("Secret", f.plan.Owner.SecretsRef().Name)
	})
}

func TestSensitiveDriftIsFoundWithoutAHash(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Apply("{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {key: canary-read}}")
	f.define(`
allow_inline_secrets: true
resources:
	theirs: {external_ref: {apiVersion: v1, kind: Secret, metadata: {name: theirs}}}
	inline: {template: {apiVersion: v1, kind: Secret, metadata: {name: inline}, stringData: {user: u, pass: canary-inline}}}
	copy: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {key: "${string(theirs.data.key)}", note: plain}}}
`)
	f.apply("{}")
	f.mustHide("the inventory", f.Get("ConfigMap", f.inventory()).Field(".data"), "canary-inline", "canary-read")
	f.equal("digest", "", f.refresh().CompiledArtifact)
	f.mustBeQuiet("{}")

	f.Patch("Secret", "inline", "stringData: {pass: tampered, extra: theirs}")
	f.Patch("Secret", "theirs", "stringData: {key: canary-next}")
	f.Patch("ConfigMap", "copy", "data: {note: it is canary-next}")
	f.mustDrift("copy data.key=<nil>", "copy data.note=it is <sensitive>", "inline stringData.pass=<nil>")
	f.apply("{}")
	f.Get("Secret", "inline").MustHave(".data.pass", encoded("canary-inline")).MustHave(".data.extra", encoded("theirs"))
	f.Get("ConfigMap", "copy").MustHave(".data.key", "canary-next")
	f.mustBeQuiet("{}")
}

func TestMessagesDoNotQuoteSecrets(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.options.Secrets = map[string]string{"password": "canary-7f3a"}
	f.Webhook("secrets", func(object *unstructured.Unstructured) error {
		if object.GetName() == "creds" {
			return errors.New(fmt.Sprint("will not take ", object.Object["data"]))
		}
		return nil
	})
	f.define(withPassword)
	_, problems := f.try("{}")
	f.mustReport(problems, diag.SeverityError, diag.WriteRefused, "will not take map[url:<sensitive>]")

	f.define(`{inputs: {password: {sensitive: true}}, resources: {c: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: c},
data: {key: "${{'a': 'b'}[inputs.password.reverse()]}"}}}}}`)
	_, problems = f.try("{}")
	f.mustReport(problems, diag.SeverityError, diag.ExpressionFailed)
	f.mustHide("the error", problems, "a3f7-yranac")
}

func atVersion(version string) string { return "secret_versions: {password: '" + version + "'}" }

func (f *fixture) give(password string) { f.options.Secrets = map[string]string{"password": password} }

func (f *fixture) mustHoldPassword(password string) {
	f.t.Helper()
	f.Get("Secret", "creds").MustHave(".data.url", encoded("db://app:"+password+"@host"))
}

func TestALostPinIsRestoredOrRotatedButNeverSwapped(t *testing.T) {
	onBothTargets(t, func(_ *testing.T, f *fixture) {
		f.define(withPassword)
		f.give("first")
		f.apply(atVersion("1"))
		pinned := f.plan.Owner.SecretsRef().Name
		f.give("second")

		f.Patch("Secret", pinned, "data: {password: null}")
		f.refused(atVersion("1"), diag.PinnedSecret, "is gone")
		f.Delete("Secret", pinned)
		f.mustReport(f.dryRun(atVersion("1"), "@secrets"), diag.SeverityWarning, diag.PinnedSecret, `"password"`)
		f.refused(atVersion("1"), diag.PinnedSecret, "is gone")
		f.mustHoldPassword("first")

		f.Apply("{apiVersion: v1, kind: Secret, metadata: {name: " + pinned + "}, stringData: {password: first}}")
		f.apply(atVersion("1"))
		f.mustHoldPassword("first")
		f.mustBeQuiet(atVersion("1"))

		f.Delete("Secret", pinned)
		f.apply(atVersion("2"))
		f.mustHoldPassword("second")
		f.mustBeQuiet(atVersion("2"))
		f.destroy()
	})
}

func TestAnEditedPinIsAnnouncedAndDoesNotHideARotation(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(withPassword)
	f.give("first")
	f.apply(atVersion("1"))
	pinned := f.plan.Owner.SecretsRef().Name

	f.Patch("Secret", pinned, "stringData: {password: by-hand}")
	f.mustReport(f.dryRun(atVersion("1"), "@secrets"), diag.SeverityWarning, diag.PinnedSecret, "was edited")
	f.apply(atVersion("1"))
	f.mustHoldPassword("by-hand")
	f.mustBeQuiet(atVersion("1"))

	f.Patch("Secret", pinned, "metadata: {annotations: {typekro.io/secret-versions: null}}")
	f.give("second")
	f.apply(atVersion("2"))
	f.mustHoldPassword("second")
}

func TestAFailedRotationIsFinishedButNotUndoneWithAThirdValue(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(withPassword)
	f.give("first")
	f.apply(atVersion("1"))
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("creds")), Times: 1, Fault: faultproxy.Forbidden})
	f.give("second")
	f.refused(atVersion("2"), diag.Forbidden)

	f.give("third")
	f.refused(atVersion("1"), diag.PinnedSecret, "unfinished rotation")
	f.mustHoldPassword("first")
	f.apply(atVersion("2"))
	f.mustHoldPassword("second")
	f.apply(atVersion("1"))
	f.mustHoldPassword("third")
}

func TestKROsCauseOfAFailureOnASecretIsNotShown(t *testing.T) {
	f := newFixture(t, policy.KRO)
	f.define(withPassword + `	c: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {key: "${{'a': 'b'}[string(creds.data.url).reverse()]}"}}}`)
	f.give("canary-7f3a")
	f.options.Wait = false
	f.apply("{}")
	kube.Eventually(t, func() error {
		if conditions := f.Get(f.kind, "app").Field(".status.conditions[*].message"); !strings.Contains(conditions, "a3f7-yranac") {
			return errors.New("KRO says: " + conditions)
		}
		return nil
	})
	f.options.Wait, f.limit = true, brief
	_, problems := f.try("{}")
	f.mustReport(problems, diag.SeverityError, diag.TimedOut)
	f.mustHide("the error", problems, "a3f7-yranac")
}

func TestDriftIsMaskedAfterARunThatCouldNotRecordItsWrites(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Apply("{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {key: canary-read}}")
	const settings = `
resources:
	theirs: {external_ref: {apiVersion: v1, kind: Secret, metadata: {name: theirs}}}
	config: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {value: %q}}}
`
	f.define(fmt.Sprintf(settings, "plain"))
	f.apply("{}")

	killed := *f
	killed.proxy = faultproxy.New(t, f.proxy.Config())
	killed.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Skip: 2, Fault: faultproxy.Forbidden})
	killed.define(fmt.Sprintf(settings, "${string(theirs.data.key)}"))
	killed.try("{}")
	f.Get("ConfigMap", "config").MustHave(".data.value", "canary-read")

	f.mustDrift("config data.value=<nil>")
}

func TestARollbackKeepsThePinnedValueOfARetainedObject(t *testing.T) {
	f := newFixture(t, policy.Direct)
	const database = `
inputs: {password: {sensitive: true}}
resources:
	creds:
		lifecycle: {deletion: retain}
		template: {apiVersion: v1, kind: Secret, metadata: {name: creds}, stringData: {password: "${inputs.password}"}}
	last: {after: [creds], template: {apiVersion: v1, kind: ConfigMap, metadata: {name: last, labels: {tier: %q}}}}
`
	f.options.Rollback = true
	f.define(fmt.Sprintf(database, "not a label value"))
	f.give("canary-one")
	f.refused("{}", diag.WriteRefused)

	f.define(fmt.Sprintf(database, "data"))
	f.give("canary-two")
	f.apply("{}")
	f.Get("Secret", "creds").MustHave(".data.password", encoded("canary-one"))
}

func TestADiffMasksStringDataBesideDataThatIsNotKnown(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`
resources:
	later: {external_ref: {apiVersion: v1, kind: Secret, metadata: {name: later}}}
	copy: {template: {apiVersion: v1, kind: Secret, metadata: {name: copy}, data: "${later.data}", stringData: {more: canary-inline}}}
`)
	ctx, executor := f.start()
	changes := must(executor.Diff(ctx, f.compile("{}"), k8sops.DiffOptions{Caller: f.options.Caller}))(f)
	f.equal("changes", 1, len(changes))
	f.mustHide("the diff", changes, "canary-inline")
}

func TestAMessageNamesNoKeyOfAMapThatIsSensitiveAsAWhole(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Apply("{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {first: a}}")
	f.define(`
resources:
	theirs: {external_ref: {apiVersion: v1, kind: Secret, metadata: {name: theirs}}}
	copy: {template: {apiVersion: v1, kind: Secret, metadata: {name: copy}, data: "${theirs.data}"}}
`)
	const createOnly = "apply: {strategy: create-only}"
	f.apply(createOnly)
	f.Patch("Secret", "theirs", "stringData: {canary-key: b}")
	mustNameNoKey := func() {
		_, problems := f.try(createOnly)
		f.mustReport(problems, diag.SeverityWarning, diag.NotUpdated)
		f.mustHide("the warning", problems, "canary-key")
	}
	mustNameNoKey()
	f.Patch("Secret", "copy", "data: null")
	mustNameNoKey()

	f.apply("{}")
	f.defineObjects("", map[string]string{"copy": "apiVersion: v1, kind: Secret, stringData: {other: c}"})
	mustNameNoKey()
}

func TestAStateWithInlineSecretDataLosesItsInstanceToOneThatChangesIt(t *testing.T) {
	first := newFixture(t, policy.Direct)
	first.defineObjects("", map[string]string{"login": "apiVersion: v1, kind: Secret, stringData: {password: first}"})
	first.apply("{}")
	second := *first
	second.options.Token = ""
	second.apply("{}")
	second.apply("{}")
	first.equal("the first state's token", first.options.Token, first.refresh().Token)

	second.defineObjects("", map[string]string{"login": "apiVersion: v1, kind: Secret, stringData: {password: second}"})
	second.apply("{}")
	first.refused("{}", diag.ObjectExists)
	first.Get("Secret", "login").MustHave(".data.password", encoded("second"))
}

func TestAKeyThatLeftASecretOfKROsIsRemovedByTheNextApplyThatWaits(t *testing.T) {
	f := newFixture(t, policy.KRO)
	define := func(keys string) {
		f.define("generated_crd: delete-when-unused\nallow_inline_secrets: true\n" +
			"resources: {login: {template: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {" + keys + "}}}}")
	}
	define("old: first-value, user: second-value")
	f.apply("{}")
	define("user: second-value")
	f.options.Wait = false
	f.apply("{}")
	f.options.Wait = true
	f.applyWith("{}")
	f.Get("Secret", "login").MustHave(".data.old", "")
	f.destroy()
}
