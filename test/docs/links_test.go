package docs

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

var (
	// link leaves out addresses, which have a colon.
	link        = regexp.MustCompile(`\]\(([^)#:\s]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#{1,6} +(.+)$`)
	namedAnchor = regexp.MustCompile(`<a id="([^"]+)">`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// anchors lists the places of a page that a link can name. Those of headings are made as GitHub makes them.
func anchors(page string) []string {
	page = codeBlock.ReplaceAllString(page, "")
	var names []string
	for _, match := range namedAnchor.FindAllStringSubmatch(page, -1) {
		names = append(names, match[1])
	}
	for _, match := range heading.FindAllStringSubmatch(page, -1) {
		title := strings.ToLower(strings.TrimSpace(link.ReplaceAllString(match[1], "")))
		stem := strings.ReplaceAll(punctuation.ReplaceAllString(title, ""), " ", "-")
		name := stem
		for repeat := 1; slices.Contains(names, name); repeat++ {
			name = fmt.Sprintf("%s-%d", stem, repeat)
		}
		names = append(names, name)
	}
	return names
}

// brokenLinks lists the links of a page whose file or anchor is not in the project.
func brokenLinks(project fs.FS, name, page string) []string {
	var broken []string
	for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		target, anchor := name, match[2]
		if match[1] != "" {
			target = path.Join(path.Dir(name), match[1])
		}
		_, err := fs.Stat(project, target)
		content, _ := fs.ReadFile(project, target) // a directory has no anchors
		if err != nil || anchor != "" && !slices.Contains(anchors(string(content)), anchor) {
			broken = append(broken, strings.Trim(match[0], "]()"))
		}
	}
	return broken
}

// ownAddress matches a link to a file or a folder of this repository on GitHub.
var ownAddress = regexp.MustCompile(`\]\(https://github\.com/typekro/terraform-provider-typekro/(?:blob|tree)/main/`)

// deadOnRegistry lists the links of a page under docs that a registry cannot follow: it serves those pages, and nothing else.
func deadOnRegistry(name, page string) []string {
	var dead []string
	for _, match := range link.FindAllStringSubmatch(codeBlock.ReplaceAllString(page, ""), -1) {
		if target := path.Join(path.Dir(name), match[1]); match[1] != "" && (!strings.HasPrefix(target, "docs/") || path.Ext(target) != ".md") {
			dead = append(dead, match[1])
		}
	}
	return dead
}

func TestLinksWorkOnTheRegistry(t *testing.T) {
	for name, page := range pagesAt(t, "docs/*.md", "docs/*/*.md") {
		for _, target := range deadOnRegistry(name, page) {
			t.Errorf("%s links to %s, which a registry does not serve. Use its address on GitHub", name, target)
		}
	}
	const page = "[a](#here) [b](../index.md#there) [c](../../README.md) [d](../resources) ![e](picture.svg)"
	if diff := cmp.Diff([]string{"../../README.md", "../resources", "picture.svg"}, deadOnRegistry("docs/guides/page.md", page)); diff != "" {
		t.Error(diff)
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	maps.Copy(all, pagesAt(t, "docs/*.md", "docs/*/*.md"))
	for name, page := range all {
		page = ownAddress.ReplaceAllString(page, "]("+strings.Repeat("../", strings.Count(name, "/")))
		for _, target := range brokenLinks(os.DirFS(root), name, page) {
			t.Errorf("%s links to %s, which is not there", name, target)
		}
		if strings.HasPrefix(name, "docs/guides/") && !strings.Contains(all["README.md"], "("+name+")") {
			t.Errorf("the README's table of the docs lacks %s", name)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	const page = "# Here\n[a](#here) [b](#there) [c](../other.md#fluxs-for_each-a--b) [d](../other.md#twice-1) [e](../other.md#twice-2)\n" +
		"[f](../other.md#named) [g](../other.md#comment) [h](absent.md) [i](..) [j](https://example.test/#any)"
	project := fstest.MapFS{
		"docs/page.md": {Data: []byte(page)},
		"other.md":     {Data: []byte("## Flux's `for_each`: a & b\n## Twice\n## Twice\n<a id=\"named\"></a>\n```sh\n# comment\n```\n")},
	}
	want := []string{"#there", "../other.md#twice-2", "../other.md#comment", "absent.md"}
	if diff := cmp.Diff(want, brokenLinks(project, "docs/page.md", page)); diff != "" {
		t.Error(diff)
	}
}
