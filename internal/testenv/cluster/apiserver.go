package cluster

import (
	"context"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

const loopback = "127.0.0.1"

func (c *Cluster) startAPIServer(ctx context.Context) error {
	// Installing comes first, so that the ports are bound soon after they are chosen.
	for _, tool := range []toolchain.Tool{toolchain.Etcd, toolchain.APIServer} {
		if _, err := toolchain.Path(ctx, tool); err != nil {
			return err
		}
	}
	addresses, err := freeAddresses(3)
	if err != nil {
		return err
	}
	etcd, peer, server := "http://"+addresses[0], "http://"+addresses[1], addresses[2]
	if err := c.writeCredentials("https://" + server); err != nil {
		return err
	}
	if err := c.writeFiles(map[string][]byte{auditPolicyFile: []byte(auditPolicy)}); err != nil {
		return err
	}
	if err := c.run(ctx, toolchain.Etcd,
		"--data-dir=etcd", "--unsafe-no-fsync", "--logger=zap", "--log-level=error",
		"--listen-client-urls="+etcd, "--advertise-client-urls="+etcd,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=default="+peer,
	); err != nil {
		return err
	}
	if err := c.run(ctx, toolchain.APIServer, c.apiServerFlags(etcd, strings.TrimPrefix(server, loopback+":"))...); err != nil {
		return err
	}
	return c.awaitAPIServer(ctx)
}

func (c *Cluster) apiServerFlags(etcd, port string) []string {
	// No controller watches the Node, so none would lift the taint that a new one gets.
	disabledAdmission := "TaintNodesByCondition"
	if c.options.APIServerOnly {
		disabledAdmission += ",ServiceAccount"
	}
	flags := []string{
		"--etcd-servers=" + etcd,
		"--bind-address=" + loopback, "--advertise-address=" + loopback, "--secure-port=" + port,
		"--tls-cert-file=" + servingCertFile, "--tls-private-key-file=" + servingKeyFile,
		"--client-ca-file=" + caCertFile, "--token-auth-file=" + tokenFile, "--authorization-mode=RBAC",
		"--service-account-issuer=https://kubernetes.default.svc",
		"--service-account-key-file=" + signingKeyFile, "--service-account-signing-key-file=" + signingKeyFile,
		"--service-cluster-ip-range=10.96.0.0/16", "--endpoint-reconciler-type=none", "--allow-privileged",
		"--disable-admission-plugins=" + disabledAdmission,
		// Streaming lists need a newer etcd than conda-forge has. Left on, they fail every watch that names no resource version.
		"--feature-gates=WatchList=false",
		"--enable-priority-and-fairness=false", "--profiling=false",
		"--audit-policy-file=" + auditPolicyFile, "--audit-log-path=" + auditLogFile, "--audit-log-maxsize=100000",
	}
	if !c.options.NoPolicyAPI {
		flags = append(flags,
			"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true")
	}
	return flags
}

func (c *Cluster) awaitAPIServer(ctx context.Context) error {
	if err := c.connect(); err != nil {
		return err
	}
	client := c.typed.Discovery()
	return c.await(ctx, "the API server", func(ctx context.Context) error {
		if err := client.RESTClient().Get().AbsPath("/readyz").MaxRetries(0).Do(ctx).Error(); err != nil {
			return err
		}
		return client.RESTClient().Get().AbsPath("/api/v1/namespaces/default").Do(ctx).Error()
	})
}
