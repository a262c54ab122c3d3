package tfcli

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// UseProvider has the CLI run another build of the provider, which must be alone in its directory.
func (w *Workspace) UseProvider(path string) {
	w.t.Helper()
	config, usual := filepath.Join(w.home, "cli.tfrc"), Quote(filepath.Dir(w.tool(toolchain.Provider)))
	w.check(os.WriteFile(config, []byte(strings.Replace(w.read(config), usual, Quote(filepath.Dir(path)), 1)), 0o600))
}
