package terminal

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func printed(colour bool, lines ...Line) string {
	var out strings.Builder
	(&Writer{Out: &out, Colour: colour}).Print(lines...)
	return out.String()
}

func TestSafe(t *testing.T) {
	for text, want := range map[string]string{
		"naïve 日本語 \\n \"x\"": "naïve 日本語 \\n \"x\"",
		"\x1b[2J":             `\x1b[2J`,
		"a\rb\nc\td\a\x7f":    `a\rb\nc d\a\x7f`,
		"\u009b1m":            `\u009b1m`,
		"\x9b1m":              `\x9b1m`,
		"a\u202eb\u2028":      `a\u202eb\u2028`,
	} {
		if got := Safe(text); got != want {
			t.Errorf("Safe(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoTextComesOutUnsafeAndJSONKeepsItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		raw := string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))
		if got := Safe(raw); !utf8.ValidString(got) || strings.ContainsFunc(got, isUnsafe) {
			t.Fatalf("Safe gave %q", got)
		}
		text := rapid.String().Draw(t, "text")
		document, _ := json.Marshal(text)
		safe := SafeJSON(string(document))
		var back string
		if err := json.Unmarshal([]byte(safe), &back); err != nil || back != text || strings.ContainsFunc(safe, isUnsafe) {
			t.Fatalf("SafeJSON gave %q: %v", safe, err)
		}
	})
}

func TestColourIsOnlyForATerminal(t *testing.T) {
	line := Line{Red.Of("a\x1b[0m"), Plain.Of(" b")}
	if got, want := printed(true, line), "\x1b[31ma\\x1b[0m\x1b[0m b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	var out strings.Builder
	NewWriter(&out, func(string) string { return "" }).Print(line)
	if got, want := out.String(), "a\\x1b[0m b\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTableAlignsByColumnsAndEndsNoLineInSpace(t *testing.T) {
	got := printed(false, Table("  ", []Line{Row(Plain, "日本", "", "x"), Row(Plain, "a", "", "y"), Row(Plain, "\x1b", "", "")})...)
	if diff := cmp.Diff("  日本   x\n  a      y\n  \\x1b\n", got); diff != "" {
		t.Error(diff)
	}
}

func TestDiff(t *testing.T) {
	for _, test := range []struct{ before, after, want string }{
		{"a\n", "a\n", ""},
		{"", "a\nb\n", "@@ -0,0 +1,2 @@\n+a\n+b\n"},
		{"a\n", "", "@@ -1,1 +0,0 @@\n-a\n"},
		{"1\n2\n3\n4\n5\n6\n", "1\n2\n3\n4\nfive\n6\n", "@@ -2,5 +2,5 @@\n 2\n 3\n 4\n-5\n+five\n 6\n"},
	} {
		if diff := cmp.Diff(test.want, printed(false, Diff(test.before, test.after)...)); diff != "" {
			t.Errorf("%q to %q:\n%s", test.before, test.after, diff)
		}
	}
}
