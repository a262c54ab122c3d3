package cli

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/connection"
)

// connectionFlags are those of kubectl.
type connectionFlags struct {
	settings  connection.Settings
	executor  k8sops.Settings
	namespace string
	verbose   bool
}

func (c *connectionFlags) register(root *cobra.Command) {
	flags, s := root.PersistentFlags(), &c.settings
	flags.StringVarP(&c.namespace, "namespace", "n", "", "The instance's namespace")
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
	flags.Var((*timeLimit)(&s.RequestTimeout), "request-timeout", "The time limit of one request")
	flags.BoolFunc("insecure-skip-tls-verify", "Do not check the server's certificate", func(text string) error {
		insecure, err := strconv.ParseBool(text)
		s.Insecure = &insecure
		return err
	})
	flags.StringVar(&c.executor.InventoryNamespace, "inventory-namespace", "", "The namespace for the inventories of compositions")
	flags.Func("namespace-defaults", "Objects, as KIND/NAME,..., that do not keep a Namespace from being deleted", c.addNamespaceDefaults)
	flags.BoolVar(&c.verbose, "verbose", false, "Log each write, wait and retry to standard error")
	complete(root, "namespace", cobra.NoFileCompletions)
	complete(root, "context", c.completeContexts)
}

func (c *connectionFlags) addNamespaceDefaults(list string) error {
	for item := range strings.SplitSeq(list, ",") {
		kind, name, _ := strings.Cut(strings.TrimSpace(item), "/")
		if kind == "" || name == "" {
			return errors.New("give KIND/NAME, such as ConfigMap/trust-bundle")
		}
		c.executor.NamespaceDefaults = append(c.executor.NamespaceDefaults, k8sops.NamespaceDefault{Kind: kind, Name: name})
	}
	return nil
}

// timeLimit is a flag for a duration that is not negative. A bare number counts seconds.
type timeLimit time.Duration

func (l *timeLimit) Type() string { return "duration" }

func (l *timeLimit) String() string {
	if *l == 0 {
		return "0"
	}
	return time.Duration(*l).String()
}

func (l *timeLimit) Set(text string) error {
	if _, err := strconv.Atoi(text); err == nil {
		text += "s"
	}
	limit, err := time.ParseDuration(text)
	if err != nil || limit < 0 {
		return errors.New("give a duration such as 90s or 5m")
	}
	*l = timeLimit(limit)
	return nil
}

func timeoutFlag(cmd *cobra.Command, limit time.Duration) *timeLimit {
	cmd.Flags().Var((*timeLimit)(&limit), "timeout", "The time limit of the whole command, or 0 for none")
	return (*timeLimit)(&limit)
}

// begin gives the context of a command's work in the cluster. It comes after
// the input is read, so that Ctrl-C ends a command that waits for standard input.
func (a *app) begin(cmd *cobra.Command, limit *timeLimit) (context.Context, context.CancelFunc) {
	ctx, end := a.interruptible(cmd.Context())
	if a.connection.verbose {
		ctx = logr.NewContextWithSlogLogger(ctx, slog.New(slog.NewTextHandler(a.Stderr, nil)))
		a.out.Height, a.errOut.Height = nil, nil // progress that is redrawn would erase the log
	}
	if *limit == 0 {
		return ctx, end
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(*limit))
	return ctx, func() { cancel(); end() }
}

// connect returns the cluster. Nothing is read or dialled until it is used.
func (a *app) connect() *engine.Cluster {
	if a.cluster == nil {
		settings := a.connection.settings
		settings.FromFlags, settings.UserAgent = true, "typekro/"+a.Version
		a.cluster = engine.Connect(settings).With(a.connection.executor)
	}
	return a.cluster
}

func (a *app) disconnect() {
	if a.cluster != nil {
		a.cluster.Close()
	}
}

// namespace returns that of --namespace, or else that of the kubeconfig's context.
func (a *app) namespace() string {
	if a.connection.namespace != "" {
		return a.connection.namespace
	}
	namespace, problems := a.connect().Namespace()
	a.check(problems)
	return namespace
}
