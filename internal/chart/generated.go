package chart

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"time"
)

// call is one call of a function whose result differs from one render to the next.
type call struct {
	// Site is the template's file, the function, and which of its calls in that file this is.
	Site     string
	Function string
	Args     []any
}

// generator gives the result of a call as texts: one, or a certificate and its key.
type generator func(call) ([]string, error)

// Certificate has the fields of Sprig's own type, which is not exported.
type Certificate struct{ Cert, Key string }

var (
	// randomFunctions give a value that means nothing, so a pinned one serves whatever the arguments are now.
	randomFunctions = []string{"randAlphaNum", "randAlpha", "randAscii", "randNumeric", "randBytes", "randInt", "uuidv4", "now"}
	// saltedFunctions give another result each time, and any of them will do.
	saltedFunctions      = []string{"bcrypt", "htpasswd", "encryptAES"}
	certificateFunctions = []string{"genCA", "genCAWithKey", "genSelfSignedCert", "genSelfSignedCertWithKey", "genSignedCert", "genSignedCertWithKey"}
	generatingFunctions  = slices.Concat(randomFunctions, saltedFunctions, certificateFunctions, []string{"genPrivateKey", "shuffle"})
)

// maxRandom bounds the length of a random text, and maxCalls the generated values of a chart.
const (
	maxRandom = 1 << 16
	maxCalls  = 1000
)

// calls passes each call of one render to a generator.
type calls struct {
	generate generator
	limiter  *limiter
	// files is the stack of the files being rendered.
	files []openFile
	// results is by site. A file that is included again, as for a checksum, gets the same values.
	results map[string][]string
	made    []call
}

type openFile struct {
	name   string
	counts map[string]int
}

func (c *calls) functions() template.FuncMap {
	functions := template.FuncMap{
		enterFunction: func(name string) (string, error) {
			c.files = append(c.files, openFile{name, map[string]int{}})
			return c.limiter.step()
		},
		leaveFunction: func() string {
			c.files = c.files[:len(c.files)-1]
			return ""
		},
		"buildCustomCert": buildCustomCert,
		"keys":            sortedKeys,
		"values":          sortedValues,
		"ago":             func(any) (string, error) { return "", errors.New("its result would differ in every plan") },
	}
	for _, name := range generatingFunctions {
		functions[name] = func(args ...any) (any, error) { return c.call(name, args) }
	}
	return functions
}

func (c *calls) call(function string, args []any) (any, error) {
	err := checkArguments(function, args)
	if err != nil {
		return nil, err
	}
	file := c.files[len(c.files)-1]
	file.counts[function]++
	made := call{fmt.Sprintf("%s %s %d", file.name, function, file.counts[function]), function, args}
	parts, known := c.results[made.Site]
	if !known && len(c.made) == maxCalls {
		return nil, c.limiter.exceed("it generates more than %d values", maxCalls)
	}
	if !known {
		parts, err = c.generate(made)
		if err != nil {
			return nil, err
		}
		c.results[made.Site], c.made = parts, append(c.made, made)
	}
	switch {
	case slices.Contains(certificateFunctions, function):
		return Certificate{parts[0], parts[1]}, nil
	case function == "now":
		return time.Parse(time.RFC3339Nano, parts[0])
	case function == "randInt":
		return strconv.Atoi(parts[0])
	default:
		return parts[0], nil
	}
}

// checkArguments refuses what the real function would.
func checkArguments(function string, args []any) error {
	signature := reflect.TypeOf(sprigFunctions()[function])
	if len(args) != signature.NumIn() {
		return fmt.Errorf("want %d arguments, got %d", signature.NumIn(), len(args))
	}
	for i, arg := range args {
		want := signature.In(i)
		_, isCertificate := arg.(Certificate)
		length, isInt := arg.(int)
		switch {
		case isInt && len(args) == 1 && (length < 0 || length > maxRandom):
			return fmt.Errorf("the length must be from 0 to %d", maxRandom)
		case arg == nil && want.Kind() == reflect.Slice, isCertificate && want.Kind() == reflect.Struct:
		case arg == nil || !reflect.TypeOf(arg).AssignableTo(want):
			return fmt.Errorf("wrong type for argument %d: expected %s, got %T", i+1, want, arg)
		}
	}
	return nil
}

// generateReal calls Sprig's function.
func generateReal(c call) ([]string, error) {
	function := reflect.ValueOf(sprigFunctions()[c.Function])
	args := make([]reflect.Value, len(c.Args))
	for i, arg := range c.Args {
		switch arg := arg.(type) {
		case nil:
			args[i] = reflect.Zero(function.Type().In(i))
		case Certificate:
			args[i] = reflect.New(function.Type().In(i)).Elem()
			args[i].FieldByName("Cert").SetString(arg.Cert)
			args[i].FieldByName("Key").SetString(arg.Key)
		default:
			args[i] = reflect.ValueOf(arg)
		}
	}
	results := function.Call(args)
	if err, failed := results[len(results)-1].Interface().(error); failed {
		return nil, err
	}
	if moment, isTime := results[0].Interface().(time.Time); isTime {
		return []string{moment.UTC().Format(time.RFC3339Nano)}, nil
	}
	if results[0].Kind() == reflect.Struct {
		return []string{results[0].FieldByName("Cert").String(), results[0].FieldByName("Key").String()}, nil
	}
	return []string{fmt.Sprint(results[0].Interface())}, nil
}

// buildCustomCert does not parse the two, which may be stand-ins. Signing with them does.
func buildCustomCert(certificate, key string) (Certificate, error) {
	decodedCertificate, certificateErr := base64.StdEncoding.DecodeString(certificate)
	decodedKey, keyErr := base64.StdEncoding.DecodeString(key)
	return Certificate{string(decodedCertificate), string(decodedKey)}, errors.Join(certificateErr, keyErr)
}

func sortedKeys(dicts ...map[string]any) []string {
	keys := []string{}
	for _, dict := range dicts {
		keys = append(keys, slices.Sorted(maps.Keys(dict))...)
	}
	return keys
}

func sortedValues(dict map[string]any) []any {
	values := []any{}
	for _, key := range sortedKeys(dict) {
		values = append(values, dict[key])
	}
	return values
}

// standIns is one of two sets of harmless values, which a plan renders in the place of
// secret ones. The sets differ in every character, so what differs between their renders is secret.
type standIns int

const (
	firstSet standIns = iota
	secondSet
)

// text has letters that spell no keyword of YAML.
func (s standIns) text(seed string, length int) string {
	return spell(seed, length, [...]string{"abcdefghijklm", "opqrstuvwxz"}[s])
}

func spell(seed string, length int, alphabet string) string {
	text, block := make([]byte, length), sha256.Sum256([]byte(seed))
	for i := range text {
		if i > 0 && i%len(block) == 0 {
			block = sha256.Sum256(block[:])
		}
		text[i] = alphabet[int(block[i%len(block)])%len(alphabet)]
	}
	return string(text)
}

// input stands for a value that the user gives. It is base64, in case the chart decodes it.
func (s standIns) input(key string) string { return encode(s.text(key, 24)) }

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
		return spell(c.Site, number(0), [...]string{"1234", "5678"}[s])
	case "randBytes":
		return encode(s.text(c.Site, number(0)))
	case "randInt":
		return strconv.Itoa([...]int{number(0), number(1) - 1}[s])
	case "uuidv4":
		digits := spell(c.Site, 32, [...]string{"abc", "def"}[s])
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
