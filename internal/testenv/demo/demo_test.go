package demo

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// renamedModule is the example with a name and a group that no other test has.
func renamedModule(name, group string) fs.FS {
	dir := filepath.Join(must(toolchain.Root()), Module)
	rename := strings.NewReplacer(`"web-app"`, `"`+name+`"`, "example.com", group)
	module := fstest.MapFS{}
	for _, file := range must(os.ReadDir(dir)) {
		if !file.IsDir() {
			module[file.Name()] = &fstest.MapFile{Data: []byte(rename.Replace(string(must(os.ReadFile(filepath.Join(dir, file.Name()))))))}
		}
	}
	return module
}

func TestDemoShowsBothTargetsAndLeavesNothing(t *testing.T) {
	c := cluster.Shared(t)
	k := kube.New(t, c)
	name := cluster.Unique("demo")
	group := name + ".example.com"
	var out bytes.Buffer
	options := Options{
		Provider: must(toolchain.Path(t.Context(), toolchain.Provider)), Kubeconfig: c.Kubeconfig, Namespace: k.Namespace,
		Module: renamedModule(name, group), Group: group, Out: &out,
	}
	// Each of these would break the demo if it reached a command.
	t.Setenv("KUBECONFIG", os.DevNull)
	t.Setenv("KUBE_CTX", "not-the-demo")
	t.Setenv("TF_CLI_ARGS_plan", "-not-a-flag")

	if err := Run(t.Context(), options); err != nil {
		t.Fatalf("%v\n%s", err, &out)
	}

	rest := out.String()
	for _, want := range []string{
		`\+ kind += "Deployment"`, `deployment.apps/shop +2/2`, `~ image = "nginx:1.27" -> "nginx:1.28"`,
		`Warning: .*\[TARGET_MOVE\]`, `webapp.\S+/shop +ACTIVE`, `~ image = "nginx:1.28" -> "nginx:1.29"`, `2 destroyed`, `No resources found`,
	} {
		at := regexp.MustCompile(want).FindStringIndex(rest)
		if at == nil {
			t.Fatalf("want %s next in:\n%s", want, &out)
		}
		rest = rest[at[1]:]
	}
	if strings.Count(out.String(), "Warning") != 1 || strings.Contains(out.String(), "\x1b") {
		t.Errorf("want no other warning and no color in:\n%s", &out)
	}
	k.MustBeGone("Service", "shop")
	k.MustBeGone("ResourceGraphDefinition.kro.run", name)
}
