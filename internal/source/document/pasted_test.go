package document

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestFaultsOfPastedTextAreNamed(t *testing.T) {
	for _, test := range []struct {
		text, cause string
		line        int
	}{
		{"```yaml\na: 1\n```\n", "code fence", 1},
		{"```json\n{\"a\": 1}\n```\n", "code fence", 1},
		{"a:\u00a01\nb: 2\n", "no-break space", 1},
		{"a: 1\nb:\n\u00a0\u00a0c: 2\n", "no-break space", 3},
		{"a:\n  b:\u00a0c\n", "no-break space", 2},
		{"// A note.\n{\"a\": 1}\n", "no comments", 1},
		{"{\n  /* A note. */\n  \"a\": 1\n}\n", "no comments", 2},
		{"{\n  \"é\": 1 // A note.\n}\n", "no comments", 2},
		{"{\"a\": [\n  // A note.\n  \"b\"\n]}\n", "no comments", 2},
	} {
		_, problems := Read([]byte(test.text), diag.Place{File: "pasted"})
		if len(problems) != 1 || !strings.Contains(problems[0].Message, test.cause) || problems[0].Place.Line != test.line {
			t.Errorf("%q: want %q at line %d, got %v", test.text, test.cause, test.line, problems)
		}
	}
}

func TestWhatLooksPastedIsKeptInAValue(t *testing.T) {
	for text, want := range map[string]string{
		"a: |\n  ```\n  \u00a0b:\u00a0c\n": "```\n\u00a0b:\u00a0c\n",
		"a: 1\u00a0kg\n":                   "1\u00a0kg",
		`{"a": "https://example.com/*"}`:   "https://example.com/*",
	} {
		documents, problems := Read([]byte(text), diag.Place{})
		if len(problems) > 0 {
			t.Fatalf("%q: %v", text, problems)
		}
		if got, _ := documents[0].Get("a").Text(); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
