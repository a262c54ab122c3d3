package source

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
)

// PublishedKeys lists the keys that a composition from a cluster may have. Of the
// starting points only source_yaml is among them, as an RGD can name nothing outside the cluster.
func PublishedKeys() []Key {
	return slices.DeleteFunc(slices.Clone(compositionKeys.Keys), func(key Key) bool {
		return key.Name == "publish" || key.Name != "source_yaml" && slices.Contains(startingPoints, key.Name)
	})
}

// CheckPublished refuses arguments from a cluster that Publish would not have written.
// It must pass before they are read, or handed to anybody who might.
func CheckPublished(arguments *expr.Value) diag.List {
	return checkPublished(arguments, 0)
}

func checkPublished(arguments *expr.Value, nesting int) diag.List {
	refuse := func(what string) diag.List {
		return diag.List{diag.Errorf(diag.PublicationInvalid, "it has %s, which a composition from a cluster may not", what)}
	}
	if nesting > plan.MaxNesting {
		return refuse("compositions nested past the limit")
	}
	accepted := Table{Keys: PublishedKeys()}.Names()
	for _, key := range arguments.Keys() {
		if !slices.Contains(accepted, key) {
			return refuse("the key " + diag.Quoted([]string{key}))
		}
	}
	if arguments.Get("crds").Contains(isPath) {
		return refuse("something other than the text of a manifest in crds")
	}
	for _, id := range arguments.Get("resources").Keys() {
		entry := arguments.Get("resources", id)
		for _, body := range bodyKeys {
			if entry.Get(body) != nil && !slices.Contains(publishedBodies, body) {
				return refuse("an entry with " + body)
			}
		}
		if nested := entry.Get("composition"); nested != nil {
			if problems := checkPublished(nested, nesting+1); problems != nil {
				return problems
			}
		}
	}
	return nil
}
