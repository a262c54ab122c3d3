package prune

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/instances"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// reasonToKeepCRD keeps a CRD while objects of its kind remain, as they would go with it.
func reasonToKeepCRD(ctx context.Context, client *cluster.Client, t *task) (*retention, error) {
	if cluster.IsTerminating(t.live) {
		return nil, nil // It is too late to keep it, and its kind may be gone already.
	}
	// Any version will do to start from: the client finds the served one.
	kind := schema.GroupVersionKind{Group: cluster.Text(t.live, "spec", "group"), Version: "v1", Kind: cluster.Text(t.live, "spec", "names", "kind")}
	_, err := client.ResolveAnyVersion(ctx, kind.GroupVersion().String(), kind.Kind)
	if cluster.Is(err, cluster.KindNotServed) && established(t.live) {
		// Objects may be stored although no version is served.
		return nil, unlistable(t.Ref, err)
	}
	remaining, err := lastingObjects(ctx, client, t.Ref, func() ([]cluster.Object, error) { return client.ListMetadata(ctx, cluster.SelectKind(kind)) })
	if err != nil || len(remaining) == 0 {
		return nil, err
	}
	return &retention{artifact.RetainedKindInUse, "objects of its kind remain: " + artifact.Enumerate(remaining)}, nil
}

// findUnservedCRD gives the CRD of an object's kind, if that may store objects and serves no version.
func findUnservedCRD(ctx context.Context, client *cluster.Client, ref artifact.Ref) (cluster.Object, error) {
	_, err := client.ResolveAnyVersion(ctx, ref.APIVersion, ref.Kind)
	group := ref.GroupKind().Group
	if !cluster.Is(err, cluster.KindNotServed) {
		return nil, err
	} else if !strings.Contains(group, ".") {
		return nil, nil // no CRD has such a group
	}
	crds, err := client.ListMetadata(ctx, cluster.Selection{APIVersion: kinds.CRD.Group + "/v1", Kind: kinds.CRD.Kind})
	for _, listed := range crds {
		if _, itsGroup, _ := strings.Cut(artifact.RefOf(listed).Name, "."); itsGroup != group || cluster.IsTerminating(listed) {
			continue
		}
		crd, err := client.Get(ctx, artifact.RefOf(listed))
		if err != nil || cluster.Text(crd, "spec", "names", "kind") == ref.Kind && established(crd) {
			return crd, err
		}
	}
	return nil, err
}

func established(crd cluster.Object) bool {
	return slices.ContainsFunc(trueConditions(crd), func(condition cluster.Object) bool { return condition["type"] == "Established" })
}

func trueConditions(object cluster.Object) []cluster.Object {
	conditions, _, _ := unstructured.NestedSlice(object, "status", "conditions")
	var found []cluster.Object
	for _, condition := range conditions {
		if fields, _ := condition.(map[string]any); fields["status"] == "True" {
			found = append(found, fields)
		}
	}
	return found
}

// requireNoInstances refuses to delete an RGD that has instances: KRO would stop
// serving them, and their finalizers would stay for good.
func requireNoInstances(ctx context.Context, client *cluster.Client, t *task) error {
	remaining, err := lastingObjects(ctx, client, t.Ref, func() ([]cluster.Object, error) { return instances.Of(ctx, client.ListMetadata, t.live) })
	if err != nil || len(remaining) == 0 {
		return err
	}
	return diag.Errorf(diag.InstancesRemain, "%s was not deleted, as it still has instances: %s", t.Ref, artifact.Enumerate(remaining)).
		Fix("Delete them first, while KRO can still remove their objects. Then try again.")
}

// lastingObjects gives those of a definition's objects that are not being deleted. If all are, it waits for them.
func lastingObjects(ctx context.Context, client *cluster.Client, definition artifact.Ref, list func() ([]cluster.Object, error)) ([]artifact.Ref, error) {
	for {
		objects, err := list()
		if err != nil {
			return nil, unlistable(definition, err)
		}
		var lasting []artifact.Ref
		for _, object := range objects {
			if !cluster.IsTerminating(object) {
				lasting = append(lasting, artifact.RefOf(object))
			}
		}
		if len(lasting) > 0 || len(objects) == 0 {
			return lasting, nil
		}
		if err := awaitAll(ctx, client, objects); err != nil {
			return nil, err
		}
	}
}
