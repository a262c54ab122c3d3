package inventory

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

// FormatLabel shows that a ConfigMap is an inventory. Its value is the format version,
// so that a newer format is recognised wherever it keeps its data.
const FormatLabel = artifact.KeyPrefix + "inventory"

// These hold the inventory's SharedTokens, separated by commas, and its Deleting.
const (
	sharedTokensAnnotation = artifact.KeyPrefix + "shared-tokens"
	deletingAnnotation     = artifact.KeyPrefix + "deleting"
)

const (
	plainKey      = "inventory.json"
	compressedKey = "inventory.json.gz"

	// maxPlain is the size up to which an inventory stays readable.
	maxPlain = 64 << 10
	// maxStored is what the API server lets a ConfigMap hold.
	maxStored = 1 << 20
	// maxDocument bounds what we inflate.
	maxDocument = 64 << 20
)

// encode puts an inventory in a new ConfigMap, or in a copy of base.
func encode(inventory artifact.Inventory, base cluster.Object) (*Stored, error) {
	inventory.Version = artifact.InventoryVersion
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(inventory); err != nil {
		return nil, fmt.Errorf("encoding the inventory of %s: %w", inventory.Owner, err)
	}
	document := buffer.Bytes()

	configMap := emptyConfigMap(inventory, base)
	if len(document) <= maxPlain {
		configMap["data"] = map[string]any{plainKey: string(document)}
	} else {
		compressed := compress(document)
		if len(compressed) > maxStored || len(document) > maxDocument {
			return nil, diag.Errorf(diag.LimitExceeded,
				"the inventory of %s, with %d objects, takes %d KiB compressed and %d KiB in full; the limits are %d KiB, which is all that a ConfigMap holds, and %d KiB",
				inventory.Owner, len(inventory.Entries), len(compressed)>>10, len(document)>>10, maxStored>>10, maxDocument>>10).
				Fix("Split the objects between several instances, or have the status read less of the spec.")
		}
		configMap["binaryData"] = map[string]any{compressedKey: base64.StdEncoding.EncodeToString(compressed)}
	}
	return &Stored{Inventory: inventory, ConfigMap: configMap, document: document}, nil
}

func emptyConfigMap(inventory artifact.Inventory, base cluster.Object) cluster.Object {
	configMap := cluster.Object{"apiVersion": "v1", "kind": "ConfigMap"}
	if base != nil {
		configMap["metadata"] = runtime.DeepCopyJSONValue(base["metadata"])
	}
	ref, meta := properRef(inventory.Owner, configMap), cluster.Meta(configMap)
	meta.SetNamespace(ref.Namespace)
	meta.SetName(ref.Name)
	meta.SetManagedFields(nil)
	meta.SetLabels(labels.Merge(meta.GetLabels(), labels.Set{FormatLabel: strconv.Itoa(artifact.InventoryVersion)}))
	annotations := labels.Merge(meta.GetAnnotations(), labels.Set{
		sharedTokensAnnotation: strings.Join(inventory.SharedTokens, ","), deletingAnnotation: string(inventory.Deleting),
	})
	if meta.GetUID() != "" {
		delete(annotations, movedFromAnnotation) // a copy is updated only once its move is finished
	}
	maps.DeleteFunc(annotations, func(key, value string) bool { return value == "" && artifact.IsOurKey(key) })
	meta.SetAnnotations(annotations)
	return ownership.Claim{Owner: inventory.Owner, Token: inventory.Token, Entry: artifact.Entry{Ref: ref}}.ForCreate().Stamp(configMap)
}

func compress(document []byte) []byte {
	var buffer bytes.Buffer
	writer := gzip.NewWriter(&buffer)
	_, _ = writer.Write(document) // a buffer takes everything
	_ = writer.Close()
	return buffer.Bytes()
}

func decode(configMap cluster.Object) (*Stored, error) {
	ref := artifact.RefOf(configMap)
	label, labelled := cluster.Meta(configMap).GetLabels()[FormatLabel]
	if !labelled {
		return nil, diag.Errorf(diag.InventoryTaken, "%s is needed for an inventory, but is there already and lacks the label %s", ref, FormatLabel).
			Fix("Choose another name for the instance, or rename that ConfigMap. It was not changed.")
	}
	if version, _ := strconv.Atoi(label); version > artifact.InventoryVersion {
		return nil, tooNew(ref, version)
	}
	document, err := documentOf(configMap)
	if err != nil {
		return nil, damaged(ref, err)
	}
	var header struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(document, &header); err != nil {
		return nil, damaged(ref, err)
	}
	if header.Version > artifact.InventoryVersion {
		return nil, tooNew(ref, header.Version)
	}
	stored := &Stored{ConfigMap: configMap, document: document}
	if err := json.Unmarshal(document, &stored.Inventory); err != nil {
		return nil, damaged(ref, err)
	}
	if stored.Version < 1 || stored.Token == "" {
		return nil, damaged(ref, errors.New("it has no version or no token"))
	}
	if original := properRef(stored.Owner, configMap); original != ref {
		// Acting on a copy would delete the objects of the original.
		return nil, diag.Errorf(diag.InventoryTaken, "%s holds a copy of the inventory of %s, which belongs in %s", ref, stored.Owner.ID(), original).
			Fix("Delete the copy.")
	}
	annotations := cluster.Meta(configMap).GetAnnotations()
	if tokens := annotations[sharedTokensAnnotation]; tokens != "" {
		stored.SharedTokens = strings.Split(tokens, ",")
	}
	stored.Deleting = artifact.Deleting(annotations[deletingAnnotation])
	return stored, nil
}

func documentOf(configMap cluster.Object) ([]byte, error) {
	if text, found, _ := unstructured.NestedString(configMap, "data", plainKey); found {
		return []byte(text), nil
	}
	text, found, _ := unstructured.NestedString(configMap, "binaryData", compressedKey)
	if !found {
		return nil, fmt.Errorf("it has neither %s nor %s", plainKey, compressedKey)
	}
	reader, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader([]byte(text))))
	if err != nil {
		return nil, err
	}
	document, err := io.ReadAll(io.LimitReader(reader, maxDocument+1))
	if len(document) > maxDocument {
		return nil, fmt.Errorf("it inflates to more than %d MiB", maxDocument>>20)
	}
	return document, err
}

func tooNew(ref artifact.Ref, version int) error {
	return diag.Errorf(diag.InventoryUnreadable, "the inventory in %s has format version %d, and this release reads up to version %d",
		ref, version, artifact.InventoryVersion).Fix("Upgrade the provider. Nothing was changed.")
}

func damaged(ref artifact.Ref, cause error) error {
	return diag.Errorf(diag.InventoryUnreadable, "the inventory in %s is damaged: %s", ref, cause).
		Fix("Restore the ConfigMap from a backup, or delete it and apply again. Objects that only it named must then be deleted by hand.")
}
