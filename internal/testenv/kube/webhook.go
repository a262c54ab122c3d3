package kube

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// Admit decides on a create or update. It may change the object, and an error refuses it.
type Admit func(object *unstructured.Unstructured) error

// Webhook is an admission webhook on loopback.
type Webhook struct {
	admit     Admit
	down      atomic.Bool
	probed    atomic.Bool
	probeName string
}

// Webhook has the API server pass each create and update of a resource, such as
// "configmaps", in the client's namespace through admit, until the test ends.
func (k *Client) Webhook(resource string, admit Admit) *Webhook {
	k.t.Helper()
	w := &Webhook{admit: admit, probeName: cluster.Unique("webhook-")}
	server := httptest.NewTLSServer(w)
	k.t.Cleanup(server.Close)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	k.applyForTest(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
  - name: %[1]s.testenv.typekro.io
    clientConfig: {url: %[2]q, caBundle: %[3]s}
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[4]q}}
    rules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [%[5]q], scope: Namespaced}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [podtemplates]}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 30
`, w.probeName, server.URL, base64.StdEncoding.EncodeToString(ca), k.Namespace, resource))
	// The API server takes a moment to call a new webhook. A dry run of a kind that nothing else uses shows when.
	probe := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "PodTemplate"}}
	probe.SetName(w.probeName)
	Eventually(k.t, func() error {
		_, err := k.Resource("PodTemplate").Create(k.ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if w.probed.Load() {
			return nil
		}
		return errors.Join(errors.New("the webhook has not been called"), err)
	})
	return w
}

// SetDown makes calls of the webhook fail, as while its Pod is not ready, or work again.
func (w *Webhook) SetDown(down bool) { w.down.Store(down) }

// ServeHTTP answers an AdmissionReview.
func (w *Webhook) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	var review admissionv1.AdmissionReview
	if err := json.NewDecoder(in.Body).Decode(&review); err != nil || w.down.Load() {
		http.Error(out, "the webhook is down", http.StatusServiceUnavailable)
		return
	}
	response := &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}
	if review.Request.Kind.Kind == "PodTemplate" {
		w.probed.CompareAndSwap(false, review.Request.Name == w.probeName)
	} else if patch, err := w.patch(review.Request.Object.Raw); err != nil {
		response.Allowed, response.Result = false, &metav1.Status{Message: err.Error()}
	} else {
		response.Patch, response.PatchType = patch, new(admissionv1.PatchTypeJSONPatch)
	}
	review.Request, review.Response = nil, response
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(review) // The API server reports a reply that it did not get.
}

// patch returns a JSON patch that replaces the whole object with what admit made of it.
func (w *Webhook) patch(raw []byte) ([]byte, error) {
	object := &unstructured.Unstructured{}
	if err := object.UnmarshalJSON(raw); err != nil {
		return nil, err
	}
	if err := w.admit(object); err != nil {
		return nil, err
	}
	return json.Marshal([]map[string]any{{"op": "replace", "path": "", "value": object.Object}})
}
