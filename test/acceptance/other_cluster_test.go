package acceptance

import (
	"path/filepath"
	"testing"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// useContext has the provider read a kubeconfig by its path alone, with one context that is the current one.
func (g gated) useContext(t *testing.T, name string, config *rest.Config) {
	t.Helper()
	g.Write("provider.tf", `provider "typekro" { config_path = "kubeconfig" }`)
	err := clientcmd.WriteToFile(api.Config{
		Clusters:       map[string]*api.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*api.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, filepath.Join(g.Dir, "kubeconfig"))
	if err != nil {
		t.Fatal(err)
	}
}

func TestAKubeconfigThatLeadsToAnotherCluster(t *testing.T) {
	t.Parallel()
	own, other := cluster.Shared(t).Config(), cluster.New(t, cluster.Options{APIServerOnly: true})
	deploy := func(t *testing.T, connection *rest.Config) (gated, *kube.Client) {
		g := newGated(t, tfcli.New(t, tfcli.Tofu))
		g.useContext(t, "staging", connection)
		g.Apply()
		there := kube.New(t, other)
		there.Apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + g.k.Namespace + "}}")
		return g, there.In(g.k.Namespace)
	}

	t.Run("only a cluster that was rebuilt under its context is moved to, by a plan that shows it", func(t *testing.T) {
		g, there := deploy(t, own)
		g.edit(`mode = "a"`, `mode = "b"`)
		update, destroy := g.Plan(), g.Plan("-destroy")

		g.useContext(t, "production", other.Config())
		g.ApplyFails("OTHER_CLUSTER", `"staging"`)

		g.useContext(t, "staging", other.Config())
		state := g.Read(tfcli.StateFile)
		for _, saved := range []*tfcli.Plan{update, destroy} {
			g.StartApply(saved.File).Wait().MustFail("OTHER_CLUSTER").MustNotSay("inconsistent final plan")
			g.Resource(shop)
			g.Write(tfcli.StateFile, state) // a failed apply raises the serial, which would make the next plan stale
		}
		there.MustBeGone("ConfigMap", "first")

		g.Apply().MustSay("OTHER_CLUSTER")
		there.Get("ConfigMap", "second").MustHave(".data.mode", "b")
		g.k.Get("ConfigMap", "second").MustHave(".data.mode", "a")
	})

	t.Run("behind one CA, without permission to read kube-system", func(t *testing.T) {
		// All proxies have the same certificate.
		behindProxy := func(config *rest.Config) *rest.Config {
			proxy := faultproxy.New(t, config)
			proxy.Inject(faultproxy.Rule{Match: faultproxy.Named("kube-system"), Fault: faultproxy.Forbidden})
			return proxy.Config()
		}
		g, there := deploy(t, behindProxy(own))

		g.useContext(t, "production", behindProxy(other.Config()))
		g.ApplyFails("OTHER_CLUSTER")
		there.MustBeGone("ConfigMap", "first")

		g.useContext(t, "staging-renamed", behindProxy(own))
		g.MustBeQuiet()
	})
}

func TestARetryThatStopsBetweenItsDeleteAndItsCreateSaysHowToGoOn(t *testing.T) {
	t.Parallel()
	g := newGated(t, tfcli.New(t, tfcli.Tofu))
	// The instance is deleted before this is replaced, and created after.
	dependency := func(exitCode string) {
		g.Write("dependency.tf", `resource "terraform_data" "between" {
  triggers_replace = `+exitCode+`
  provisioner "local-exec" { command = "exit `+exitCode+`" }
}`)
	}
	const dependent = "depends_on = [terraform_data.between]\ncomposition = typekro"
	dependency("0")
	g.block("composition = typekro", dependent)
	g.ApplyFails("TIMED_OUT")
	uid := g.k.UID("ConfigMap", "first")

	g.edit("composition = typekro", dependent)
	dependency("1")
	g.ApplyFails("KEPT_FOR_REPLACEMENT", "kro.run/Gated/"+g.k.Namespace+"/shop")
	if _, saved := g.Resources()[shop]; saved {
		t.Fatal("the run did not stop between the delete and the create")
	}

	dependency("0")
	g.Apply()
	g.k.Get("ConfigMap", "first").MustHave(".metadata.uid", uid)
	g.k.Get("ConfigMap", "second")
}
