package kube

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestWidgetTakesAnySpecAndStatus(t *testing.T) {
	t.Parallel()
	k := New(t, cluster.Shared(t))
	widget := k.InstallWidget()
	made := k.Apply(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: a}, spec: {ports: [80]}}", widget.APIVersion, widget.Kind))
	k.Patch(widget.Kind, "a", "spec: {size: 3}")
	k.SetStatus(widget.Kind, "a", `conditions: [{type: Ready, status: "True"}]`)
	object := k.AwaitCondition(widget.Kind+"."+widget.Group, "a", "Ready")
	got := []string{object.Field(".spec.ports[0]"), object.Field(".spec.size"), object.Field(".spec.absent"), k.UID(widget.Kind, "a")}
	if want := "80,3,," + string(made.GetUID()); strings.Join(got, ",") != want {
		t.Errorf("fields: %q, want %s", got, want)
	}
	k.In("default").MustBeGone(widget.Kind, "a")
	k.Delete(widget.Kind, "a")
	k.AwaitGone(widget.Kind, "a")
}

func TestReleasedPodsMakeADeploymentAvailable(t *testing.T) {
	t.Parallel()
	k := New(t, cluster.Shared(t))
	k.Apply(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {selector: {matchLabels: {app: a}},
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: ` + cluster.ImageNeverReady + `}]}}}}`)
	k.AwaitField("Deployment", "a", ".status.unavailableReplicas", "1")
	k.ReleasePods("app=a")
	k.AwaitCondition("Deployment", "a", "Available").MustHave(".status.readyReplicas", "1")
}

func TestWebhookChangesRefusesAndFails(t *testing.T) {
	t.Parallel()
	k := New(t, cluster.Shared(t))
	webhook := k.Webhook("secrets", func(object *unstructured.Unstructured) error {
		if object.GetName() == "refused" {
			return errors.New("not this one")
		}
		object.SetLabels(map[string]string{"seen": "yes"})
		return nil
	})
	k.Apply("{apiVersion: v1, kind: Secret, metadata: {name: a}}").MustHave(".metadata.labels.seen", "yes")
	refused := &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": "refused"}}}
	for want, down := range map[string]bool{"not this one": false, "failed calling webhook": true} {
		webhook.SetDown(down)
		if _, err := k.Resource("Secret").Create(t.Context(), refused, metav1.CreateOptions{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("create: %v, want %q", err, want)
		}
	}
}
