package engine

import (
	"errors"
	"os"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/connection"
)

// Cluster runs operations on one cluster. It is safe for concurrent use, and
// meant to be shared, so that discovery and watches are.
type Cluster struct {
	client   *cluster.Client
	executor *k8sops.Executor
	guard    guardAnswer
	// inventoryNamespace is that of the settings.
	inventoryNamespace string
	// typeChecked holds each *Composition that has been checked against the cluster's CRDs.
	typeChecked sync.Map
}

// Connect returns the cluster that the settings and the environment name. It
// reads no file and dials nothing until an operation needs it.
func Connect(settings connection.Settings) *Cluster {
	client := cluster.New(func() (*connection.Connection, error) { return connection.Resolve(settings, os.Getenv) })
	return &Cluster{client: client, executor: k8sops.New(client)}
}

// With adapts the cluster's operations, before the first of them, and returns the cluster.
func (c *Cluster) With(settings k8sops.Settings) *Cluster {
	c.executor.Configure(settings)
	c.inventoryNamespace = settings.InventoryNamespace
	return c
}

// InventoryNamespace returns where compositions are published. It is unknown for a nil cluster.
func (c *Cluster) InventoryNamespace() *expr.Value {
	if c == nil {
		return expr.UnknownValue()
	}
	return expr.String(c.inventoryNamespace)
}

// Close ends the cluster's watches.
func (c *Cluster) Close() { c.client.Close() }

// Namespace returns that of the kubeconfig's context. It dials nothing.
func (c *Cluster) Namespace() (string, diag.List) {
	resolved, err := c.client.Connection()
	if err != nil {
		return "", connectionFailed(err)
	}
	return resolved.Namespace, nil
}

func connectionFailed(err error) diag.List {
	problem := diag.Errorf(diag.ConnectionFailed, "%s", err)
	if failure, ok := errors.AsType[*cluster.Error](err); ok {
		problem = diag.Errorf(diag.ConnectionFailed, "%s", failure.Message).Fix("%s", failure.Remedy())
	}
	return diag.List{problem}
}
