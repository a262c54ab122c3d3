package expr

// A placeholder stands in a JSON tree for a value that is not at hand. What is
// computed from a placeholder is one too, which is how a plan is previewed
// with the evaluator that later applies it.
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

// stronger returns the placeholder that a value computed from both would be.
func stronger(a, b placeholder) placeholder {
	if a == nil || b != nil && b.rank() > a.rank() {
		return b
	}
	return a
}

func strongestIn(tree any) placeholder {
	var strongest placeholder
	switch tree := tree.(type) {
	case placeholder:
		return tree
	case map[string]any:
		for _, field := range tree {
			strongest = stronger(strongest, strongestIn(field))
		}
	case []any:
		for _, item := range tree {
			strongest = stronger(strongest, strongestIn(item))
		}
	}
	return strongest
}

// IsPlaceholder reports whether tree itself is Unknown, Masked or Symbolic.
func IsPlaceholder(tree any) bool {
	_, ok := tree.(placeholder)
	return ok
}

// IsConcrete reports whether tree is plain JSON, with no placeholder in it.
func IsConcrete(tree any) bool { return strongestIn(tree) == nil }

// HasUnknown reports whether an Unknown stands anywhere in tree.
func HasUnknown(tree any) bool { return strongestIn(tree) == Unknown{} }

// obstacle returns the placeholder, if any, that keeps a reference into tree
// from being read. In a partial tree, a field that is not there may yet be.
func obstacle(tree any, path Path, depth Depth, partial bool) placeholder {
	if p, ok := tree.(placeholder); ok {
		return p
	}
	if len(path) == 0 {
		return obstacleAt(tree, depth)
	}
	children := path[0].children(Field{Value: tree})
	if len(children) == 0 && partial && path[0].Kind != EachStep {
		return Symbolic{}
	}
	var strongest placeholder
	for _, child := range children {
		strongest = stronger(strongest, obstacle(child.Value, path[1:], depth, partial))
	}
	return strongest
}

func obstacleAt(tree any, depth Depth) placeholder {
	if depth == Whole {
		return strongestIn(tree)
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
