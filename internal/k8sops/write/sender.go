package write

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

var resourceVersion = expr.Keys("metadata", "resourceVersion")

// sender makes the requests of one object's write, as far as the mode has any, and notes what came of them.
type sender struct {
	Request
	client *cluster.Client
	out    Outcome
}

// sends reports whether an object goes to the server at all.
func (s *sender) sends(object cluster.Object) bool {
	return s.Mode != ReadOnly && expr.IsConcrete(object)
}

// isStrict reports whether the server is to refuse unknown fields. An instance's get a message of their own.
func (s *sender) isStrict() bool { return s.Entry.Role != artifact.RoleInstance }

// send makes one request, if the mode has any. Otherwise it gives the expected object.
func (s *sender) send(ctx context.Context, expected cluster.Object, request func(cluster.WriteOptions) (cluster.Result, error)) (cluster.Object, error) {
	if !s.sends(expected) {
		return expected, nil
	}
	if err := s.before(ctx); err != nil {
		return nil, err
	}
	result, err := request(cluster.WriteOptions{FieldManager: s.Policy.FieldManager, DryRun: s.Mode == DryRun, Strict: s.isStrict()})
	s.out.MayHaveWritten = s.out.MayHaveWritten || err == nil || cluster.MayHaveApplied(err)
	if s.isStrict() {
		for _, warning := range result.Warnings {
			s.out.Warnings.Add(diag.Warningf(diag.ServerWarning, "%s: %s", s.Entry.Ref, warning))
		}
	}
	return result.Object, err
}

func (s *sender) before(ctx context.Context) error {
	if s.Mode != Real || s.Before == nil {
		return nil
	}
	return s.Before(ctx)
}

func (s *sender) patch(ctx context.Context, live, merged cluster.Object) (cluster.Object, error) {
	return s.send(ctx, merged, func(options cluster.WriteOptions) (cluster.Result, error) {
		return s.sendPatch(ctx, live, merged, options)
	})
}

func (s *sender) sendPatch(ctx context.Context, live, merged cluster.Object, options cluster.WriteOptions) (cluster.Result, error) {
	kind, patch, err := s.patchBetween(live, merged)
	if err != nil {
		return cluster.Result{}, err
	}
	body, err := json.Marshal(resourceVersion.Set(patch, cluster.ResourceVersion(live)))
	if err != nil {
		return cluster.Result{}, err
	}
	return s.client.Patch(ctx, s.Entry.Ref, kind, body, options)
}

// patchBetween gives a merge patch for a kind that takes no strategic one, as kubectl does.
func (s *sender) patchBetween(live, merged cluster.Object) (types.PatchType, map[string]any, error) {
	if gvk := s.Entry.GroupVersionKind(); s.Policy.PatchType == policy.StrategicPatch && scheme.Scheme.Recognizes(gvk) {
		typed, err := scheme.Scheme.New(gvk)
		if err != nil {
			return "", nil, err
		}
		patch, err := strategicpatch.CreateTwoWayMergeMapPatch(live, merged, typed)
		return types.StrategicMergePatchType, patch, err
	}
	return types.MergePatchType, fields.MergePatch(live, merged), nil
}

// accepts asks the server, by a dry run, whether live may become wanted.
func (s *sender) accepts(ctx context.Context, live, wanted cluster.Object) (bool, error) {
	_, err := s.sendPatch(ctx, live, wanted, cluster.WriteOptions{FieldManager: s.Policy.FieldManager, DryRun: true, Strict: true})
	if cluster.Is(err, cluster.Invalid, cluster.AdmissionRefused) {
		return false, nil
	}
	return err == nil, err
}

// inServedVersions returns an object whose managedFields name no version that its CRD has
// dropped. With one, the server refuses an apply, and forgets all managers at any other write.
func (s *sender) inServedVersions(ctx context.Context, object cluster.Object) (cluster.Object, error) {
	if kinds.Schema(s.Entry.GroupVersionKind()) != nil {
		return object, nil
	}
	var retired []string
	for _, version := range fields.ManagedVersions(object) {
		if version == object["apiVersion"] {
			continue
		}
		_, err := s.client.Resolve(ctx, version, s.Entry.Kind)
		if cluster.Is(err, cluster.KindNotServed) {
			retired = append(retired, version)
		} else if err != nil {
			return nil, err
		}
	}
	if len(retired) == 0 {
		return object, nil
	}
	return fields.WithoutVersions(object, retired), nil
}

// tryCreate has the server check a new object, and store nothing.
func (s *sender) tryCreate(ctx context.Context, object cluster.Object) (cluster.Object, error) {
	result, err := s.client.Create(ctx, object, cluster.WriteOptions{FieldManager: s.Policy.FieldManager, DryRun: true, Strict: s.isStrict()})
	return result.Object, err
}
