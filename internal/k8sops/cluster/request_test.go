package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd/api"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestAFaultIsRetriedThenReportedAndNeverReadAsAbsence(t *testing.T) {
	for name, test := range map[string]struct {
		fault  faultproxy.Fault
		reason Reason
	}{
		"429":      {faultproxy.TooManyRequests, Unavailable},
		"500":      {faultproxy.ServerError, Unavailable},
		"504":      {faultproxy.Timeout, Unavailable},
		"bare 404": {faultproxy.Status(http.StatusNotFound, "NotFound"), Unavailable},
		"cut":      {faultproxy.Cut, Unreachable},
		"401":      {faultproxy.Unauthorized, Unauthenticated},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.put("alpha", "a")
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Named("alpha"), Times: 1, Fault: test.fault})
			if got := valueOf(must(f.Get(t.Context(), f.ref("alpha")))(t)); got != "a" {
				t.Errorf("after one fault the object is %s", got)
			}
			for _, match := range []faultproxy.Match{faultproxy.Named("alpha"), nil} {
				f.proxy.Inject(faultproxy.Rule{Match: match, Fault: test.fault})
				for _, client := range []*Client{f.Client, newTestClient(t, f.proxy.Config())} {
					_, err := client.Get(t.Context(), f.ref("alpha"))
					mustFail(t, err, test.reason)
					_, err = client.Delete(t.Context(), f.ref("alpha"), DeleteOptions{})
					mustFail(t, err, test.reason)
				}
			}
		})
	}
}

func TestAServerThatIsNotKubernetesIsNotBelieved(t *testing.T) {
	t.Parallel()
	for name, handler := range map[string]http.HandlerFunc{
		"404":  http.NotFound,
		"page": func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "<html>", r.Header) },
		"JSON": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") },
		"echo": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, fmt.Sprint(r.Header), http.StatusBadGateway)
		},
		"redirect": func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(handler)
			defer server.Close()
			_, err := newTestClient(t, &rest.Config{Host: server.URL, BearerToken: "canary"}).
				Get(t.Context(), artifact.Ref{APIVersion: "apps/v1", Kind: "Deployment", Namespace: "n", Name: "web"})
			if mustFail(t, err, Unavailable); strings.Contains(err.Error(), "canary") {
				t.Errorf("%q holds the token", err)
			}
		})
	}
}

func TestAHungRequestIsRetriedAndTheContextEndsIt(t *testing.T) {
	f := newFixture(t)
	f.put("alpha", "a")
	f.timing.RequestTimeout = time.Second
	f.proxy.Inject(faultproxy.Rule{Times: 1, Fault: faultproxy.Hang})
	must(f.Get(t.Context(), f.ref("alpha")))(t)

	ctx, cancel := context.WithCancel(t.Context())
	f.proxy.Inject(faultproxy.Rule{Fault: faultproxy.After(cancel)})
	_, err := f.Create(ctx, f.configMap("beta", "b"), WriteOptions{})
	if !errors.Is(err, context.Canceled) || !MayHaveApplied(err) {
		t.Errorf("got %#v, want a cancelled write that may have gone through", err)
	}
}

func TestCallersCanTellThatAWriteWasRepeated(t *testing.T) {
	f := newFixture(t)
	loseNext := func() {
		f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Times: 1, Fault: faultproxy.LostReply})
	}

	// The attempt whose reply is lost may itself fail on a busy server. Its retry then simply creates the object.
	var err error
	kube.Eventually(t, func() error {
		must(f.Delete(t.Context(), f.ref("alpha"), DeleteOptions{}))(t)
		loseNext()
		_, err = f.Create(t.Context(), f.configMap("alpha", "a"), WriteOptions{})
		if err == nil {
			return errors.New("the create was not repeated")
		}
		return nil
	})
	if mustFail(t, err, AlreadyExists); !MayHaveApplied(err) {
		t.Error("a lost create is not flagged")
	}
	f.proxy.Inject(faultproxy.Rule{Times: 1, Fault: faultproxy.TooManyRequests})
	if _, err = f.Create(t.Context(), f.configMap("alpha", "a"), WriteOptions{}); MayHaveApplied(err) {
		t.Error("a create that was only turned away is flagged")
	}
	loseNext()
	if value := valueOf(f.put("beta", "b")); value != "b" {
		t.Errorf("a lost apply gave %s", value)
	}
}

func TestExecPlugin(t *testing.T) {
	f := newFixture(t)
	dir := t.TempDir()
	withScript := func(script string) *Client {
		config := f.proxy.Config()
		config.BearerToken = ""
		config.ExecProvider = &api.ExecConfig{
			APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: api.NeverExecInteractiveMode,
			Command: "sh", Args: []string{"-c", script, dir},
		}
		return newTestClient(t, config)
	}
	issue := func(token string) {
		credential := fmt.Appendf(nil, `{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": %q}}`, token)
		must(0, os.WriteFile(filepath.Join(dir, "credential"), credential, 0o600))(t)
	}

	issue("expired")
	expiry := f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Token("expired"), Fault: faultproxy.Before(func() { issue(f.proxy.Config().BearerToken) })})
	must(withScript(`cat "$0/credential"`).Get(t.Context(), f.ref("alpha")))(t)
	if expiry.Hits() != 1 {
		t.Errorf("the expired token was sent %d times", expiry.Hits())
	}

	_, err := withScript(`echo '{"status": {"token": "canary"}}'`).Get(t.Context(), f.ref("alpha"))
	if mustFail(t, err, Unauthenticated, "exec plugin"); strings.Contains(err.Error(), "canary") {
		t.Errorf("%q holds the token", err)
	}
}

func TestAnUntrustedServerIsNotRetried(t *testing.T) {
	f := newFixture(t)
	config := f.proxy.Config()
	config.ServerName = "other.example.test"
	_, err := newTestClient(t, config).ServerVersion(t.Context())
	mustFail(t, err, Untrusted, config.Host)
}
