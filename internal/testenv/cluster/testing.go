package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/rest"
)

// ownShared is the cluster that [Shared] had to start, for [Main] to stop.
var ownShared *Cluster

var shared = sync.OnceValues(func() (*Cluster, error) {
	if dir := os.Getenv(Variable); dir != "" {
		return attach(dir)
	}
	var err error
	ownShared, err = Start(context.Background(), Options{})
	return ownShared, err
})

// Shared returns the full cluster that all tests use at once: the one that
// [Variable] names, or else one that is started on first need. Tests must give
// whatever is cluster-wide a [Unique] name.
func Shared(t testing.TB) *Cluster {
	t.Helper()
	c, err := shared()
	check(t, err)
	return c
}

// Main is the body of a TestMain: it runs the tests, stops the cluster that
// [Shared] may have started, and exits.
func Main(m *testing.M) {
	code := m.Run()
	if ownShared != nil {
		if err := ownShared.Stop(); err != nil {
			fmt.Fprintln(os.Stderr, "stop the test cluster:", err)
			code = 1
		}
	}
	os.Exit(code)
}

// New starts a cluster for one test alone, which costs several seconds.
func New(t testing.TB, options Options) *Cluster {
	t.Helper()
	c, err := Start(t.Context(), options)
	check(t, err)
	t.Cleanup(func() { check(t, c.Stop()) })
	return c
}

// Unique appends random lower-case letters and digits to prefix, with no
// separator, so that it can make a kind as well as a name. Its last letter is
// one after which KRO forms a plural by adding s.
func Unique(prefix string) string { return prefix + rand.String(6) + "q" }

// Namespace creates a namespace with a unique name. It is left to end with the
// cluster, since deleting one costs requests for every kind that is served.
func (c *Cluster) Namespace(t testing.TB) string {
	t.Helper()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Unique("test-")}}
	_, err := c.typed.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	check(t, err)
	return namespace.Name
}

// WriteKubeconfig saves a connection as a kubeconfig file, and returns its path.
func WriteKubeconfig(t testing.TB, config *rest.Config) string {
	t.Helper()
	text, err := kubeconfigFor(config)
	check(t, err)
	path := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, os.WriteFile(path, text, 0o600))
	return path
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
