package acceptance

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

var (
	tutorialBlock = regexp.MustCompile("(?ms)(?:<!-- from examples/tutorial/(\\S+) -->\n)?^```(\\w+)\n(.*?)^```")
	oneLineEdit   = regexp.MustCompile(`^-(.*)\n\+(.*)\n$`)
)

func TestTheTutorial(t *testing.T) {
	t.Parallel()
	for _, cli := range []toolchain.Tool{tfcli.Tofu, tfcli.Terraform} {
		t.Run(string(cli), func(t *testing.T) {
			t.Parallel()
			followTheTutorial(t, cli)
		})
	}
}

// followTheTutorial reads the page itself. It saves each file, makes each edit, runs each command, and looks for each output.
func followTheTutorial(t *testing.T, cli toolchain.Tool) {
	c, w := cluster.Shared(t), tfcli.New(t, cli)
	w.ConnectAmbient(c.Config())
	w.Setenv("TF_CLI_ARGS_apply", "-auto-approve")
	w.Setenv("TF_CLI_ARGS_destroy", "-auto-approve")
	if err := os.Remove(filepath.Join(w.Dir, "versions.tf")); err != nil {
		t.Fatal(err)
	}
	namespace, kind := cluster.Unique("tutorial"), cluster.Unique("Web")
	page := replaced(t, fileText(t, "../../docs/guides/tutorial.md"),
		"examples/tutorial", "examples/tutorial", "tutorial", namespace,
		"name = \"web\"\n  kind = \"Web\"", "name = \""+strings.ToLower(kind)+"\"\n  kind = \""+kind+`"`,
		// By its full name, as kubectl's discovery may not have the kind yet.
		"kubectl get web shop -n tutorial", "kubectl get --raw /apis/kro.run/v1alpha1/namespaces/"+namespace+"/"+strings.ToLower(kind)+"s/shop",
		"kubectl delete namespace", "kubectl delete --dry-run=server namespace", // A real one costs requests for every kind.
		"tofu init\n", "", // The provider under test needs none.
		"tofu ", string(cli)+" ",
	)

	var last tfcli.Result
	for _, block := range tutorialBlock.FindAllStringSubmatch(page, -1) {
		switch file, language, code := block[1], block[2], block[3]; {
		case file != "":
			w.Write(file, code)
		case language == "diff":
			edit := oneLineEdit.FindStringSubmatch(code)
			w.Config(replaced(t, w.Read("main.tf"), edit[1], edit[2]))
		case language == "sh":
			last = w.Shell("set -e\n"+code, cli, toolchain.Kubectl).MustSucceed()
		default:
			last.MustSay(code)
		}
	}
	last.MustSay("4 destroyed")
}
