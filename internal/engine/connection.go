package engine

import (
	"context"
	"encoding/json"
	"errors"
	"os"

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
	guard    guardAnswer
}

// Connect returns the cluster that the settings and the environment name. It
// reads no file and dials nothing until an operation needs it.
func Connect(settings connection.Settings) *Cluster {
	client := cluster.New(func() (*connection.Connection, error) { return connection.Resolve(settings, os.Getenv) })
	return &Cluster{client: client, executor: k8sops.New(client)}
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

// Location says which cluster is connected.
type Location struct {
	identity cluster.Identity
	// Ambient means that nothing but the usual kubeconfig, or the surrounding Pod, chose it.
	Ambient bool
}

// Locate asks the cluster which one it is, once.
func (c *Cluster) Locate(ctx context.Context) (Location, diag.List) {
	resolved, err := c.client.Connection()
	if err != nil {
		return Location{}, connectionFailed(err)
	}
	identity, err := c.client.ID(ctx)
	if err != nil {
		return Location{}, connectionFailed(err)
	}
	return Location{identity: identity, Ambient: resolved.Ambient}, nil
}

func connectionFailed(err error) diag.List {
	problem := diag.Errorf(diag.ConnectionFailed, "%s", err)
	if failure, ok := errors.AsType[*cluster.Error](err); ok {
		problem = diag.Errorf(diag.ConnectionFailed, "%s", failure.Message).Fix("%s", failure.Remedy())
	}
	return diag.List{problem}
}

// ID identifies the cluster. It holds no credential, and may be stored.
func (l Location) ID() string {
	text, _ := json.Marshal(l.identity) // strings always encode
	return string(text)
}

// Is reports whether a stored ID is this cluster's. Two IDs of one cluster may
// differ, as what they hold depends on the user's RBAC permissions.
func (l Location) Is(id string) (bool, diag.List) {
	var stored cluster.Identity
	if err := json.Unmarshal([]byte(id), &stored); err != nil {
		return false, diag.List{diag.Errorf(diag.InvalidDocument, "the stored identity of the cluster cannot be read: %s", err)}
	}
	return l.identity.Same(stored), nil
}
