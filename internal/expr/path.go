package expr

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// StepKind is the form of a Step.
type StepKind int

// The forms of step.
const (
	KeyStep   StepKind = iota // .key or ["dotted.key"]
	IndexStep                 // [0]
	EachStep                  // [*]: every item of a list, or value of a map
	MatchStep                 // [name=web]: the items whose Key field is Match
)

// Step is one step of a Path.
type Step struct {
	Kind  StepKind
	Key   string
	Index int
	Match string
}

// Path addresses fields of an object. Its methods never change it.
type Path []Step

// Keys returns the path made of keys alone.
func Keys(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i] = Step{Key: key}
	}
	return path
}

// Join returns p followed by steps.
func (p Path) Join(steps ...Step) Path { return append(slices.Clip(p), steps...) }

// Key returns p followed by a key.
func (p Path) Key(key string) Path { return p.Join(Step{Key: key}) }

// Index returns p followed by an index.
func (p Path) Index(index int) Path { return p.Join(Step{Kind: IndexStep, Index: index}) }

// Each returns p followed by [*].
func (p Path) Each() Path { return p.Join(Step{Kind: EachStep}) }

// HasPrefix reports whether p starts with exactly the steps of prefix.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && slices.Equal(p[:len(prefix)], prefix)
}

// Overlaps reports whether the two paths may address the same field, or one a
// field inside the other.
func (p Path) Overlaps(other Path) bool {
	for i := range min(len(p), len(other)) {
		a, b := p[i], other[i]
		if a.Kind == b.Kind && a != b {
			return false
		}
	}
	return true
}

const plainKey = `[A-Za-z_$][A-Za-z0-9_$-]*`

var (
	plainKeyPattern = regexp.MustCompile(`^` + plainKey + `$`)
	quotedText      = `"(?:[^"\\]|\\.)*"`
	stepPattern     = regexp.MustCompile(`^(?:\.([^.\[\]"\s*]+)|\[(` + quotedText + `)\]|\[(\d{1,9})\]|\[(\*)\]|\[(` + plainKey + `)=(` + quotedText + `|[^\]"]+)\])`)
)

// String writes the path as ParsePath reads it.
func (p Path) String() string {
	var out strings.Builder
	for _, step := range p {
		switch {
		case step.Kind == IndexStep:
			fmt.Fprintf(&out, "[%d]", step.Index)
		case step.Kind == EachStep:
			out.WriteString("[*]")
		case step.Kind == MatchStep && plainKeyPattern.MatchString(step.Match):
			fmt.Fprintf(&out, "[%s=%s]", step.Key, step.Match)
		case step.Kind == MatchStep:
			fmt.Fprintf(&out, "[%s=%q]", step.Key, step.Match)
		case plainKeyPattern.MatchString(step.Key):
			out.WriteString("." + step.Key)
		default:
			fmt.Fprintf(&out, "[%q]", step.Key)
		}
	}
	return strings.TrimPrefix(out.String(), ".")
}

// ParsePath reads a path made of .key, ["dotted.key"], [0], [*] and [name=web].
// The first key needs no dot, and the empty text is the empty path.
func ParsePath(text string) (Path, error) {
	rest := text
	if rest != "" && rest[0] != '[' && rest[0] != '.' {
		rest = "." + rest
	}
	var path Path
	for rest != "" {
		match := stepPattern.FindStringSubmatch(rest)
		step, ok := parseStep(match)
		if !ok {
			return nil, fmt.Errorf(`the path %q is malformed at %q: a step is .key, ["dotted.key"], [0], [*] or [name=web]`, text, rest)
		}
		path, rest = append(path, step), rest[len(match[0]):]
	}
	return path, nil
}

func parseStep(match []string) (Step, bool) {
	if match == nil {
		return Step{}, false
	}
	key, quotedKey, index, each, matchKey, matchValue := match[1], match[2], match[3], match[4], match[5], match[6]
	var err error
	step := Step{Key: key}
	switch {
	case quotedKey != "":
		step.Key, err = strconv.Unquote(quotedKey)
	case index != "":
		step.Kind = IndexStep
		step.Index, err = strconv.Atoi(index)
	case each != "":
		step.Kind = EachStep
	case matchKey != "":
		step = Step{Kind: MatchStep, Key: matchKey, Match: matchValue}
		if strings.HasPrefix(matchValue, `"`) {
			step.Match, err = strconv.Unquote(matchValue)
		}
	}
	return step, err == nil
}

// MarshalText writes the path as String does.
func (p Path) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads the path as ParsePath does.
func (p *Path) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePath(string(text))
	return err
}
