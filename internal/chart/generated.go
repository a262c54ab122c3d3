package chart

import (
	"encoding/base64"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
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

func (c call) argumentsDigest() string { return shortDigest(fmt.Sprintf("%#v", c.Args)) }

// followsArguments reports whether other arguments call for a new value.
func (c call) followsArguments() bool { return !slices.Contains(randomFunctions, c.Function) }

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
	functions := template.FuncMap{enterFunction: c.enter, leaveFunction: c.leave, "buildCustomCert": buildCustomCert}
	for _, name := range generatingFunctions {
		functions[name] = func(args ...any) (any, error) { return c.call(name, args) }
	}
	return functions
}

// enter starts a file. A text of tpl has no name, and counts as a part of the file that renders it.
func (c *calls) enter(name string) (string, error) {
	if len(c.files) == maxNesting {
		return "", c.limiter.exceed("it nests files and calls of tpl more than %d deep", maxNesting)
	}
	file := openFile{name, map[string]int{}}
	if name == "" {
		file = c.files[len(c.files)-1]
	}
	c.files = append(c.files, file)
	return c.limiter.step(0)
}

func (c *calls) leave() string {
	c.files = c.files[:len(c.files)-1]
	return ""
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
