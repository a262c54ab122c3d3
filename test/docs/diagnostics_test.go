package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestTheTableOfDiagnosticsIsCurrent(t *testing.T) {
	const header = "| Code | Meaning |\n|---|---|\n"
	name := filepath.Join(root, "docs", "guides", "diagnostics.md")
	page, err := os.ReadFile(name)
	must(t, err)
	introduction, _, _ := strings.Cut(string(page), header)

	var want strings.Builder
	want.WriteString(introduction + header)
	for _, code := range diag.Codes() {
		fmt.Fprintf(&want, "| `%s` | %s |\n", code, strings.ReplaceAll(code.Meaning(), "|", "\\|"))
	}
	if *update {
		must(t, os.WriteFile(name, []byte(want.String()), 0o600))
	} else if diff := cmp.Diff(want.String(), string(page)); diff != "" {
		t.Errorf("the table is stale: run go test ./test/docs -run Diagnostics -update.\n%s", diff)
	}
}
