package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// StartKRO installs KRO's CRDs and runs its controller, on a cluster that was started without them.
func (c *Cluster) StartKRO(ctx context.Context) error {
	module, err := toolchain.KRODir(ctx)
	if err != nil {
		return err
	}
	dir := filepath.Join(module, "helm", "crds")
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, file := range files {
		if err := c.installCRD(ctx, filepath.Join(dir, file.Name())); err != nil {
			return fmt.Errorf("install %s: %w", file.Name(), err)
		}
	}
	flags := []string{"-kubeconfig=kro.kubeconfig", "-metrics-bind-address=0", "-health-probe-bind-address=0"}
	if !c.options.NoOmitFunction {
		flags = append(flags, "-feature-gates=CELOmitFunction=true")
	}
	// The chart's values are the defaults of these flags.
	if !c.options.ChartDefaults {
		flags = append(flags,
			"-resource-graph-definition-concurrent-reconciles=8", "-graph-revision-concurrent-reconciles=8",
			"-dynamic-controller-concurrent-reconciles=16", "-dynamic-controller-rate-limiter-rate-limit=100",
			"-client-qps=1000", "-client-burst=2000",
			"-instance-requeue-interval=1s", "-rgd-progress-requeue-delay=500ms")
	}
	return c.run(ctx, toolchain.KRO, flags...)
}

func (c *Cluster) installCRD(ctx context.Context, file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	crd := &unstructured.Unstructured{}
	if err := yaml.Unmarshal(text, crd); err != nil {
		return err
	}
	if _, err := c.dynamic.Resource(crdResource).Apply(ctx, crd.GetName(), crd, metav1.ApplyOptions{FieldManager: "testenv", Force: true}); err != nil {
		return err
	}
	return c.await(ctx, crd.GetName(), func(ctx context.Context) error {
		return c.checkCondition(ctx, crdResource, crd.GetName(), "Established")
	})
}
