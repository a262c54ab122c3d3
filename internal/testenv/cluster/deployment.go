package cluster

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"testing"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// RunForDeployment stands in for the container of a Deployment, as none runs here. While the
// Deployment exists, the tool runs as a process, with the permissions of its ServiceAccount.
func (c *Cluster) RunForDeployment(t testing.TB, namespace, name string, tool toolchain.Tool, args ...string) {
	var following sync.WaitGroup
	following.Go(func() {
		if err := c.followDeployment(t.Context(), namespace, name, tool, args); err != nil && t.Context().Err() == nil {
			t.Errorf("run %s: %v", tool, err)
		}
	})
	t.Cleanup(following.Wait)
}

func (c *Cluster) followDeployment(ctx context.Context, namespace, name string, tool toolchain.Tool, args []string) error {
	var running *component
	stop := func() {
		if running != nil {
			running.process.Kill()
			running = nil
		}
	}
	defer stop()
	for range time.Tick(100 * time.Millisecond) {
		deployment, err := c.typed.AppsV1().Deployments(namespace).Get(ctx, name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err) || err == nil && deployment.DeletionTimestamp != nil:
			stop()
			continue
		case err != nil:
		case running != nil:
			err = running.failure()
		case deployment.Status.AvailableReplicas > 0:
			running, err = c.startAs(ctx, namespace, deployment.Spec.Template.Spec.ServiceAccountName, tool, args)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) startAs(ctx context.Context, namespace, account string, tool toolchain.Tool, args []string) (*component, error) {
	token, err := c.typed.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, account, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("get a token for %s: %w", account, err)
	}
	config := c.Config()
	config.BearerToken = token.Status.Token
	kubeconfig, err := kubeconfigFor(config)
	if err != nil {
		return nil, err
	}
	file := namespace + "." + account + ".kubeconfig"
	if err := c.writeFiles(map[string][]byte{file: kubeconfig}); err != nil {
		return nil, err
	}
	return c.startComponent(ctx, tool, args, "KUBECONFIG="+filepath.Join(c.Dir, file))
}

// FreeAddress returns a loopback address that was free just now.
func FreeAddress(t testing.TB) string {
	t.Helper()
	addresses, err := freeAddresses(1)
	check(t, err)
	return addresses[0]
}
