package release

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// maxHelmRecord bounds one of Helm's records, unpacked.
const maxHelmRecord = 128 << 20

// HelmRelease is a release as Helm has recorded it.
type HelmRelease struct {
	// Records are the Secrets of all its revisions.
	Records []artifact.Ref
	// Objects are those of the last revision that was deployed or, if none was, of the last one.
	Objects  []cluster.Object
	Deployed bool
}

// FindHelmRelease gives nil if Helm has no release of that name.
func FindHelmRelease(ctx context.Context, client *cluster.Client, release policy.Release) (*HelmRelease, error) {
	secrets, err := client.List(ctx, cluster.Selection{APIVersion: "v1", Kind: "Secret", Namespace: release.Namespace, Labels: "owner=helm,name=" + release.Name})
	if len(secrets) == 0 {
		return nil, err
	}
	found := &HelmRelease{}
	for _, secret := range secrets {
		found.Records = append(found.Records, artifact.RefOf(secret))
	}
	deployed := slices.DeleteFunc(slices.Clone(secrets), func(secret cluster.Object) bool { return cluster.Meta(secret).GetLabels()["status"] != "deployed" })
	found.Deployed = len(deployed) > 0
	if found.Deployed {
		secrets = deployed
	}
	last := slices.MaxFunc(secrets, func(a, b cluster.Object) int { return revisionOf(a) - revisionOf(b) })
	found.Objects, err = decodeManifest(report.SecretData(last)["release"])
	if err != nil {
		// The cause could quote the release's values.
		return nil, diag.Errorf(diag.HelmRelease, "%s is not a record of Helm's that can be read", artifact.RefOf(last)).Fix("Check that helm get manifest works.")
	}
	return found, nil
}

func revisionOf(record cluster.Object) int {
	revision, _ := strconv.Atoi(cluster.Meta(record).GetLabels()["version"])
	return revision
}

func decodeManifest(encoded string) ([]cluster.Object, error) {
	packed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	var record struct {
		Manifest string `json:"manifest"`
	}
	err = json.NewDecoder(io.LimitReader(unpacked, maxHelmRecord)).Decode(&record)
	objects, documents := []cluster.Object{}, yaml.NewYAMLToJSONDecoder(strings.NewReader(record.Manifest))
	for err == nil {
		var object cluster.Object
		err = documents.Decode(&object)
		objects = append(objects, itemsOf(object)...)
	}
	if errors.Is(err, io.EOF) {
		return objects, nil
	}
	return nil, err
}

// itemsOf gives the objects of one document, which may be empty or a List.
func itemsOf(document cluster.Object) []cluster.Object {
	items, isList := document["items"].([]any)
	if !isList && document != nil {
		return []cluster.Object{document}
	}
	var objects []cluster.Object
	for _, item := range items {
		object, _ := item.(cluster.Object)
		objects = append(objects, itemsOf(object)...)
	}
	return objects
}

// Compare tells whether the planned objects differ from the release's, apart from
// the fields that only an apply renders, and which of the release's they lack.
func (h *HelmRelease) Compare(planned []artifact.Resource, namespace string) (changed bool, dropped []artifact.Ref) {
	key := func(ref artifact.Ref) artifact.Key {
		if ref.Namespace == namespace {
			ref.Namespace = ""
		}
		return ref.Key()
	}
	matched := make([]bool, len(h.Objects))
	for _, resource := range planned {
		object, _ := resource.Desired.JSON().(map[string]any)
		index := slices.IndexFunc(h.Objects, func(old cluster.Object) bool {
			ref := artifact.RefOf(old)
			if resource.Identity.Scope == policy.Cluster {
				ref.Namespace = ""
			}
			return key(ref) == key(artifact.RefOf(object))
		})
		if index < 0 {
			changed = changed || !resource.Chart.Is(policy.ChartCRD) // Helm does not record those of crds/.
			continue
		}
		matched[index] = true
		changed = changed || !sameApartFromLate(normalized(resource.Desired), normalized(expr.FromJSON(h.Objects[index])))
	}
	for i, old := range h.Objects {
		if !matched[i] {
			dropped = append(dropped, artifact.RefOf(old))
		}
	}
	return changed || len(dropped) > 0, dropped
}

func normalized(object *expr.Value) *expr.Value {
	return object.WithoutNulls().With("status", nil).WithPath(nil, "metadata", "namespace")
}

func sameApartFromLate(planned, old *expr.Value) bool {
	if planned.IsComputed() || planned == nil || old == nil {
		return planned.IsComputed()
	}
	return planned.Kind == old.Kind && planned.Literal == old.Literal &&
		maps.EqualFunc(planned.Fields, old.Fields, sameApartFromLate) && slices.EqualFunc(planned.Items, old.Items, sameApartFromLate)
}

// Retire hides the records from Helm, which finds them by a label, so that helm uninstall deletes nothing.
func (h *HelmRelease) Retire(ctx context.Context, client *cluster.Client, before func(context.Context) error) error {
	ctx = cluster.Because(ctx, "its Helm release has been taken over")
	for _, record := range h.Records {
		if err := before(ctx); err != nil {
			return err
		}
		_, err := client.Patch(ctx, record, types.MergePatchType, []byte(`{"metadata":{"labels":{"owner":"typekro"}}}`), cluster.WriteOptions{})
		if err != nil && !cluster.Is(err, cluster.NotFound) {
			return err
		}
	}
	return nil
}
