package acceptance

import (
	"crypto/md5"  //nolint:gosec // a hash to search for
	"crypto/sha1" //nolint:gosec // a hash to search for
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// secretsApp is the example of the guide to secrets, with a name, a kind and a
// namespace of its own. Its Deployment also holds the password itself, and the
// URL by way of the Secret, which takes KRO a second pass.
type secretsApp struct {
	*tfcli.Workspace
	webExample
	t    *testing.T
	k    *kube.Client
	text string
}

func newSecretsApp(t *testing.T, cli toolchain.Tool, target policy.Target, k *kube.Client) *secretsApp {
	t.Helper()
	a := &secretsApp{Workspace: tfcli.New(t, cli), webExample: newWebExample(k.Namespace, target), t: t, k: k, text: exampleFile(t, "secrets/main.tf")}
	config := cluster.Shared(t).Config()
	a.Write("provider.tf", replaced(t, tfcli.ProviderBlock(config), tfcli.Quote(config.BearerToken), "var.token")+
		"variable \"token\" {\n  ephemeral = true\n}\n")
	a.Var("token", config.BearerToken)
	a.edit(
		`name     = "web"`, `name = "`+a.name+`"`, `"Web"`, `"`+a.kind+`"`, `"direct"`, `"`+string(target)+`"`,
		`name        = "shop"`, "name = \"shop\"\nnamespace = \""+k.Namespace+"\"\nspec = { user = \"app\" }",
		`envFrom =`, `env = [{ name = "PASSWORD", value = "$${inputs.password}" }, { name = "URL", value = "$${string(login.data.url)}" }]`+"\nenvFrom =",
	)
	return a
}

// try writes the configuration with replacements, and edit keeps them.
func (a *secretsApp) try(oldNew ...string) {
	a.t.Helper()
	a.Config(replaced(a.t, a.text, oldNew...))
}

func (a *secretsApp) edit(oldNew ...string) {
	a.t.Helper()
	a.text = replaced(a.t, a.text, oldNew...)
	a.try()
}

// tryWith writes the configuration with one more ConfigMap.
func (a *secretsApp) tryWith(labels, data string) {
	a.t.Helper()
	a.try("resources = {", `resources = {
extra = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "extra", labels = {`+labels+`} }, data = {`+data+`} } }`)
}

func (a *secretsApp) inventoryName() string { return "typekro-" + strings.ToLower(a.kind) + "-shop" }
func (a *secretsApp) pinName() string       { return a.inventoryName() + "-inputs" }

func databaseURL(user, password string) string { return "postgres://" + user + ":" + password + "@db" }

// mustHold requires, without waiting, that a password has reached every object.
func (a *secretsApp) mustHold(user, password string) {
	a.t.Helper()
	const env = ".spec.template.spec.containers[0].env"
	a.k.Get("Secret", a.pinName()).MustHave(".data.password", inBase64(password))
	login := a.k.Get("Secret", "login").MustHave(".data.password", inBase64(password)).MustHave(".data.url", inBase64(databaseURL(user, password)))
	a.k.Get("Deployment", "web").MustHave(env+"[0].value", password).MustHave(env+"[1].value", databaseURL(user, password)).
		MustHave(".spec.template.metadata.annotations.login", login.GetResourceVersion())
}

// tracesOf gives the texts that would give a secret away: itself, its encodings
// also within a longer text, and the beginnings of its hashes.
func tracesOf(secret string) []string {
	traces := []string{secret, url.QueryEscape(secret), hex.EncodeToString([]byte(secret))}
	for skip := range 3 {
		traces = append(traces, inBase64(secret[skip:skip+(len(secret)-skip)/3*3]))
	}
	for _, text := range []string{secret, strconv.Quote(secret), inBase64(secret), strconv.Quote(inBase64(secret))} {
		a, b, c := sha256.Sum256([]byte(text)), sha1.Sum([]byte(text)), md5.Sum([]byte(text)) //nolint:gosec // hashes to search for
		for _, sum := range [][]byte{a[:6], b[:6], c[:6]} {
			traces = append(traces, hex.EncodeToString(sum), base64.StdEncoding.EncodeToString(sum))
		}
	}
	return traces
}

// leakSearch looks for secrets in what a workspace and a cluster show.
type leakSearch struct {
	t      *testing.T
	traces []string
	// found holds, by place, the text around the first trace in it.
	found map[string]string
}

func newLeakSearch(t *testing.T, secrets ...string) *leakSearch {
	s := &leakSearch{t: t, found: map[string]string{}}
	for _, secret := range secrets {
		s.traces = append(s.traces, tracesOf(secret)...)
	}
	return s
}

func (s *leakSearch) text(place, text string) {
	s.t.Helper()
	if text == "" {
		s.t.Fatalf("there is nothing to search in %s", place)
	}
	for _, trace := range s.traces {
		if i := strings.Index(text, trace); i >= 0 && s.found[place] == "" {
			s.found[place] = text[max(i-200, 0):min(i+200, len(text))]
		}
	}
}

func (s *leakSearch) tree(place string, tree any) {
	s.t.Helper()
	encoded, err := json.Marshal(tree)
	if err != nil {
		s.t.Fatal(err)
	}
	s.text(place, string(encoded))
}

func (s *leakSearch) output(result tfcli.Result) tfcli.Result {
	s.t.Helper()
	s.text("output", result.Stdout+result.Stderr)
	return result
}

func (s *leakSearch) plan(w *tfcli.Workspace) *tfcli.Plan {
	s.t.Helper()
	plan := w.Plan()
	s.text("plan text", plan.Stdout+plan.Stderr)
	s.text("plan file", plan.Contents())
	s.text("show -json", w.Run("show", "-json", plan.File).MustSucceed().Stdout)
	return plan
}

func (s *leakSearch) state(w *tfcli.Workspace) {
	s.t.Helper()
	s.text("state", w.Read(tfcli.StateFile))
	for _, resource := range w.Resources() {
		s.text("private state", string(resource.Private))
	}
}
