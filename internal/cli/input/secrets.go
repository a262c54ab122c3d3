package input

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// maxSecret is the most that a Secret holds.
const maxSecret = 1 << 20

// Secrets is the flags that say where the sensitive inputs are. No flag holds a
// value. As one may be put there by mistake, no diagnostic quotes a flag's text.
type Secrets struct {
	// Files holds NAME=PATH, and Variables NAME=VARIABLE.
	Files, Variables []string
}

// Given reports whether any secret is given.
func (s Secrets) Given() bool { return len(s.Files)+len(s.Variables) > 0 }

// VariableNames lists the environment variables that hold secrets.
func (s Secrets) VariableNames() []string {
	var names []string
	for _, pair := range s.Variables {
		_, name, _ := strings.Cut(pair, "=")
		names = append(names, name)
	}
	return names
}

// Values reads the secrets, byte for byte. Declared names the sensitive inputs.
func (s Secrets) Values(files *Files, getenv func(string) string, declared []string) (map[string]string, diag.List) {
	r := secretReader{declared: declared, values: map[string]string{}}
	for _, pair := range s.Files {
		r.read("--secret-file", "FILE", pair, func(path string) (string, error) {
			data, err := files.read("--secret-file", path, maxSecret)
			return string(data), err
		})
	}
	for _, pair := range s.Variables {
		r.read("--secret-env", "VARIABLE", pair, func(name string) (string, error) { return getenv(name), nil })
	}
	return r.values, r.problems
}

type secretReader struct {
	declared []string
	values   map[string]string
	problems diag.List
}

func (r *secretReader) read(flag, placeholder, pair string, fetch func(string) (string, error)) {
	name, where, _ := strings.Cut(pair, "=")
	if where == "" || !slices.Contains(r.declared, name) {
		problem := badFlag(flag, "this must be NAME=%s, with the name of a sensitive input", placeholder).Fix("The composition has none.")
		if len(r.declared) > 0 {
			problem = problem.Fix("The sensitive inputs are %s.", diag.Quoted(r.declared))
		}
		r.problems.Add(problem)
		return
	}
	if _, twice := r.values[name]; twice {
		r.problems.Add(badFlag(flag, "the sensitive input %q is given twice", name).Fix("Keep one."))
		return
	}
	value, err := fetch(where)
	if err == nil {
		err = checkSecret(value)
	}
	if err != nil {
		r.problems.Add(badFlag(flag, "cannot read the %s of %q: %s", strings.ToLower(placeholder), name, err).
			Fix("After the equals sign comes the %s that holds the secret, and never the secret itself.", strings.ToLower(placeholder)))
		return
	}
	if strings.IndexByte(value, '\n') == len(value)-1 {
		r.problems.Add(diag.Warningf(diag.Usage, "the value of %q is one line, and its line break is part of the secret", name).
			At(flagPlace(flag)).Fix("If that is not meant, write it with printf %%s, and not with echo."))
	}
	r.values[name] = value
}

func checkSecret(value string) error {
	switch {
	case value == "":
		// A CI pipeline that lacks a secret passes an empty string, which would then stay pinned.
		return errors.New("it is empty or not set")
	case len(value) > maxSecret:
		return errors.New("it is over the 1 MiB that a Secret holds")
	case !utf8.ValidString(value):
		return errors.New("it is not UTF-8 text, so it has to be encoded, as with base64")
	default:
		return nil
	}
}
