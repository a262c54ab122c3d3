package chart

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// standIns is one of two sets of harmless values, which a plan renders in the place of
// secret ones. The sets differ throughout, so what differs between their renders is secret.
type standIns int

const (
	firstSet standIns = iota
	secondSet
)

// text gives pseudo-random letters, from alphabets in which no keyword of YAML can be written.
func (s standIns) text(seed string, length int) string {
	return pseudoRandom(seed, length, [...]string{"abcdefghijklm", "opqrstuvwxz"}[s])
}

func pseudoRandom(seed string, length int, alphabet string) string {
	text, block := make([]byte, length), sha256.Sum256([]byte(seed))
	for i := range text {
		if i > 0 && i%len(block) == 0 {
			block = sha256.Sum256(block[:])
		}
		text[i] = alphabet[int(block[i%len(block)])%len(alphabet)]
	}
	return string(text)
}

// input gives the text that stands for an input. A string is base64, in case the chart decodes it.
func (s standIns) input(input *expr.Value) string {
	switch typeOfInput(input) {
	case intScalar:
		return [...]string{"30211", "31422"}[s]
	case boolScalar:
		return strconv.FormatBool(s == firstSet)
	default:
		return encode(s.text(inputKey(input), 24))
	}
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func (s standIns) pem(label, seed string) string {
	return "-----BEGIN " + label + "-----\n" + s.text(label+seed, 64) + "\n-----END " + label + "-----\n"
}

func (s standIns) generate(c call) ([]string, error) {
	if slices.Contains(certificateFunctions, c.Function) {
		return []string{s.pem("CERTIFICATE", c.Site), s.pem("RSA PRIVATE KEY", c.Site)}, nil
	}
	return []string{s.single(c)}, nil
}

func (s standIns) single(c call) string {
	number := func(i int) int {
		n, _ := c.Args[i].(int)
		return n
	}
	switch c.Function {
	case "randNumeric":
		return pseudoRandom(c.Site, number(0), [...]string{"1234", "5678"}[s])
	case "randBytes":
		return encode(s.text(c.Site, number(0)))
	case "randInt":
		return strconv.Itoa([...]int{number(0), number(1) - 1}[s])
	case "uuidv4":
		digits := pseudoRandom(c.Site, 32, [...]string{"abc", "def"}[s])
		return strings.Join([]string{digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
	case "now":
		return [...]string{"2001-02-03T04:05:06.111111111Z", "2112-11-25T17:38:49.222222222Z"}[s]
	case "genPrivateKey":
		return s.pem("PRIVATE KEY", c.Site)
	case "shuffle":
		return s.text(c.Site, len(fmt.Sprint(c.Args[0])))
	case "bcrypt":
		return "$2a$10$" + s.text(c.Site, 53)
	case "htpasswd":
		return fmt.Sprint(c.Args[0]) + ":$2a$10$" + s.text(c.Site, 53)
	case "encryptAES":
		return encode(s.text(c.Site, 48))
	default:
		return s.text(c.Site, number(0))
	}
}
