package cluster

import (
	"context"
	_ "embed"
	"errors"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// No container runs here. A Pod is ready at once and a Job's Pod succeeds, unless
// the first container has one of these images.
const (
	// ImageNeverReady runs, but neither becomes ready nor completes.
	ImageNeverReady = "testenv/never-ready"
	// ImageFails exits with an error: the Pod fails under restartPolicy Never, else it is in CrashLoopBackOff.
	ImageFails = "testenv/fails"
	// ImageMissing stays in ImagePullBackOff.
	ImageMissing = "testenv/missing"
)

// ReleaseAnnotation on a Pod, with any value, makes it go on as if its image were an ordinary one.
const ReleaseAnnotation = "testenv.typekro.io/release"

const nodeName = "kwok"

//go:embed stages.yaml
var podStages []byte

func (c *Cluster) startControllers(ctx context.Context) error {
	common := []string{
		"--kubeconfig=" + controlPlaneUser + ".kubeconfig", "--leader-elect=false", "--secure-port=0",
		"--kube-api-qps=1000", "--kube-api-burst=2000",
	}
	if err := c.run(ctx, toolchain.ControllerManager, append(common,
		// Without the Node's lifecycle, a starved KWOK does not get its Pods evicted.
		"--controllers=*,-node-lifecycle-controller,-horizontal-pod-autoscaler-controller",
		"--service-account-private-key-file="+signingKeyFile, "--root-ca-file="+caCertFile,
		"--flex-volume-plugin-dir=volume-plugins", "--concurrent-namespace-syncs=20",
	)...); err != nil {
		return err
	}
	if err := c.run(ctx, toolchain.Scheduler, common...); err != nil {
		return err
	}
	return c.startKWOK(ctx)
}

func (c *Cluster) startKWOK(ctx context.Context) error {
	module, err := toolchain.KWOKDir(ctx)
	if err != nil {
		return err
	}
	if err := c.writeFiles(map[string][]byte{"stages.yaml": podStages}); err != nil {
		return err
	}
	if _, err := c.typed.CoreV1().Nodes().Create(ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name:   nodeName,
		Labels: map[string]string{corev1.LabelHostname: nodeName, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"},
	}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	stages := filepath.Join(module, "kustomize", "stage")
	return c.run(ctx, toolchain.KWOK,
		"--kubeconfig="+c.path(controlPlaneUser+".kubeconfig"), "--manage-all-nodes", "--node-lease-duration-seconds=0",
		"--cidr=10.244.0.1/16", "--node-ip=10.0.0.1",
		"--config="+filepath.Join(stages, "node", "fast", "node-initialize.yaml"),
		"--config="+filepath.Join(stages, "pod", "fast", "pod-delete.yaml"),
		"--config="+c.path("stages.yaml"))
}

// awaitControllers waits for the first write of the controller manager and of KWOK.
func (c *Cluster) awaitControllers(ctx context.Context) error {
	return c.await(ctx, "the controllers", func(ctx context.Context) error {
		if _, err := c.typed.CoreV1().ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
			return err
		}
		return c.checkCondition(ctx, corev1.SchemeGroupVersion.WithResource("nodes"), nodeName, "Ready")
	})
}

func (c *Cluster) checkCondition(ctx context.Context, resource schema.GroupVersionResource, name, condition string) error {
	object, err := c.dynamic.Resource(resource).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	conditions, _, _ := unstructured.NestedSlice(object.Object, "status", "conditions")
	for _, entry := range conditions {
		if fields, ok := entry.(map[string]any); ok && fields["type"] == condition && fields["status"] == "True" {
			return nil
		}
	}
	return errors.New(name + " is not " + condition)
}
