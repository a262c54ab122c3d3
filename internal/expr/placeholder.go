package expr

// placeholder stands in a JSON tree for a value that is not available. Anything computed from a placeholder is a
// placeholder too. This is how the preview can use the same evaluator as the apply.
type placeholder interface{ rank() int }

// Unknown stands for a value that the host will only learn at apply.
type Unknown struct{}

// Masked stands for a secret.
type Masked struct{}

// Symbolic stands for a value that only the cluster can give. Text is the
// ${...} that will compute it.
type Symbolic struct{ Text string }

func (Symbolic) rank() int { return 1 }
func (Masked) rank() int   { return 2 }
func (Unknown) rank() int  { return 3 }

// MaskText is what a secret is shown as.
const MaskText = "<sensitive>"

// MarshalText shows the mask.
func (Masked) MarshalText() ([]byte, error) { return []byte(MaskText), nil }

// MarshalText shows the expression.
func (s Symbolic) MarshalText() ([]byte, error) { return []byte(s.Text), nil }

// MarshalText fails with ErrUnknown.
func (Unknown) MarshalText() ([]byte, error) { return nil, ErrUnknown }

// StoredMetadata returns a Symbolic for each field of schema.metadata that an
// instance gets only once it is stored.
func StoredMetadata() map[string]any {
	metadata := map[string]any{}
	for _, field := range []string{
		"uid", "generation", "resourceVersion", "creationTimestamp", "deletionTimestamp", "finalizers", "ownerReferences", "managedFields",
	} {
		metadata[field] = Symbolic{Text: "${" + InstanceRoot + ".metadata." + field + "}"}
	}
	return metadata
}

// dominant returns the placeholder that a value computed from both would be.
func dominant(a, b placeholder) placeholder {
	if a == nil || b != nil && b.rank() > a.rank() {
		return b
	}
	return a
}

func dominantIn(tree any) placeholder {
	var found placeholder
	switch tree := tree.(type) {
	case placeholder:
		return tree
	case map[string]any:
		for _, field := range tree {
			found = dominant(found, dominantIn(field))
		}
	case []any:
		for _, item := range tree {
			found = dominant(found, dominantIn(item))
		}
	}
	return found
}

// IsPlaceholder reports whether tree itself is Unknown, Masked or Symbolic.
func IsPlaceholder(tree any) bool {
	_, ok := tree.(placeholder)
	return ok
}

// IsConcrete reports whether tree is plain JSON, with no placeholder in it.
func IsConcrete(tree any) bool { return dominantIn(tree) == nil }

// HasUnknown reports whether an Unknown stands anywhere in tree.
func HasUnknown(tree any) bool { return dominantIn(tree) == Unknown{} }

// blockingPlaceholder returns the placeholder, if any, that prevents reading a path in tree. If tree is partial, a
// missing field counts as Symbolic, as the live object may have it.
func blockingPlaceholder(tree any, path Path, depth Depth, partial bool) placeholder {
	if p, ok := tree.(placeholder); ok {
		return p
	}
	if len(path) == 0 {
		return blockingAtDepth(tree, depth)
	}
	children := path[0].children(Field{Value: tree})
	if len(children) == 0 && partial && path[0].Kind != EachStep {
		return Symbolic{}
	}
	var found placeholder
	for _, child := range children {
		found = dominant(found, blockingPlaceholder(child.Value, path[1:], depth, partial))
	}
	return found
}

func blockingAtDepth(tree any, depth Depth) placeholder {
	if depth == Whole {
		return dominantIn(tree)
	}
	if depth == Shape {
		for _, child := range (Step{Kind: EachStep}).children(Field{Value: tree}) {
			if child.Value == (Unknown{}) {
				return Unknown{}
			}
		}
	}
	return nil
}
