package ownership_test

import (
	"maps"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/ownership"
)

func FuzzHolders(f *testing.F) {
	for _, text := range []string{`{"kro.run/Web/prod/shop": "token"}`, `{}`, `null`, `{"a": null}`, `{"a": 1}`, `[]`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		live := object(data, nil, texts{ownership.HoldersAnnotation: text}, "")
		read, err := ownership.Read(live)
		if err != nil {
			return
		}
		if again, err := ownership.Read(read.Stamp(live)); err != nil || !maps.Equal(read.Holders.ByID, again.Holders.ByID) {
			t.Errorf("%v is read back as %v, %v", read, again, err)
		}
	})
}
