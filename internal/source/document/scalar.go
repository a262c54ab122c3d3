package document

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const (
	nullTag   = "!!null"
	boolTag   = "!!bool"
	intTag    = "!!int"
	floatTag  = "!!float"
	binaryTag = "!!binary"
	mergeTag  = "!!merge"
)

// booleans are those of YAML 1.1, which kubectl reads.
var booleans = map[string]bool{
	"true": true, "True": true, "TRUE": true, "false": false, "False": false, "FALSE": false,
	"yes": true, "Yes": true, "YES": true, "no": false, "No": false, "NO": false,
	"on": true, "On": true, "ON": true, "off": false, "Off": false, "OFF": false,
	"y": true, "Y": true, "n": false, "N": false,
}

// scalar returns what a scalar means. Its errors never quote the scalar.
func scalar(node *yaml.Node) (*expr.Value, error) {
	tag := node.ShortTag()
	if b, ok := booleans[node.Value]; ok && (node.Style == 0 || tag == boolTag) {
		return expr.Bool(b), nil
	}
	switch tag {
	case nullTag:
		return expr.Null(), nil
	case intTag, floatTag:
		return number(node)
	case boolTag, binaryTag:
		var text string
		if tag == boolTag || node.Decode(&text) != nil {
			return nil, fmt.Errorf("the value does not fit its tag %s", tag)
		}
		return expr.String(strings.ToValidUTF8(text, "\ufffd")), nil
	default:
		return expr.String(node.Value), nil
	}
}

var (
	wholeNumber = regexp.MustCompile(`^[-+]?([0-9]+|0[xXoObB][0-9a-fA-F]+)$`)
	errTooLarge = errors.New("the integer does not fit in 64 bits, so Kubernetes would lose some of its digits")
)

func number(node *yaml.Node) (*expr.Value, error) {
	digits := strings.ReplaceAll(node.Value, "_", "")
	f, err := strconv.ParseFloat(digits, 64)
	if wholeNumber.MatchString(digits) {
		// 089 is not octal, and kubectl then reads it as decimal.
		for _, base := range []int{0, 10} {
			if n, err := strconv.ParseInt(digits, base, 64); err == nil {
				return expr.Int(n), nil
			}
		}
		// JSON writes a number such as 1e19 in full, and that loses nothing.
		if strconv.FormatFloat(f, 'f', -1, 64) != digits {
			return nil, errTooLarge
		}
	}
	if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
		return nil, errors.New("the value is not a finite number, so JSON cannot hold it")
	}
	return expr.Float(f), nil
}

// keyText spells a scalar as the key of a JSON object, as kubectl does.
func keyText(key *expr.Value) (string, bool) {
	switch literal := key.Literal.(type) {
	case nil:
		return "", false
	case float64:
		return strconv.FormatFloat(literal, 'g', -1, 32), true
	default:
		return fmt.Sprint(literal), true
	}
}
