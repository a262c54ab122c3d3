package singleton

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Spec says what a singleton is to be, without quoting any of it.
type Spec struct {
	Target policy.Target `json:"target"`
	// Digest alone decides whether two specs are equal.
	Digest string `json:"digest"`
	// Fields and Resources have a short digest for each field and id, to say where two specs differ.
	Fields    map[string]string `json:"spec,omitempty"`
	Resources map[string]string `json:"resources,omitempty"`
}

const (
	// maxParts keeps a record well within what annotations may hold.
	maxParts = 500
	// secretRounds makes it costly to guess an inline secret from the digest that covers it.
	secretRounds = 100_000
)

// SpecOf gives the spec of a singleton's plan. One with an inline secret has no digests of its parts.
func SpecOf(plan *artifact.Plan, inlineSecret bool) (Spec, error) {
	spec, rounds := Spec{Target: plan.Compiler.Target}, secretRounds
	if !inlineSecret {
		spec.Fields, spec.Resources, rounds = map[string]string{}, map[string]string{}, 1
		for path, leaf := range plan.Bindings.Instance.Get("spec").Leaves() {
			note(spec.Fields, expr.Keys("spec").Join(path...).String(), leaf)
		}
		for _, resource := range plan.Resources {
			if resource.ID != artifact.GraphID { // it differs whenever a node does
				note(spec.Resources, "resources."+resource.ID, resource.Intent)
			}
		}
	}
	key, err := pbkdf2.Key(sha256.New, string(spec.Target)+" "+plan.SemanticContent, []byte(Annotation+" "+plan.Owner.ID()), rounds, 16)
	spec.Digest = hex.EncodeToString(key)
	return spec, err
}

func note(parts map[string]string, path string, content any) {
	if digest, err := canon.Digest("singleton-part", content); err == nil && len(parts) < maxParts {
		parts[path] = digest[len(digest)-8:]
	}
}

// Differences names the first causes for which two unequal specs differ. It is never empty.
func (t Spec) Differences(other Spec) []string {
	if t.Target != other.Target {
		return []string{"target"}
	}
	for _, pair := range [][2]map[string]string{{t.Fields, other.Fields}, {t.Resources, other.Resources}} {
		paths := sets.List(sets.KeySet(pair[0]).Union(sets.KeySet(pair[1])))
		if paths = slices.DeleteFunc(paths, func(path string) bool { return pair[0][path] == pair[1][path] }); len(paths) > 0 {
			return paths
		}
	}
	return []string{"its definition or spec"}
}
