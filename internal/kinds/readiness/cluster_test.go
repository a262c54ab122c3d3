//go:build !unit

package readiness

import (
	"context"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func TestRealControllersReachAVerdict(t *testing.T) {
	const (
		pods    = "selector: {matchLabels: {app: NAME}}, template: {metadata: {labels: {app: NAME}}, spec: {containers: [{name: a, image: IMAGE}]}}"
		jobPods = "backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: a, image: IMAGE}]}}"
	)
	shared := cluster.Shared(t)
	client, namespace := dynamic.NewForConfigOrDie(shared.Config()), shared.Namespace(t)
	for name, test := range map[string]struct {
		kind, spec, image string
		want              State
	}{
		"deployment":  {"apps/v1 Deployment", pods, "pause", Ready},
		"paused":      {"apps/v1 Deployment", "paused: true, " + pods, "pause", Ready},
		"stuck":       {"apps/v1 Deployment", "progressDeadlineSeconds: 1, " + pods, cluster.ImageNeverReady, Failed},
		"stateful":    {"apps/v1 StatefulSet", "replicas: 2, " + pods, "pause", Ready},
		"partitioned": {"apps/v1 StatefulSet", "updateStrategy: {rollingUpdate: {partition: 1}}, " + pods, "pause", Ready},
		"empty":       {"apps/v1 StatefulSet", "replicas: 0, " + pods, "pause", Ready},
		"daemon":      {"apps/v1 DaemonSet", pods, "pause", Ready},
		"job":         {"batch/v1 Job", jobPods, "pause", Ready},
		"failing":     {"batch/v1 Job", jobPods, cluster.ImageFails, Failed},
		"pod":         {"v1 Pod", "containers: [{name: a, image: IMAGE}]", "pause", Ready},
	} {
		apiVersion, kind, _ := strings.Cut(test.kind, " ")
		text := "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: NAME}\nspec: {" + test.spec + "}"
		obj := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte(strings.NewReplacer("NAME", name, "IMAGE", test.image).Replace(text)), &obj.Object); err != nil {
			t.Fatal(err)
		}
		plural, _ := meta.UnsafeGuessKindToResource(obj.GroupVersionKind())
		resource := client.Resource(plural).Namespace(namespace)
		created, err := resource.Create(t.Context(), obj, metav1.CreateOptions{})
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := awaitVerdict(t, resource, created); got.State != test.want {
				t.Errorf("got %+v, want %s", got, test.want)
			}
		})
	}
}

func awaitVerdict(t *testing.T, resource dynamic.ResourceInterface, created *unstructured.Unstructured) Result {
	t.Helper()
	strategy := Default(created.GroupVersionKind().GroupKind())
	result := Check(strategy, created.Object)
	if result.State != Pending {
		t.Errorf("before any controller saw it: %+v", result)
	}
	err := wait.PollUntilContextTimeout(t.Context(), 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		live, err := resource.Get(ctx, created.GetName(), metav1.GetOptions{})
		if err != nil {
			return false, err
		}
		result = Check(strategy, live.Object)
		return result.State != Pending, nil
	})
	if err != nil {
		t.Fatalf("still %+v: %v", result, err)
	}
	return result
}
