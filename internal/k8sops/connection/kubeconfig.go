package connection

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// serviceAccountDir is where a Pod finds its credentials.
var serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// profile is the cluster and user that the settings are laid over.
type profile struct {
	cluster   *api.Cluster
	user      *api.AuthInfo
	userName  string
	namespace string
	files     clientcmd.ConfigAccess
	// context is the name of the selected context, and servers every address in the kubeconfig.
	context string
	servers []string
}

func chooseProfile(s Settings, env Environment) (*profile, error) {
	paths, err := kubeconfigPaths(s, env)
	if err != nil {
		return nil, err
	}
	rules := &clientcmd.ClientConfigLoadingRules{Precedence: paths}
	config, err := rules.Load()
	if err != nil {
		return nil, explainUnreadable(paths)
	}
	chosen, err := selectContext(config, s)
	if err != nil {
		return nil, fmt.Errorf("%w (read: %s)", err, cmp.Or(strings.Join(paths, ", "), "no kubeconfig"))
	}
	chosen.files, chosen.servers = rules, serversOf(config)
	if s.Host != "" || chosen.cluster.Server != "" {
		return chosen, nil
	}
	// A kubeconfig that is there but selects nothing is a mistake, and no
	// reason to act on the cluster that we happen to run in.
	if !s.choosesCluster() && len(config.Clusters) == 0 {
		if pod := podProfile(env); pod != nil {
			return pod, nil
		}
	}
	return nil, notConfigured(s, config)
}

func notConfigured(s Settings, config *api.Config) error {
	switch {
	case len(config.Contexts) > 0:
		setting := "config_context"
		if s.FromFlags {
			setting = "--context"
		}
		return fmt.Errorf("%w: the kubeconfig selects no server; set %s to one of: %s",
			ErrNotConfigured, setting, names(config.Contexts))
	case s.FromFlags:
		return fmt.Errorf("%w: pass --kubeconfig or --server, or set KUBECONFIG", ErrNotConfigured)
	}
	return fmt.Errorf("%w: set config_path or host in the provider block, "+
		"or one of the variables KUBE_CONFIG_PATH, KUBE_HOST and KUBECONFIG", ErrNotConfigured)
}

// kubeconfigPaths lists the files to merge. Those asked for must exist.
func kubeconfigPaths(s Settings, env Environment) ([]string, error) {
	home := cmp.Or(env("HOME"), env("USERPROFILE"))
	var asked []string
	for _, path := range append([]string{s.ConfigPath}, s.ConfigPaths...) {
		if path != "" {
			asked = append(asked, expandHome(path, home))
		}
	}
	switch {
	case len(asked) > 0:
		// As in KUBECONFIG, a list may name files that are not there.
		if !slices.ContainsFunc(asked, exists) {
			return nil, fmt.Errorf("there is no kubeconfig at %s; correct the path", strings.Join(asked, " or "))
		}
		return asked, nil
	case s.isHostAlone():
		// The usual kubeconfig's credentials are not meant for this host.
		return nil, nil
	case env("KUBECONFIG") != "":
		return filepath.SplitList(env("KUBECONFIG")), nil
	case home != "":
		return []string{filepath.Join(home, ".kube", "config")}, nil
	}
	return nil, nil
}

func expandHome(path, home string) string {
	if home != "" && (strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`)) {
		return filepath.Join(home, path[2:])
	}
	return path
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// safeDetail matches the parts of a parser's message that quote no value.
var safeDetail = regexp.MustCompile(`line \d+|duplicate name "[^"]*"|illegal base64 data|Go struct field [\w.-]+`)

// explainUnreadable finds the file at fault. client-go's own message can hold
// the file's tokens and keys.
func explainUnreadable(paths []string) error {
	for _, path := range paths {
		_, err := clientcmd.LoadFromFile(path)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			return fmt.Errorf("the kubeconfig cannot be read: %w", pathErr)
		}
		detail := strings.TrimPrefix(safeDetail.FindString(err.Error()), "Go struct ")
		return fmt.Errorf("%s is not a valid kubeconfig (%s); check it with kubectl config view",
			path, cmp.Or(detail, "unexpected content"))
	}
	return fmt.Errorf("the kubeconfig files %s cannot be merged; check them with kubectl config view", strings.Join(paths, ", "))
}

func selectContext(config *api.Config, s Settings) (*profile, error) {
	name := cmp.Or(s.ConfigContext, config.CurrentContext)
	context, err := entry(config.Contexts, "context", name)
	if err != nil {
		return nil, err
	}
	cluster, err := entry(config.Clusters, "cluster", cmp.Or(s.ConfigContextCluster, context.Cluster))
	if err != nil {
		return nil, err
	}
	userName := cmp.Or(s.ConfigContextAuthInfo, context.AuthInfo)
	user, err := entry(config.AuthInfos, "user", userName)
	if err != nil {
		if s.ConfigContextAuthInfo != "" {
			return nil, err
		}
		// kubectl lets a context name a user who is not defined.
		user = &api.AuthInfo{}
	}
	return &profile{cluster: cluster, user: user, userName: userName, namespace: context.Namespace, context: name}, nil
}

// entry finds a named part of a kubeconfig. No name gives an empty one.
func entry[T any](entries map[string]*T, what, name string) (*T, error) {
	if name == "" {
		return new(T), nil
	}
	if found := entries[name]; found != nil {
		return found, nil
	}
	return nil, fmt.Errorf("the kubeconfig has no %s %q; it has: %s", what, name, names(entries))
}

func names[T any](entries map[string]T) string {
	return cmp.Or(strings.Join(slices.Sorted(maps.Keys(entries)), ", "), "none")
}

// podProfile gives the service account of the Pod that we run in, or nil.
func podProfile(env Environment) *profile {
	host, port := env("KUBERNETES_SERVICE_HOST"), env("KUBERNETES_SERVICE_PORT")
	token := filepath.Join(serviceAccountDir, "token")
	if host == "" || port == "" || !exists(token) {
		return nil
	}
	namespace, _ := os.ReadFile(filepath.Join(serviceAccountDir, "namespace")) // without it, "default"
	return &profile{
		cluster: &api.Cluster{
			Server:               "https://" + net.JoinHostPort(host, port),
			CertificateAuthority: filepath.Join(serviceAccountDir, "ca.crt"),
		},
		user:      &api.AuthInfo{TokenFile: token},
		namespace: cmp.Or(env("POD_NAMESPACE"), strings.TrimSpace(string(namespace))),
	}
}
