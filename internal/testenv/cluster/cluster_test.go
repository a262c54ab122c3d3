package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
)

func TestMain(m *testing.M) { Main(m) }

func podSpec(image string, restart corev1.RestartPolicy) corev1.PodSpec {
	return corev1.PodSpec{
		RestartPolicy: restart, InitContainers: []corev1.Container{{Name: "init", Image: "busybox"}},
		Containers: []corev1.Container{{Name: "main", Image: image}},
	}
}

// awaitPod waits for the namespace's one Pod to read as want, and returns its name.
func awaitPod(t *testing.T, c *Cluster, namespace, want string) (name string) {
	t.Helper()
	check(t, c.await(t.Context(), want, func(ctx context.Context) error {
		pods, err := c.typed.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil || len(pods.Items) == 0 || len(pods.Items[0].Status.ContainerStatuses) == 0 {
			return errors.Join(errors.New("no started Pod"), err)
		}
		pod := pods.Items[0]
		name = pod.Name
		container := pod.Status.ContainerStatuses[0]
		got := fmt.Sprintf("%s ready=%t", pod.Status.Phase, container.Ready)
		if waiting := container.State.Waiting; waiting != nil {
			got += " " + waiting.Reason
		}
		if got != want {
			return fmt.Errorf("the Pod is %s", got)
		}
		return nil
	}))
	return name
}

func TestImageDecidesWhatAPodDoes(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		image          string
		restart        corev1.RestartPolicy
		want, released string
	}{
		"ordinary":    {"nginx", corev1.RestartPolicyAlways, "Running ready=true", ""},
		"never ready": {ImageNeverReady, corev1.RestartPolicyAlways, "Running ready=false", "Running ready=true"},
		"missing":     {ImageMissing, corev1.RestartPolicyAlways, "Pending ready=false ImagePullBackOff", "Running ready=true"},
		"crashes":     {ImageFails, corev1.RestartPolicyAlways, "Running ready=false CrashLoopBackOff", "Running ready=true"},
		"fails":       {ImageFails, corev1.RestartPolicyNever, "Failed ready=false", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := Shared(t)
			namespace := c.Namespace(t)
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "pod"}, Spec: podSpec(tc.image, tc.restart)}
			check(t, c.await(t.Context(), "the namespace's service account", func(ctx context.Context) error {
				_, err := c.typed.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{})
				return err
			}))
			awaitPod(t, c, namespace, tc.want)
			if tc.released != "" {
				release(t, c, namespace, pod.Name)
				awaitPod(t, c, namespace, tc.released)
			}
		})
	}
}

func release(t *testing.T, c *Cluster, namespace, pod string) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:""}}}`, ReleaseAnnotation)
	_, err := c.typed.CoreV1().Pods(namespace).Patch(t.Context(), pod, types.MergePatchType, patch, metav1.PatchOptions{})
	check(t, err)
}

func TestHeldJobSucceedsOnceReleased(t *testing.T) {
	t.Parallel()
	c := Shared(t)
	namespace := c.Namespace(t)
	_, err := c.typed.BatchV1().Jobs(namespace).Create(t.Context(), &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{Name: "job"},
		Spec:       batchv1.JobSpec{Template: corev1.PodTemplateSpec{Spec: podSpec(ImageNeverReady, corev1.RestartPolicyNever)}},
	}, metav1.CreateOptions{})
	check(t, err)
	release(t, c, namespace, awaitPod(t, c, namespace, "Running ready=false"))
	awaitPod(t, c, namespace, "Succeeded ready=false")
}

func TestUserHasOnlyItsGrantsAndItsRequestsAreLogged(t *testing.T) {
	t.Parallel()
	c := Shared(t)
	namespace := c.Namespace(t)
	user := c.User(t, Grant{Namespace: namespace, Verbs: []string{"create"}, Resources: []string{"configmaps"}})
	maps := kubernetes.NewForConfigOrDie(user.Config).CoreV1().ConfigMaps(namespace)
	object := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: Unique("map")}}
	var got []string
	for _, request := range c.Requests(t, user.Name, func() {
		for _, dryRun := range [][]string{{metav1.DryRunAll}, nil} {
			_, err := maps.Create(t.Context(), object, metav1.CreateOptions{DryRun: dryRun})
			check(t, err)
		}
		if _, err := maps.Get(t.Context(), object.Name, metav1.GetOptions{}); !apierrors.IsForbidden(err) {
			t.Errorf("get: %v, want Forbidden", err)
		}
	}) {
		got = append(got, fmt.Sprint(request.Verb, " ", request.Resource, " ", request.IsWrite()))
	}
	if diff := cmp.Diff([]string{"create configmaps false", "create configmaps true", "get configmaps false"}, got); diff != "" {
		t.Errorf("requests (-want +got):\n%s", diff)
	}
}

func TestOptionsLeavePartsOutAndStopLeavesNothing(t *testing.T) {
	t.Parallel()
	served := func(c *Cluster) (resources []string) {
		for _, path := range []string{
			"/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies", "/apis/kro.run/v1alpha1/resourcegraphdefinitions",
		} {
			if c.typed.Discovery().RESTClient().Get().AbsPath(path).Do(t.Context()).Error() == nil {
				resources = append(resources, path)
			}
		}
		return resources
	}
	if got := served(Shared(t)); len(got) != 2 {
		t.Errorf("the full cluster serves only %v", got)
	}
	bare := New(t, Options{APIServerOnly: true, NoPolicyAPI: true})
	if got := served(bare); got != nil {
		t.Errorf("the bare cluster serves %v", got)
	}
	check(t, bare.Stop())
	if _, err := os.Stat(bare.Dir); !os.IsNotExist(err) {
		t.Errorf("the directory after Stop: %v", err)
	}
	if _, err := attach(bare.Dir); err == nil || !strings.Contains(err.Error(), Variable) {
		t.Errorf("attach to a stopped cluster: %v, want an error that names %s", err, Variable)
	}
}
