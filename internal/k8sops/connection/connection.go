package connection

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strings"

	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // kubectl accepts these kubeconfig users too
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

// Connection is a way to reach one cluster.
type Connection struct {
	Config *rest.Config
	Choice
	// Namespace is that of the kubeconfig context or the Pod, or "default".
	Namespace string
}

// ErrNotConfigured means that nothing says which cluster to use.
var ErrNotConfigured = errors.New("no cluster is configured")

// Resolve works out the connection. A setting wins over its variable, and both
// win over the kubeconfig.
func Resolve(given Settings, env Environment) (*Connection, error) {
	settings, err := given.withVariables(env)
	if err != nil {
		return nil, err
	}
	if err := settings.validate(); err != nil {
		return nil, err
	}
	chosen, err := chooseProfile(settings, env)
	if err != nil {
		return nil, err
	}
	settings.overrideCluster(chosen.cluster)
	settings.overrideUser(chosen.user)
	config, err := chosen.restConfig()
	if err != nil {
		return nil, err
	}

	config.UserAgent = cmp.Or(settings.UserAgent, "typekro")
	config.Timeout = settings.RequestTimeout
	config.QPS = -1
	if settings.QPS > 0 {
		config.QPS = float32(settings.QPS)
		config.Burst = cmp.Or(settings.Burst, int(math.Ceil(2*settings.QPS)))
	}
	return &Connection{
		Config:    config,
		Choice:    choiceOf(given, settings, chosen),
		Namespace: cmp.Or(chosen.namespace, "default"),
	}, nil
}

func (s Settings) overrideCluster(cluster *api.Cluster) {
	if s.Host != "" {
		cluster.Server, cluster.TLSServerName = s.Host, ""
	}
	cluster.TLSServerName = cmp.Or(s.TLSServerName, cluster.TLSServerName)
	cluster.ProxyURL = cmp.Or(s.ProxyURL, cluster.ProxyURL)
	if overridePEM(&cluster.CertificateAuthorityData, &cluster.CertificateAuthority, s.ClusterCACertificate, s.ClusterCACertificateFile) {
		cluster.InsecureSkipTLSVerify = false
	}
	if s.Insecure != nil {
		cluster.InsecureSkipTLSVerify = *s.Insecure
		if *s.Insecure {
			cluster.CertificateAuthorityData, cluster.CertificateAuthority = nil, ""
		}
	}
}

func (s Settings) overrideUser(user *api.AuthInfo) {
	if s.Exec != nil && s.Token == "" && s.Username == "" {
		// client-go would not run the program beside the kubeconfig's certificate.
		user.ClientCertificateData, user.ClientCertificate, user.ClientKeyData, user.ClientKey = nil, "", nil, ""
	}
	overridePEM(&user.ClientCertificateData, &user.ClientCertificate, s.ClientCertificate, s.ClientCertificateFile)
	overridePEM(&user.ClientKeyData, &user.ClientKey, s.ClientKey, s.ClientKeyFile)
	switch {
	case s.Token != "" || s.Username != "" || s.Exec != nil:
		// A token read with file() ends in a newline, which no header may hold.
		user.Token, user.TokenFile = strings.TrimSpace(s.Token), ""
		user.Username, user.Password = s.Username, s.Password
		// client-go runs the program only if there is no other credential.
		user.Exec, user.AuthProvider = s.Exec.config(), nil
	case s.Password != "":
		user.Password = s.Password
	}
	if user.Exec != nil && !s.FromFlags {
		user.Exec.StdinUnavailable = true
		user.Exec.StdinUnavailableMessage = "a provider has no terminal"
	}
	if s.ImpersonateUser != "" || s.ImpersonateUID != "" || len(s.ImpersonateGroups) > 0 {
		user.Impersonate = cmp.Or(s.ImpersonateUser, user.Impersonate)
		user.ImpersonateUID, user.ImpersonateGroups = s.ImpersonateUID, s.ImpersonateGroups
	}
}

// overridePEM replaces both forms of a certificate or key if either is given.
func overridePEM(data *[]byte, file *string, newData, newFile string) bool {
	switch {
	case newFile != "":
		*data, *file = nil, newFile
	case newData != "":
		*data, *file = []byte(newData), ""
	default:
		return false
	}
	return true
}

func (e *Exec) config() *api.ExecConfig {
	if e == nil {
		return nil
	}
	config := &api.ExecConfig{
		APIVersion:      e.APIVersion,
		Command:         e.Command,
		Args:            e.Args,
		InteractiveMode: api.IfAvailableExecInteractiveMode,
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		config.Env = append(config.Env, api.ExecEnvVar{Name: name, Value: e.Env[name]})
	}
	return config
}

func (p *profile) restConfig() (*rest.Config, error) {
	server, err := serverURL(p.cluster.Server)
	if err != nil {
		return nil, err
	}
	p.cluster.Server = server
	if err := checkProxy(p.cluster.ProxyURL); err != nil {
		return nil, err
	}
	if err := p.checkPEM(); err != nil {
		return nil, err
	}
	// The user keeps its name, under which a refreshed OIDC token is saved.
	const name = "selected"
	userName := cmp.Or(p.userName, name)
	config, err := clientcmd.NewNonInteractiveClientConfig(api.Config{
		Clusters:  map[string]*api.Cluster{name: p.cluster},
		AuthInfos: map[string]*api.AuthInfo{userName: p.user},
		Contexts:  map[string]*api.Context{name: {Cluster: name, AuthInfo: userName}},
	}, name, &clientcmd.ConfigOverrides{}, p.files).ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("the connection to %s cannot be used: %w", server, err)
	}
	return config, nil
}

// serverURL gives a host with no scheme https. Its errors never quote the host,
// in case that is a credential set in the wrong place.
func serverURL(host string) (string, error) {
	host = strings.TrimSpace(host)
	if !strings.Contains(host, "://") {
		host = "https://" + host
	}
	parsed, err := url.Parse(host)
	switch {
	case err != nil || parsed.Hostname() == "" || (parsed.Scheme != "https" && parsed.Scheme != "http"):
		return "", errors.New("the server's address is not valid; write it as https://HOST or https://HOST:PORT")
	case parsed.User != nil:
		return "", errors.New("the server's address holds a user name; give it as username and password instead")
	}
	parsed.RawQuery, parsed.Fragment = "", ""
	return strings.TrimSuffix(parsed.String(), "/"), nil
}

// checkProxy comes before client-go's check, whose error quotes the password.
func checkProxy(proxy string) error {
	if proxy == "" {
		return nil
	}
	parsed, err := url.Parse(proxy)
	if err != nil || parsed.Host == "" || !slices.Contains([]string{"http", "https", "socks5"}, parsed.Scheme) {
		return errors.New("the proxy's address is not valid; it must start with http://, https:// or socks5://")
	}
	return nil
}

func (p *profile) checkPEM() error {
	const remedy = "give the PEM text itself, not a path and not base64"
	if data := p.cluster.CertificateAuthorityData; len(data) > 0 {
		if _, err := cert.ParseCertsPEM(data); err != nil {
			return errors.New("the cluster's CA certificate cannot be read; " + remedy)
		}
	}
	if len(p.user.ClientCertificateData) > 0 && len(p.user.ClientKeyData) > 0 {
		if _, err := tls.X509KeyPair(p.user.ClientCertificateData, p.user.ClientKeyData); err != nil {
			return errors.New("the client certificate and key cannot be read, or are not a pair; " + remedy)
		}
	}
	return nil
}
