package testreport

import (
	"strings"
	"testing"
)

func TestStreamsThatGoTestRarelyGives(t *testing.T) {
	for name, c := range map[string]struct{ events, want string }{
		"no event": {"", "\nFAIL  no test ran\n0 passed, 1 failed\n"},
		"a package with no tests, and a line that is no event": {
			"go: downloading\n" + `{"Action":"skip","Package":"m/a"}`,
			"go: downloading\n\nFAIL  no test ran\n0 passed, 1 failed\n",
		},
		"the stream ends before its package": {
			`{"Action":"pass","Package":"m/a","Test":"TestSlow","Elapsed":7}`,
			"  ok  a.TestSlow (7s)\nFAIL  a (1 passed, 0 failed)\n\nFAIL  a failed outside its tests\n1 passed, 1 failed\n",
		},
		"a line of a megabyte": {
			`{"Action":"output","Package":"m/a","Test":"TestLoud","Output":"` + strings.Repeat("x", 1<<20) + `"}` + "\n" +
				`{"Action":"pass","Package":"m/a","Test":"TestLoud"}` + "\n" + `{"Action":"pass","Package":"m/a","Elapsed":0.5}`,
			"ok    a (1 passed, 0.5s)\n\n1 passed, 0 failed\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			report := New(&out, "m")
			if err := report.Read(strings.NewReader(c.events)); err != nil {
				t.Fatal(err)
			}
			report.Summarize()
			if out.String() != c.want {
				t.Errorf("got %q, want %q", &out, c.want)
			}
		})
	}
}
