package render

import (
	"bytes"
	"cmp"
	"encoding"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	// plainText reads as the same string in YAML 1.1 and 1.2, unless it is one of the words.
	plainText = regexp.MustCompile(`^[A-Za-z_/$]([A-Za-z0-9_./=@${}()+-]|[: ][A-Za-z0-9_./$-])*$`)
	yamlWords = []string{"y", "n", "yes", "no", "on", "off", "true", "false", "null"}
	// blockText is several printable lines that a literal block keeps exactly.
	blockText = regexp.MustCompile(`^[!-~]([ -~]*[!-~])?(\n+[ -~]*[!-~])*\n?$`)
	// leadingKeys come first, as people expect them.
	leadingKeys = []string{"apiVersion", "kind", "metadata", "id", "name"}
)

// Document writes a JSON tree as YAML that every parser reads back unchanged.
// A placeholder is written as its text.
func Document(tree any) (string, error) {
	root, err := nodeOf(tree)
	if err != nil {
		return "", err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(root); err != nil {
		return "", err
	}
	err = encoder.Close()
	return out.String(), err
}

func nodeOf(tree any) (*yaml.Node, error) {
	switch tree := tree.(type) {
	case string:
		return textNode(tree), nil
	case encoding.TextMarshaler:
		text, err := tree.MarshalText()
		return textNode(string(text)), err
	case float64:
		// YAML 1.1 takes an exponent for a number only if there is a dot before it.
		text := strconv.FormatFloat(tree, 'f', -1, 64)
		if !strings.Contains(text, ".") {
			text += ".0"
		}
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text}, nil
	case []any:
		return containerNode(yaml.SequenceNode, tree)
	case map[string]any:
		var keysAndValues []any
		for _, key := range slices.SortedFunc(maps.Keys(tree), compareKeys) {
			keysAndValues = append(keysAndValues, key, tree[key])
		}
		return containerNode(yaml.MappingNode, keysAndValues)
	default:
		node := &yaml.Node{}
		return node, node.Encode(tree)
	}
}

func containerNode(kind yaml.Kind, content []any) (*yaml.Node, error) {
	node := &yaml.Node{Kind: kind, Content: make([]*yaml.Node, len(content))}
	for i, item := range content {
		child, err := nodeOf(item)
		if err != nil {
			return nil, err
		}
		node.Content[i] = child
	}
	return node, nil
}

func compareKeys(a, b string) int {
	rank := func(key string) int {
		if i := slices.Index(leadingKeys, key); i >= 0 {
			return i
		}
		return len(leadingKeys)
	}
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	switch {
	case plainText.MatchString(text) && !slices.Contains(yamlWords, strings.ToLower(text)):
	case strings.Contains(text, "\n") && blockText.MatchString(text):
		node.Style = yaml.LiteralStyle
	default:
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}
