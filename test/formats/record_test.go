// Package formats opens what earlier releases have stored. Each directory of
// testdata holds a configuration, and what one release wrote for it: state with
// its private state, the objects with their annotations and inventories, and the
// JSON documents. A directory is recorded once, and never changed.
package formats

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

var toRecord = flag.String("record", "", "a directory of testdata, holding only main.tf, to record with this version")

// documents are the outputs of main.tf that hold JSON documents.
var documents = []string{"inspection", "plan", "direct", "kro"}

const (
	stateFixture   = "state.json"
	objectsFixture = "objects.json"
)

func TestMain(m *testing.M) {
	cluster.Main(m)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return string(content)
}

// site is a workspace with a release's configuration, and an empty cluster.
type site struct {
	*tfcli.Workspace
	cluster *cluster.Cluster
	kube    *kube.Client
}

func newSite(t *testing.T, release string) site {
	t.Helper()
	// The fixtures name the namespace default, so they get a cluster of their own.
	c := cluster.New(t, cluster.Options{APIServerOnly: true})
	s := site{tfcli.New(t, tfcli.Tofu), c, kube.New(t, c).In("default")}
	s.Connect(c.Config())
	s.Config(read(t, release, "main.tf"))
	return s
}

func (s site) managed() []*kube.Object {
	return append(s.kube.List("ConfigMap", ownership.ManagedLabel), s.kube.List("Secret", ownership.ManagedLabel)...)
}

func record(t *testing.T, release string) {
	s := newSite(t, release)
	s.Apply()
	var objects []map[string]any
	for _, object := range s.managed() {
		objects = append(objects, object.Object)
	}
	encoded, err := json.MarshalIndent(objects, "", "  ")
	must(t, err)
	files := map[string]string{stateFixture: s.Read(tfcli.StateFile), objectsFixture: string(encoded) + "\n"}
	for _, name := range documents {
		files[name+".json"] = s.Output(name).(string) + "\n"
	}
	for name, content := range files {
		must(t, os.WriteFile(filepath.Join(release, name), []byte(content), 0o600))
	}
}
