// Package connection turns connection settings, the environment and kubeconfig
// files into the configuration of a Kubernetes client. It dials nothing, never
// assumes a default address, and puts no credential in an error.
package connection

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"time"
)

// Settings say how to reach a cluster. The zero value of a field means "not
// set"; the variable named beside it is then read.
type Settings struct {
	Host          string // KUBE_HOST
	TLSServerName string // KUBE_TLS_SERVER_NAME
	Insecure      *bool  // KUBE_INSECURE
	ProxyURL      string // KUBE_PROXY_URL

	Username string // KUBE_USER, then KUBE_USERNAME
	Password string // KUBE_PASSWORD
	Token    string // KUBE_TOKEN
	Exec     *Exec

	// These three hold PEM text.
	ClientCertificate    string // KUBE_CLIENT_CERT_DATA
	ClientKey            string // KUBE_CLIENT_KEY_DATA
	ClusterCACertificate string // KUBE_CLUSTER_CA_CERT_DATA

	ClientCertificateFile    string
	ClientKeyFile            string
	ClusterCACertificateFile string

	ConfigPath            string   // KUBE_CONFIG_PATH
	ConfigPaths           []string // KUBE_CONFIG_PATHS
	ConfigContext         string   // KUBE_CTX
	ConfigContextAuthInfo string   // KUBE_CTX_AUTH_INFO
	ConfigContextCluster  string   // KUBE_CTX_CLUSTER

	ImpersonateUser   string
	ImpersonateUID    string
	ImpersonateGroups []string

	// QPS and Burst limit the rate of requests. Without QPS there is no limit
	// on our side, and the server's own flow control sets the pace.
	QPS   float64
	Burst int
	// RequestTimeout bounds one attempt at a request. It does not end watches.
	RequestTimeout time.Duration
	UserAgent      string

	// Blank names an argument that chooses the cluster, and was given but empty.
	Blank string

	// FromFlags says that the settings are kubectl's flags. As in kubectl they
	// are then laid over the usual kubeconfig even if they name a server, and
	// flags that choose a cluster are not mixed with KUBE_* variables.
	FromFlags bool
}

// Exec is a program that prints credentials.
type Exec struct {
	APIVersion string
	Command    string
	Args       []string
	Env        map[string]string
}

// Environment gives the value of a variable, or "". os.Getenv is one.
type Environment func(name string) string

// choosesCluster reports whether the settings say which cluster is meant.
func (s Settings) choosesCluster() bool {
	return len(s.ConfigPaths) > 0 || cmp.Or(s.Host, s.ConfigPath, s.ConfigContext, s.ConfigContextCluster) != ""
}

// isHostAlone reports whether the settings name a server, and nothing of a kubeconfig.
func (s Settings) isHostAlone() bool {
	return s.Host != "" && !s.FromFlags && len(s.ConfigPaths) == 0 &&
		cmp.Or(s.ConfigPath, s.ConfigContext, s.ConfigContextCluster, s.ConfigContextAuthInfo) == ""
}

func (s Settings) hasCredentials() bool {
	return s.Exec != nil ||
		cmp.Or(s.Token, s.Username, s.Password, s.ClientCertificate, s.ClientKey, s.ClusterCACertificate) != ""
}

// withVariables fills what is not set from the KUBE_* variables.
func (s Settings) withVariables(env Environment) (Settings, error) {
	if s.choosesCluster() {
		s.Blank = "" // no variable may stand in for it, as that would be some other cluster
	}
	if s.FromFlags && s.choosesCluster() {
		return s, nil
	}
	s.Host = cmp.Or(s.Host, env("KUBE_HOST"))
	s.TLSServerName = cmp.Or(s.TLSServerName, env("KUBE_TLS_SERVER_NAME"))
	s.ProxyURL = cmp.Or(s.ProxyURL, env("KUBE_PROXY_URL"))
	s.ClientCertificate = cmp.Or(s.ClientCertificate, env("KUBE_CLIENT_CERT_DATA"))
	s.ClientKey = cmp.Or(s.ClientKey, env("KUBE_CLIENT_KEY_DATA"))
	s.ClusterCACertificate = cmp.Or(s.ClusterCACertificate, env("KUBE_CLUSTER_CA_CERT_DATA"))

	// A variable must not displace another way to log in that an argument chose.
	if s.Exec == nil && s.Username == "" && s.Password == "" {
		s.Token = cmp.Or(s.Token, env("KUBE_TOKEN"))
	}
	if s.Exec == nil && s.Token == "" {
		s.Username = cmp.Or(s.Username, env("KUBE_USER"), env("KUBE_USERNAME"))
		s.Password = cmp.Or(s.Password, env("KUBE_PASSWORD"))
	}
	if s.ConfigPath == "" && len(s.ConfigPaths) == 0 {
		if s.ConfigPath = env("KUBE_CONFIG_PATH"); s.ConfigPath == "" {
			s.ConfigPaths = filepath.SplitList(env("KUBE_CONFIG_PATHS"))
		}
	}
	// A variable that is left over in the shell must not bring the usual kubeconfig to a host.
	if !s.isHostAlone() {
		s.ConfigContext = cmp.Or(s.ConfigContext, env("KUBE_CTX"))
		s.ConfigContextAuthInfo = cmp.Or(s.ConfigContextAuthInfo, env("KUBE_CTX_AUTH_INFO"))
		s.ConfigContextCluster = cmp.Or(s.ConfigContextCluster, env("KUBE_CTX_CLUSTER"))
	}
	if text := env("KUBE_INSECURE"); s.Insecure == nil && text != "" {
		insecure, err := strconv.ParseBool(text)
		if err != nil {
			return s, fmt.Errorf("KUBE_INSECURE is %q; set it to true or false", text)
		}
		s.Insecure = &insecure
	}
	return s, nil
}

func (s Settings) validate() error {
	switch {
	case s.ConfigPath != "" && len(s.ConfigPaths) > 0:
		return errors.New("config_path and config_paths are both set; keep one")
	case s.Token != "" && s.Username != "":
		return errors.New("token and username are both set; keep one")
	case s.QPS < 0 || s.Burst < 0:
		return errors.New("qps and burst cannot be negative; leave them out for no limit")
	case s.Burst > 0 && s.QPS == 0:
		return errors.New("burst has no effect without qps; set both, or neither for no limit")
	case s.Blank != "":
		return fmt.Errorf("%s is empty, and no other argument names a cluster; give it a value, or make it null to use the environment's cluster", s.Blank)
	case !s.FromFlags && s.hasCredentials() && !s.choosesCluster() && s.ConfigContextAuthInfo == "":
		// Most often host came from an output that is empty. Falling back to
		// the usual kubeconfig would act on a cluster that nobody chose.
		return errors.New("credentials are set, but no cluster to use them on; set host, config_path or config_context")
	}
	return nil
}
