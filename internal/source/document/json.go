package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// jsonParser gives JSON the form of parsed YAML, so that one converter serves both.
type jsonParser struct {
	decoder *json.Decoder
	lines   lineIndex
	// offset, line and column are those of the latest token.
	offset, line, column int
}

var errTooDeep = errors.New("too deep")

func parseJSON(lines lineIndex, origin diag.Place) ([]*yaml.Node, diag.List) {
	p := jsonParser{decoder: json.NewDecoder(strings.NewReader(lines.text)), lines: lines, line: 1, column: 1}
	p.decoder.UseNumber()
	var nodes []*yaml.Node
	for p.advance(); p.offset < len(lines.text); p.advance() {
		if len(nodes) == MaxSeparators { // top-level values need no separator, so checkValueCount misses them
			return nil, diag.List{tooManyValues(origin)}
		}
		node, err := p.value(0)
		if err != nil {
			return nil, diag.List{jsonError(err, position(origin, p.line, p.column))}
		}
		nodes = append(nodes, node)
	}
	return nodes, nil
}

func jsonError(err error, place diag.Place) diag.Diagnostic {
	if errors.Is(err, errTooDeep) {
		return TooDeep(place)
	}
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return diag.Errorf(diag.InvalidText, "the text is not valid JSON: %s", err).At(place).Fix("Check the commas, quotes and brackets there.")
}

// advance moves the position to the start of the next token.
func (p *jsonParser) advance() {
	text := p.lines.text
	next := len(text) - len(strings.TrimLeft(text[p.decoder.InputOffset():], " \t\r\n,:"))
	if line := p.lines.lineAt(next); line != p.line {
		p.offset, p.line, p.column = p.lines.starts[line-1], line, 1
	}
	p.column += utf8.RuneCountInString(text[p.offset:next])
	p.offset = next
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	p.advance()
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.line, Column: p.column}
	token, err := p.decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		node.Kind = yaml.SequenceNode
		if token == '{' {
			node.Kind = yaml.MappingNode
		}
		err = p.content(node, depth+1)
	case string:
		node.Value, node.Style = token, yaml.DoubleQuotedStyle
	case json.Number:
		node.Value, node.Tag = token.String(), floatTag
	case bool:
		node.Value = fmt.Sprint(token)
	case nil:
		node.Tag = nullTag
	}
	return node, err
}

func (p *jsonParser) content(node *yaml.Node, depth int) error {
	if depth > expr.MaxDepth {
		return errTooDeep
	}
	for p.decoder.More() {
		child, err := p.value(depth)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	p.advance()
	_, err := p.decoder.Token()
	return err
}
