package provider

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

func TestTokenAndExecAreReadAsTheKubernetesProviderReadsThem(t *testing.T) {
	const script = `printf '{"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": "%s"}}' "$SET-${NULL-unset}-$#"`
	for token, want := range map[string]string{`"fixed"`: "Bearer fixed", `""`: "Bearer a-unset-1", `null`: "Bearer a-unset-1"} {
		sent := make(chan string, 1)
		server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case sent <- r.Header.Get("Authorization"):
			default:
			}
			w.WriteHeader(http.StatusBadRequest)
		}))
		t.Cleanup(server.Close)
		block, err := (&tfprotov6.DynamicValue{JSON: fmt.Appendf(nil, `{"host": %q, "insecure": true, "token": %s, "exec": [{
			"api_version": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", %q, "sh", null], "env": {"SET": "a", "NULL": null}}]}`,
			server.URL, token, script)}).Unmarshal(providerSchema().Type().TerraformType(t.Context()))
		if err != nil {
			t.Fatal(err)
		}
		var p typekro
		var response provider.ConfigureResponse
		p.session.Store(&session{})
		p.Configure(t.Context(), provider.ConfigureRequest{Config: tfsdk.Config{Raw: block, Schema: providerSchema()}}, &response)
		if response.Diagnostics.HasError() {
			t.Fatal(response.Diagnostics)
		}
		_, problems := p.session.Load().cluster.Locate(t.Context())
		if len(sent) == 0 {
			t.Fatalf("token = %s: nothing was sent: %v", token, problems)
		}
		if got := <-sent; got != want {
			t.Errorf("token = %s: sent %q, want %q", token, got, want)
		}
	}
}
