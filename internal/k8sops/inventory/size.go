package inventory

import (
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

// surelyFits is a total length of field records that fits in a ConfigMap whatever digests they get.
const surelyFits = 128 << 10

// CheckSize refuses a run whose last inventory would not fit. The one that is written
// ahead is no test of that: it has no digests yet, and digests do not compress.
func CheckSize(header artifact.Inventory, intended []artifact.Entry, declared map[artifact.Key]fields.Declared) error {
	length := 0
	for _, entry := range intended {
		length += len(entry.Written.Fields)
	}
	if length < surelyFits {
		return nil
	}
	header.Entries = make([]artifact.Entry, len(intended))
	for i, entry := range intended {
		if object, predicted := declared[entry.Key()]; predicted {
			entry.Written.UID, entry.Written.Fields = string(uuid.NewUUID()), object.Record(object.Object(), entry.Written.Manager, fields.Basis{})
		}
		header.Entries[i] = entry
	}
	_, err := encode(header, nil)
	return err
}
