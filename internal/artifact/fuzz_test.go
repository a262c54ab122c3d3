package artifact

import (
	"maps"
	"testing"
)

func FuzzParseOwner(f *testing.F) {
	for _, id := range []string{"web", "kro.run/Web/shop", "kro.run/Web/prod/shop", "a//b", "/", "a/b", "a/b/../c"} {
		f.Add(id)
	}
	f.Fuzz(func(t *testing.T, id string) {
		if owner, err := ParseOwner(id); err == nil && owner.ID() != id {
			t.Errorf("%q is read as %q, which is another owner", id, owner.ID())
		}
	})
}

func FuzzParseConsumers(f *testing.F) {
	for _, text := range []string{`{"kro.run/Web/prod/shop": "token"}`, `{}`, `null`, `{"a": null}`, `{"a": 1}`, `[]`} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		consumers, err := ParseConsumers(text)
		if err != nil {
			return
		}
		if again, err := ParseConsumers(consumers.String()); err != nil || !maps.Equal(consumers, again) {
			t.Errorf("%v is read back as %v, %v", consumers, again, err)
		}
	})
}
