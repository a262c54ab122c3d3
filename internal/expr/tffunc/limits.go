package tffunc

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"
	"go.yaml.in/yaml/v3"
)

// The limits on the results of the functions that can multiply the size of their arguments.
const (
	maxText  = 64 << 20
	maxItems = 100_000
)

var (
	errTooLong = fmt.Errorf("the result may be longer than the limit of %d MiB", maxText>>20)
	errTooMany = fmt.Errorf("the result has more items than the limit of %d", maxItems)
	hugeWidth  = regexp.MustCompile(`%[-+# .\d]*\d{5}`)
	width      = regexp.MustCompile(`%[-+# .\d]*\d`)
)

const maxWidth = 9999

func checkWidths(args []cty.Value) error {
	if hugeWidth.MatchString(strings.ReplaceAll(args[0].AsString(), "%%", "")) {
		return fmt.Errorf("a width or precision is past the limit of %d", maxWidth)
	}
	return nil
}

// checkFormatList bounds the text that is repeated for each item: the format, its padding, and the arguments that are no lists.
func checkFormatList(args []cty.Value) error {
	layout := args[0].AsString()
	items, repeated := 1, len(layout)+maxWidth*len(width.FindAllString(layout, -1))
	for _, arg := range args[1:] {
		switch {
		case arg.IsNull():
		case arg.Type() == cty.String:
			repeated += len(arg.AsString()) * strings.Count(layout, "%")
		case arg.CanIterateElements():
			items = max(items, arg.LengthInt())
		}
	}
	if repeated > maxText/items {
		return errTooLong
	}
	return checkWidths(args)
}

func checkIndent(args []cty.Value) error {
	spaces, _ := args[0].AsBigFloat().Int64()
	switch {
	case spaces < 0:
		return errors.New("the number of spaces is negative")
	case spaces > maxText/int64(1+strings.Count(args[1].AsString(), "\n")):
		return errTooLong
	default:
		return nil
	}
}

func checkMatches(args []cty.Value) error {
	pattern, err := regexp.Compile(args[0].AsString())
	if err != nil {
		return err
	}
	if most := maxItems / (1 + pattern.NumSubexp()); len(pattern.FindAllStringIndex(args[1].AsString(), most+1)) > most {
		return errTooMany
	}
	return nil
}

func checkProduct(args []cty.Value) error {
	count := 1
	for _, arg := range args {
		if arg.CanIterateElements() {
			count = min(count*arg.LengthInt(), maxItems+1)
		}
	}
	if count > maxItems {
		return errTooMany
	}
	return nil
}

// checkAliases refuses a short YAML text whose aliases stand for a huge value.
func checkAliases(args []cty.Value) error {
	text := args[0].AsString()
	if !strings.Contains(text, "*") {
		return nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(text), &root); err != nil {
		return err
	}
	limit := maxItems + len(text)
	if countNodes(&root, limit, map[*yaml.Node]int{}) > limit {
		return errTooMany
	}
	return nil
}

// countNodes counts a node and all that is in it, up to just past limit.
func countNodes(node *yaml.Node, limit int, counted map[*yaml.Node]int) int {
	if node.Alias != nil {
		return counted[node.Alias]
	}
	count := 1
	for _, child := range node.Content {
		count = min(count+countNodes(child, limit, counted), limit+1)
	}
	if node.Anchor != "" {
		counted[node] = count
	}
	return count
}
