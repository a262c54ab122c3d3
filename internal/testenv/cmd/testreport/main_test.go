package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const registry = `
version: 1
fixtures:
  - id: greeting
    claim: It greets.
    proven:
      - {forms: [live], tests: ["app.TestGreeting/{target}"]}
    omitted:
      - {forms: [yaml, json], reason: Only a cluster greets.}
`

const tests = `package app

import "testing"

func TestOther(t *testing.T) { t.Log("chatter") }

func TestGreeting(t *testing.T) {
	for _, target := range []string{"direct", "kro"} {
		t.Run(target, func(t *testing.T) { /* body */ })
	}
}
`

func TestVerdictOfARealRun(t *testing.T) {
	for name, c := range map[string]struct {
		old, edit string
		args      []string
		says      []string
		last      string
	}{
		"all is proven": {says: []string{"ok    app (4 passed", "ok    conformance (1 fixtures, 4 cells)"}, last: "4 passed, 0 failed"},
		"a named test is removed": {
			old: "func TestGreeting", edit: "func greeting",
			says: []string{"greeting is not proven: app.TestGreeting/direct did not run and pass"}, last: "1 passed, 2 failed",
		},
		"a named subtest is filtered out": {
			args: []string{"-skip=TestGreeting/kro"},
			says: []string{"app.TestGreeting/kro did not run and pass"}, last: "3 passed, 1 failed",
		},
		"a test that no cell names is skipped": {
			old: "t.Log", edit: "t.Skip", says: []string{"app.TestOther was skipped"}, last: "3 passed, 1 failed",
		},
		"a test fails": {
			old: `t.Log("chatter")`, edit: `t.Error("the reason")`, says: []string{"the reason", "app.TestOther failed"}, last: "3 passed, 1 failed",
		},
		"a test ends the process": {
			old: "/* body */", edit: `go panic("the reason"); select {}`,
			says: []string{"panic: the reason", "app.TestGreeting/direct did not end"}, last: "1 passed, 4 failed",
		},
		"the package does not compile": {
			old: "/* body */", edit: "misspelt()", says: []string{"undefined: misspelt", "app failed outside its tests"}, last: "0 passed, 3 failed",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for path, text := range map[string]string{
				"go.mod": "module example.com/m\n\ngo 1.22\n", "registry.yaml": registry, "app/app_test.go": strings.Replace(tests, c.old, c.edit, 1),
			} {
				if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
					t.Fatal(err)
				}
				if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
					t.Fatal(err)
				}
			}
			var out strings.Builder
			passed, err := run(&out, "registry.yaml", append(c.args, "-vet=off", "./..."))
			if err != nil || passed != strings.HasSuffix(c.last, " 0 failed") || !strings.HasSuffix(out.String(), "\n"+c.last+"\n") {
				t.Errorf("passed is %t and the error %v; want the last line %q in:\n%s", passed, err, c.last, &out)
			}
			for _, phrase := range c.says {
				if !strings.Contains(out.String(), phrase) {
					t.Errorf("want %q in:\n%s", phrase, &out)
				}
			}
			if passed && strings.Contains(out.String(), "chatter") {
				t.Errorf("want no output of a passing test in:\n%s", &out)
			}
		})
	}
}
