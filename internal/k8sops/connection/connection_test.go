package connection

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/util/cert"
)

const kubeconfig = `apiVersion: v1
kind: Config
current-context: dev
contexts:
  - {name: dev, context: {cluster: dev, user: dev, namespace: team}}
  - {name: prod, context: {cluster: prod, user: prod}}
clusters:
  - {name: dev, cluster: {server: "https://dev.example.test"}}
  - {name: prod, cluster: {server: "prod.example.test:6443"}}
users:
  - {name: dev, user: {token: dev-token}}
  - {name: prod, user: {token: prod-token}}
`

type variables map[string]string

func (v variables) get(name string) string { return v[name] }

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func mustResolve(t *testing.T, settings Settings, env variables) *Connection {
	t.Helper()
	connection, err := Resolve(settings, env.get)
	if err != nil {
		t.Fatal(err)
	}
	return connection
}

type summary struct {
	Host, Token, Namespace string
	Ambient                bool
}

func summarize(c *Connection) summary {
	return summary{c.Config.Host, c.Config.BearerToken, c.Namespace, c.Ambient}
}

func TestPrecedence(t *testing.T) {
	home := t.TempDir()
	usual := write(t, filepath.Join(home, ".kube", "config"), kubeconfig)
	toProd := write(t, filepath.Join(home, "prod"), "\ufeffcurrent-context: prod\r\n")
	list := strings.Join([]string{toProd, filepath.Join(home, "absent"), usual}, string(filepath.ListSeparator))
	const dev, prod, other = "https://dev.example.test", "https://prod.example.test:6443", "https://other.example.test"

	for name, test := range map[string]struct {
		settings Settings
		env      variables
		want     summary
	}{
		"nothing set":                 {Settings{}, variables{}, summary{dev, "dev-token", "team", true}},
		"KUBECONFIG":                  {Settings{}, variables{"KUBECONFIG": list}, summary{prod, "prod-token", "default", true}},
		"KUBE_CONFIG_PATHS":           {Settings{}, variables{"KUBE_CONFIG_PATHS": list}, summary{prod, "prod-token", "default", false}},
		"a path beats the variables":  {Settings{ConfigPath: "~/.kube/config"}, variables{"KUBE_CONFIG_PATHS": list, "KUBECONFIG": list}, summary{dev, "dev-token", "team", false}},
		"a context":                   {Settings{ConfigContext: "prod"}, variables{"KUBE_CTX": "dev"}, summary{prod, "prod-token", "default", false}},
		"a context, and no host":      {Settings{ConfigContext: "prod", Blank: "host"}, variables{}, summary{prod, "prod-token", "default", false}},
		"a cluster and a user":        {Settings{ConfigContextCluster: "prod"}, variables{"KUBE_CTX_AUTH_INFO": "prod"}, summary{prod, "prod-token", "team", false}},
		"a host borrows no token":     {Settings{Host: "other.example.test"}, variables{}, summary{other, "", "default", false}},
		"a host, and KUBE_CTX":        {Settings{Host: other}, variables{"KUBE_CTX": "prod", "KUBE_CTX_AUTH_INFO": "absent"}, summary{other, "", "default", false}},
		"a host, a path and KUBE_CTX": {Settings{Host: other}, variables{"KUBE_CTX": "prod", "KUBE_CONFIG_PATH": usual}, summary{other, "prod-token", "default", false}},
		"a host from variables":       {Settings{}, variables{"KUBE_HOST": other + "/", "KUBE_TOKEN": "t\n"}, summary{other, "t", "default", false}},
		"a token over the kubeconfig": {Settings{ConfigPath: usual, Token: "mine"}, variables{"KUBE_TOKEN": "t"}, summary{dev, "mine", "team", false}},
		"exec displaces tokens":       {Settings{ConfigPath: usual, Exec: &Exec{APIVersion: "v", Command: "login"}}, variables{"KUBE_TOKEN": "t"}, summary{dev, "", "team", false}},
		"--server":                    {Settings{FromFlags: true, Host: other}, variables{}, summary{other, "dev-token", "team", false}},
		"--token":                     {Settings{FromFlags: true, Token: "mine"}, variables{}, summary{dev, "mine", "team", true}},
		"--context beats KUBE_HOST":   {Settings{FromFlags: true, ConfigContext: "prod"}, variables{"KUBE_HOST": other}, summary{prod, "prod-token", "default", false}},
	} {
		t.Run(name, func(t *testing.T) {
			test.env["HOME"] = home
			if diff := cmp.Diff(test.want, summarize(mustResolve(t, test.settings, test.env))); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestEverySettingReachesTheConfig(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("user", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	env := variables{
		"KUBE_HOST": "api.example.test", "KUBE_TLS_SERVER_NAME": "inner", "KUBE_PROXY_URL": "socks5://proxy.example.test",
		"KUBE_USER": "u", "KUBE_PASSWORD": "p", "KUBE_CLUSTER_CA_CERT_DATA": string(certificate),
		"KUBE_CLIENT_CERT_DATA": string(certificate), "KUBE_CLIENT_KEY_DATA": string(key),
	}
	config := mustResolve(t, Settings{QPS: 2.5, RequestTimeout: time.Second, UserAgent: "agent", ImpersonateUser: "ada", ImpersonateGroups: []string{"g"}}, env).Config
	proxy, _ := config.Proxy(&http.Request{})
	got := fmt.Sprintln(config.ServerName, proxy, config.Username, config.Password, config.QPS, config.Burst, config.Timeout, config.UserAgent,
		config.Impersonate.UserName, config.Impersonate.Groups, len(config.CAData) > 0, len(config.CertData) > 0, len(config.KeyData) > 0)
	if want := "inner socks5://proxy.example.test u p 2.5 5 1s agent ada [g] true true true\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}

	env["KUBE_INSECURE"] = "true"
	if config := mustResolve(t, Settings{}, env).Config; !config.Insecure || config.CAData != nil || config.QPS >= 0 {
		t.Errorf("insecure %v, with a CA %v, QPS %v", config.Insecure, config.CAData != nil, config.QPS)
	}
	file := write(t, filepath.Join(t.TempDir(), "ca.crt"), string(certificate))
	if config := mustResolve(t, Settings{Insecure: new(false), ClusterCACertificateFile: file}, env).Config; config.Insecure || config.CAFile != file {
		t.Errorf("insecure %v, CA file %q", config.Insecure, config.CAFile)
	}
}

func TestThePodsAccountIsTheLastResort(t *testing.T) {
	defer func(dir string) { serviceAccountDir = dir }(serviceAccountDir)
	serviceAccountDir = t.TempDir()
	for name, content := range map[string]string{"token": "pod-token", "ca.crt": "", "namespace": "runners\n"} {
		write(t, filepath.Join(serviceAccountDir, name), content)
	}
	env := variables{"KUBERNETES_SERVICE_HOST": "::1", "KUBERNETES_SERVICE_PORT": "443"}
	if diff := cmp.Diff(summary{"https://[::1]:443", "pod-token", "runners", true}, summarize(mustResolve(t, Settings{}, env))); diff != "" {
		t.Error(diff)
	}
	empty := write(t, filepath.Join(t.TempDir(), "empty"), "")
	if _, err := Resolve(Settings{ConfigPath: empty}, env.get); !errors.Is(err, ErrNotConfigured) {
		t.Errorf("an empty kubeconfig gave %v", err)
	}
}

func TestErrorsSayWhatToDoAndHoldNoCredential(t *testing.T) {
	const secret, host = "canary-7f3a", "api.example.test"
	file := func(content string) Settings {
		return Settings{ConfigPath: write(t, filepath.Join(t.TempDir(), "config"), content)}
	}
	unknownContext := file(kubeconfig)
	unknownContext.ConfigContext = "stage"
	for want, settings := range map[string]Settings{
		"set config_path or host":                 {},
		"host is empty":                           {Blank: "host"},
		"pass --kubeconfig":                       {FromFlags: true},
		"no cluster to use them on":               {Token: secret},
		"there is no kubeconfig at":               {ConfigPath: filepath.Join(t.TempDir(), "absent")},
		"cannot be read: read":                    {ConfigPath: t.TempDir()},
		"keep one":                                {Host: host, Token: secret, Username: "u"},
		"burst has no effect":                     {Host: host, Burst: 1},
		"holds a user name":                       {Host: "https://u:" + secret + "@" + host},
		"address is not valid":                    {Host: "ftp://" + secret},
		"proxy's address":                         {Host: host, ProxyURL: "ftp://u:" + secret + "@" + host},
		"CA certificate cannot be read":           {Host: host, ClusterCACertificate: secret},
		"not a path and not base64":               {Host: host, ClientCertificate: secret, ClientKey: secret},
		`no context "stage"; it has: dev, prod`:   unknownContext,
		"set config_context to one of: dev, prod": file(strings.Replace(kubeconfig, "current-context: dev\n", "", 1)),
		`duplicate name "a"`:                      file("users: [{name: a, user: {token: " + secret + "}}, {name: a, user: {}}]"),
		"(line ":                                  file("users:\n- user: {token: " + secret + "]\n"),
	} {
		_, err := Resolve(settings, variables{}.get)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v, want %q and no credential", err, want)
		}
	}
}

func TestExecDisplacesOnlyTheKubeconfigsClientCertificate(t *testing.T) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("user", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "crt"), string(certificate))
	write(t, filepath.Join(dir, "key"), string(key))
	path := write(t, filepath.Join(dir, "config"), strings.Replace(kubeconfig, "token: dev-token", "client-certificate: crt, client-key: key", 1))
	login := &Exec{APIVersion: "v", Command: "login"}
	for name, test := range map[string]struct {
		settings Settings
		want     bool
	}{
		"exec":                   {Settings{ConfigPath: path, Exec: login}, false},
		"a token":                {Settings{ConfigPath: path, Token: "mine"}, true},
		"exec and a certificate": {Settings{ConfigPath: path, Exec: login, ClientCertificate: string(certificate), ClientKey: string(key)}, true},
	} {
		config := mustResolve(t, test.settings, variables{}).Config
		if got := config.CertFile != "" || len(config.CertData) > 0; got != test.want {
			t.Errorf("with %s, a certificate is sent: %v", name, got)
		}
	}
}
