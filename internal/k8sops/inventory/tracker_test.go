package inventory

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

func TestAnObjectThatIsWrittenAfterItsDeletionIsListed(t *testing.T) {
	entry := artifact.Entry{Ref: artifact.Ref{APIVersion: "v1", Kind: "ServiceAccount", Name: "app"}}
	tracker := NewTracker([]artifact.Entry{entry})
	tracker.Drop(entry.Ref)
	tracker.Record(entry, true)
	if entries := tracker.Entries(); len(entries) != 1 {
		t.Errorf("the inventory has %v", entries)
	}
}
