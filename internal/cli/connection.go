package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/connection"
)

// connector holds the flags that choose a cluster, which are kubectl's, and connects on first use.
type connector struct {
	settings      connection.Settings
	executor      k8sops.Settings
	namespaceFlag string
	connected     *engine.Cluster
}

func newConnector(version string) *connector {
	return &connector{settings: connection.Settings{FromFlags: true, UserAgent: "typekro/" + version}}
}

func (c *connector) addFlags(root *cobra.Command) {
	flags, s := root.PersistentFlags(), &c.settings
	flags.StringVarP(&c.namespaceFlag, "namespace", "n", "", "The instance's namespace")
	flags.StringVar(&s.ConfigPath, "kubeconfig", "", "The kubeconfig file to use")
	flags.StringVar(&s.ConfigContext, "context", "", "The kubeconfig context to use")
	flags.StringVar(&s.ConfigContextCluster, "cluster", "", "The kubeconfig cluster to use")
	flags.StringVar(&s.ConfigContextAuthInfo, "user", "", "The kubeconfig user to use")
	flags.StringVarP(&s.Host, "server", "s", "", "The address of the API server")
	flags.StringVar(&s.TLSServerName, "tls-server-name", "", "The name to expect in the server's certificate")
	flags.StringVar(&s.ClusterCACertificateFile, "certificate-authority", "", "The file of the certificate authority")
	flags.StringVar(&s.ClientCertificateFile, "client-certificate", "", "The file of the client certificate")
	flags.StringVar(&s.ClientKeyFile, "client-key", "", "The file of the client key")
	flags.StringVar(&s.Token, "token", "", "A bearer token. Other users of this machine can see it")
	flags.StringVar(&s.ImpersonateUser, "as", "", "The user to impersonate")
	flags.StringVar(&s.ImpersonateUID, "as-uid", "", "The UID to impersonate")
	flags.StringArrayVar(&s.ImpersonateGroups, "as-group", nil, "A group to impersonate")
	flags.Var((*duration)(&s.RequestTimeout), "request-timeout", "The time limit of one request")
	flags.BoolFunc("insecure-skip-tls-verify", "Do not check the server's certificate", func(text string) error {
		insecure, err := strconv.ParseBool(text)
		s.Insecure = &insecure
		return err
	})
	flags.StringVar(&c.executor.InventoryNamespace, "inventory-namespace", "", "The namespace for the inventories of compositions")
	flags.Func("namespace-defaults", "Objects, as KIND/NAME,..., that do not keep a Namespace from being deleted", c.addNamespaceDefaults)
	complete(root, "namespace", cobra.NoFileCompletions)
	complete(root, "context", completeContexts(c))
}

func (c *connector) addNamespaceDefaults(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		kind, name, _ := strings.Cut(strings.TrimSpace(item), "/")
		if kind == "" || name == "" {
			return errors.New("give KIND/NAME, such as ConfigMap/trust-bundle")
		}
		c.executor.NamespaceDefaults = append(c.executor.NamespaceDefaults, k8sops.NamespaceDefault{Kind: kind, Name: name})
	}
	return nil
}

// cluster reads and dials nothing until the result is used.
func (c *connector) cluster() *engine.Cluster {
	if c.connected == nil {
		c.connected = engine.Connect(c.settings, c.executor)
	}
	return c.connected
}

// namespace returns that of --namespace, or else that of the kubeconfig's context.
func (c *connector) namespace() (string, diag.List) {
	if c.namespaceFlag != "" {
		return c.namespaceFlag, nil
	}
	return c.cluster().Namespace()
}

func (c *connector) close() {
	if c.connected != nil {
		c.connected.Close()
	}
}
