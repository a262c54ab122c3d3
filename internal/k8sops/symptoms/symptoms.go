// Package symptoms finds out why an object is not ready, from its Pods and from warning events.
package symptoms

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

const (
	maxPods   = 3
	maxEvents = 5
)

// Of gives a line for each finding. It leaves out what it cannot read, as it
// only adds to an error that is reported anyway. The lines are not redacted.
func Of(ctx context.Context, client *cluster.Client, object cluster.Object) []string {
	var lines []string
	uids := []string{cluster.UID(object)}
	for _, pod := range podsOf(ctx, client, object) {
		if trouble := troubleOf(pod); trouble != "" && len(lines) < maxPods {
			lines, uids = append(lines, fmt.Sprintf("Pod %s: %s", pod.Name, trouble)), append(uids, string(pod.UID))
		}
	}
	return append(lines, warnings(ctx, client, cluster.Meta(object).GetNamespace(), uids)...)
}

func decodeAll[T any](objects []cluster.Object) []T {
	var decoded []T
	for _, object := range objects {
		var typed T
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object, &typed) == nil {
			decoded = append(decoded, typed)
		}
	}
	return decoded
}

// podsOf gives the newest first.
func podsOf(ctx context.Context, client *cluster.Client, object cluster.Object) []corev1.Pod {
	ref := artifact.RefOf(object)
	if ref.GroupKind() == kinds.Pod {
		return decodeAll[corev1.Pod]([]cluster.Object{object})
	}
	tree, _ := expr.Keys("spec", "selector").Get(object)
	selector, err := kinds.Selector(tree)
	if _, _, isWorkload := kinds.PodTemplatePaths(ref.GroupKind()); !isWorkload || err != nil || selector.Empty() {
		return nil
	}
	objects, _ := client.List(ctx, cluster.Selection{APIVersion: "v1", Kind: "Pod", Namespace: ref.Namespace, Labels: selector.String()})
	pods := decodeAll[corev1.Pod](objects)
	slices.SortStableFunc(pods, func(a, b corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	return pods
}

func troubleOf(pod corev1.Pod) string {
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		switch waiting, ended := container.State.Waiting, container.State.Terminated; {
		case waiting != nil && waiting.Reason != "PodInitializing":
			return sentence("container "+container.Name+" is waiting", waiting.Reason, waiting.Message)
		case ended != nil && ended.ExitCode != 0:
			return sentence(fmt.Sprintf("container %s exited with code %d", container.Name, ended.ExitCode), ended.Reason)
		}
	}
	if pod.Status.Phase == corev1.PodSucceeded {
		return ""
	}
	for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReady} {
		for _, condition := range pod.Status.Conditions {
			if condition.Type == kind && condition.Status != corev1.ConditionTrue {
				return sentence(fmt.Sprintf("%s is %s", kind, condition.Status), condition.Reason, condition.Message)
			}
		}
	}
	if pod.Status.Phase == corev1.PodRunning {
		return ""
	}
	return sentence(string(pod.Status.Phase), pod.Status.Reason, pod.Status.Message)
}

func sentence(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// warnings gives the latest warning events about some objects.
func warnings(ctx context.Context, client *cluster.Client, namespace string, uids []string) []string {
	objects, _ := client.List(ctx, cluster.Selection{
		APIVersion: "v1", Kind: "Event", Namespace: cmp.Or(namespace, metav1.NamespaceDefault), Fields: "type=" + corev1.EventTypeWarning,
	})
	events := decodeAll[corev1.Event](objects)
	slices.SortStableFunc(events, func(a, b corev1.Event) int { return b.LastTimestamp.Compare(a.LastTimestamp.Time) })
	var lines []string
	for _, event := range events {
		about := event.InvolvedObject
		line := sentence(fmt.Sprintf("Warning on %s %s", about.Kind, about.Name), event.Reason, strings.TrimSpace(event.Message))
		if slices.Contains(uids, string(about.UID)) && !slices.Contains(lines, line) && len(lines) < maxEvents {
			lines = append(lines, line)
		}
	}
	return lines
}
