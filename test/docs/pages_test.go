package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// pages returns the pages that are written and not generated, by their paths from the root.
func pages(t *testing.T) map[string]string {
	return pagesAt(t, "*.md", "docs/guides/*.md", "examples/*.md", "examples/*/*/README.md")
}

func pagesAt(t *testing.T, patterns ...string) map[string]string {
	found := map[string]string{}
	for _, pattern := range patterns {
		names, err := filepath.Glob(filepath.Join(root, pattern))
		must(t, err)
		for _, name := range names {
			content, err := os.ReadFile(name)
			must(t, err)
			found[filepath.ToSlash(name[len(root)+1:])] = string(content)
		}
	}
	return found
}

var codeBlock = regexp.MustCompile("(?ms)(?:<!-- from (\\S+) -->\n+)?^```(\\w*)\n(.*?)^```")

// flat makes texts comparable whatever their indentation and alignment.
func flat(text string) string { return strings.Join(strings.Fields(text), " ") }

var onlyMakeCommands = regexp.MustCompile(`^(make .*\n)+$`)

// needsSource reports whether a block must be an excerpt of a file. Commands need not be if they are the project's
// make targets, or if an acceptance test runs them from the tutorial or from a module's README.
func needsSource(name, language, code, tutorial string) bool {
	switch language {
	case "", "text", "diff":
		return false
	case "sh", "shell":
		return !onlyMakeCommands.MatchString(code) && !strings.Contains(tutorial, code) && !strings.HasPrefix(name, "examples/modules/")
	default:
		return true
	}
}

func TestExamplesInPagesComeFromTestedFiles(t *testing.T) {
	all, checked := pages(t), 0
	for name, page := range all {
		for _, block := range codeBlock.FindAllStringSubmatch(page, -1) {
			source, language, code := block[1], block[2], block[3]
			if source == "" {
				if needsSource(name, language, code, all["docs/guides/tutorial.md"]) {
					t.Errorf("%s has an example that no file holds. Put <!-- from examples/FILE --> before it:\n%s", name, code)
				}
				continue
			}
			file, err := os.ReadFile(filepath.Join(root, source))
			must(t, err)
			// A comment of three dots stands for lines that are left out.
			for _, part := range regexp.MustCompile(`(?m)^\s*# \.\.\..*$`).Split(code, -1) {
				if checked++; !strings.Contains(flat(string(file)), flat(part)) {
					t.Errorf("%s shows what %s does not hold:\n%s", name, source, part)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no example was found")
	}
}
