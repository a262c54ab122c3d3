package engine

import (
	"cmp"
	"errors"
	"os"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/connection"
)

// Cluster runs operations on one cluster. It is safe for concurrent use, and
// meant to be shared, so that discovery and watches are.
type Cluster struct {
	client   *cluster.Client
	executor *k8sops.Executor
	guard    guardCache
	// inventoryNamespace is where compositions are published. It is empty for the default.
	inventoryNamespace string
	// typeChecked holds each *Composition that has been checked against the cluster's CRDs.
	typeChecked sync.Map
}

// Connect returns the cluster that the settings and the environment name. It
// reads no file and dials nothing until an operation needs it.
func Connect(settings connection.Settings, executorSettings k8sops.Settings) *Cluster {
	client := cluster.New(func() (*connection.Connection, error) { return connection.Resolve(settings, os.Getenv) })
	executor := k8sops.New(client)
	executor.Configure(executorSettings)
	return &Cluster{client: client, executor: executor, inventoryNamespace: executorSettings.InventoryNamespace}
}

// InventoryNamespaceOrDefault returns where compositions keep their inventories and are published.
func InventoryNamespaceOrDefault(configured string) string {
	anyComposition := artifact.Owner{}
	return cmp.Or(configured, anyComposition.InventoryNamespace())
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
