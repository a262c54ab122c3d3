package lifecycle

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func FuzzDecodePrivate(f *testing.F) {
	for _, text := range []string{
		`{"version": 1, "digest": "d", "imported": true, "successor": {"kind": "Web", "scope": "Namespaced", "target": "kro", "id": "a/b/c"}}`,
		`{"version": 2}`, `{"version": 1, "other": 1}`, `{"version": 1, "successor": {"target": "other"}}`, `null`,
	} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		private, problems := DecodePrivate(data)
		if problems.HasErrors() || len(data) == 0 {
			return
		}
		encoded, err := private.Encode()
		if again, problems := DecodePrivate(encoded); err != nil || problems.HasErrors() || !cmp.Equal(private, again) {
			t.Errorf("%+v is read back as %+v: %v, %v", private, again, err, problems)
		}
	})
}

func FuzzRecord(f *testing.F) {
	f.Add("kro.run/Web/prod/shop", RecordVersion)
	f.Add("web", RecordVersion+1)
	f.Add("a/b", RecordVersion)
	f.Add("", 0)
	f.Fuzz(func(t *testing.T, id string, version int) {
		state := State{ID: id, Record: Record{Version: version}}
		if !state.Check().HasErrors() && (version != RecordVersion || state.Owner().ID() != id) {
			t.Errorf("version %d of the record of %q is taken for that of %q", version, id, state.Owner().ID())
		}
	})
}
