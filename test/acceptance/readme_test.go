package acceptance

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func TestTheReadmeShowsARealPlan(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join("..", "..", "README.md"))
	shown := regexp.MustCompile("(?s)```diff\n(.*?)```").FindSubmatch(readme)
	if shown == nil {
		t.Fatalf("the README shows no plan (%v)", err)
	}
	c := cluster.Shared(t)
	w := tfcli.New(t, tfcli.Tofu)
	w.Connect(c.Config())
	w.Copy(hclExamples)
	w.Var("namespace", kube.New(t, c).Namespace)
	w.Apply()
	w.Config(w.Read("main.tf"), `host  = "docs.example.com"`, `host = "docs.example.com"`+"\nreplicas = 3")
	w.Plan().MustSay(string(shown[1]))
}
