// Package cluster runs a real Kubernetes control plane on loopback: etcd, the
// API server, the controller manager, the scheduler, KWOK in place of a kubelet,
// and the KRO controller. It never reads the user's kubeconfig.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
)

// Variable names the directory of a running cluster for [Shared] to use.
const Variable = "TYPEKRO_TEST_CLUSTER"

// Options leave parts out of a cluster. The zero value gives everything.
type Options struct {
	// APIServerOnly starts no controller, scheduler, KWOK or KRO.
	APIServerOnly bool
	// NoPolicyAPI leaves MutatingAdmissionPolicy unserved.
	NoPolicyAPI bool
	// NoKRO leaves out KRO's controller and CRDs, until [Cluster.StartKRO].
	NoKRO bool
	// NoOmitFunction runs KRO without its CELOmitFunction feature gate.
	NoOmitFunction bool
	// ChartDefaults runs KRO with the workers, rate limits and requeue intervals of its chart, which are slower.
	ChartDefaults bool
}

// Cluster is a running control plane.
type Cluster struct {
	// Dir holds the cluster's credentials, data, and a NAME.log for each program.
	Dir string
	// Kubeconfig is the path of the administrator's kubeconfig.
	Kubeconfig string

	admin      *rest.Config
	typed      kubernetes.Interface
	dynamic    dynamic.Interface
	options    Options
	components []*component
}

// Start brings up a cluster. It ends at [Cluster.Stop], or with this program.
func Start(ctx context.Context, options Options) (*Cluster, error) {
	for attempt := 1; ; attempt++ {
		dir, err := proc.TempDir("typekro-cluster-")
		if err != nil {
			return nil, err
		}
		c := &Cluster{Dir: dir, options: options}
		err = c.start(ctx)
		if err == nil {
			return c, nil
		}
		err = errors.Join(err, c.Stop())
		// Another program may take a port between our choosing and binding it.
		if !errors.Is(err, errPortTaken) || attempt == 3 {
			return nil, fmt.Errorf("start the test cluster: %w", err)
		}
	}
}

func (c *Cluster) start(ctx context.Context) error {
	if err := c.startAPIServer(ctx); err != nil || c.options.APIServerOnly {
		return err
	}
	if err := c.startControllers(ctx); err != nil {
		return err
	}
	if !c.options.NoKRO {
		if err := c.StartKRO(ctx); err != nil {
			return err
		}
	}
	return c.awaitControllers(ctx)
}

// attach returns the cluster that another process runs in dir.
func attach(dir string) (*Cluster, error) {
	c := &Cluster{Dir: dir}
	if err := c.connect(); err != nil {
		return nil, fmt.Errorf("%s names no running cluster; unset it to have one started: %w", Variable, err)
	}
	return c, nil
}

func (c *Cluster) connect() error {
	c.Kubeconfig = c.path(AdminUser + ".kubeconfig")
	data, err := os.ReadFile(c.Kubeconfig)
	if err != nil {
		return err
	}
	c.admin, err = clientcmd.RESTConfigFromKubeConfig(data)
	if err != nil {
		return err
	}
	c.admin.QPS = -1
	c.admin.WarningHandler = rest.NoWarnings{}
	c.typed, err = kubernetes.NewForConfig(c.admin)
	if err != nil {
		return err
	}
	c.dynamic, err = dynamic.NewForConfig(c.admin)
	return err
}

// Config returns a copy of the administrator's connection, with no rate limit.
func (c *Cluster) Config() *rest.Config { return rest.CopyConfig(c.admin) }

// Stop ends a cluster that [Start] returned, and removes its files.
func (c *Cluster) Stop() error {
	for _, component := range slices.Backward(c.components) {
		component.process.Kill()
	}
	return os.RemoveAll(c.Dir)
}

func (c *Cluster) path(name string) string { return filepath.Join(c.Dir, name) }

func (c *Cluster) writeFiles(files map[string][]byte) error {
	for name, content := range files {
		if err := os.WriteFile(c.path(name), content, 0o600); err != nil {
			return err
		}
	}
	return nil
}
