package artifact

import "testing"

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
