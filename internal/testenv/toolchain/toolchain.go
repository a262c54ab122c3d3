// Package toolchain finds the programs that tests, the demo and the linter run.
//
// A program comes from TYPEKRO_TOOL_<NAME> if that is set, else from PATH if the
// version there fits, else it is installed, pinned, into the user's cache.
package toolchain

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
)

// Tool names a program.
type Tool string

// The programs that [Path] can find.
const (
	Tofu               Tool = "tofu"
	Terraform          Tool = "terraform"
	Kubectl            Tool = "kubectl"
	Etcd               Tool = "etcd"
	APIServer          Tool = "kube-apiserver"
	ControllerManager  Tool = "kube-controller-manager"
	Scheduler          Tool = "kube-scheduler"
	Helm               Tool = "helm"
	GolangciLint       Tool = "golangci-lint"
	GoReleaser         Tool = "goreleaser"
	Actionlint         Tool = "actionlint"
	KubernetesProvider Tool = "terraform-provider-kubernetes"
	JQ                 Tool = "jq"
	HelmProvider       Tool = "terraform-provider-helm"
	KRO                Tool = "kro"
	KWOK               Tool = "kwok"
	SourceController   Tool = "source-controller"
	HelmController     Tool = "helm-controller"
	PluginDocs         Tool = "tfplugindocs"
	Provider           Tool = "terraform-provider-typekro"
	ReleasedProvider   Tool = "released-provider"
)

// origin is where a program comes from.
type origin interface {
	locate(ctx context.Context, tool Tool) (string, error)
}

// lastRelease is the commit from which make upgrade-check upgrades.
const lastRelease = "b9456c5c827ae8d3b883072184b1b1b422390b9a"

const kubernetesVersion = "1.34.3"

var kubernetesServer = condaPackage{name: "kubernetes-server", version: kubernetesVersion, probe: "--version"}

var origins = map[Tool]origin{
	Tofu:              condaPackage{name: "opentofu", version: "1.11.5", probe: "version"},
	Terraform:         condaPackage{name: "terraform", version: "1.15.5", probe: "version"},
	Etcd:              condaPackage{name: "etcd", version: "3.4.16", probe: "--version", anyMinor: true},
	APIServer:         kubernetesServer,
	ControllerManager: kubernetesServer,
	Scheduler:         kubernetesServer,
	// Some wrappers of kubectl call the current cluster even for --client, unless its kubeconfig is missing.
	Kubectl:      condaPackage{name: "kubernetes-client", version: kubernetesVersion, probe: "version --client --kubeconfig=no-such-kubeconfig"},
	Helm:         condaPackage{name: "kubernetes-helm", version: "4.2.0", probe: "version --short", anyMinor: true},
	GolangciLint: condaPackage{name: "golangci-lint", version: "2.12.2", probe: "version"},
	GoReleaser:   condaPackage{name: "goreleaser", version: "2.11.2", probe: "--version", anyMinor: true},
	Actionlint:   condaPackage{name: "actionlint", version: "1.7.12", probe: "-version"},
	JQ:           condaPackage{name: "jq", version: "1.8.2", probe: "--version", anyMinor: true},
	KubernetesProvider: condaPackage{
		name: "terraform-provider-kubernetes", version: "3.1.0",
		glob: "plugins/*/hashicorp/kubernetes/*/*/terraform-provider-kubernetes*",
	},
	HelmProvider: condaPackage{
		name: "terraform-provider-helm", version: "3.1.2",
		glob: "plugins/*/hashicorp/helm/*/*/terraform-provider-helm*",
	},
	KRO:              goTool{"tools", kroModule + "/cmd/controller"},
	KWOK:             goTool{"tools", kwokModule + "/cmd/kwok"},
	SourceController: goTool{fluxTools, fluxModules + string(SourceController)},
	HelmController:   goTool{fluxTools, fluxModules + string(HelmController)},
	PluginDocs:       goTool{"tools/docs", "github.com/hashicorp/terraform-plugin-docs/cmd/tfplugindocs"},
	Provider:         mainPackage{},
	ReleasedProvider: pastCommit(lastRelease),
}

// found remembers each tool's path, so that a process probes or builds it once.
var found = struct {
	sync.Mutex
	paths map[Tool]string
}{paths: map[Tool]string{}}

// Path returns the program's absolute path, installing or building it first if
// need be. It is safe to call from several processes at once.
func Path(ctx context.Context, tool Tool) (string, error) {
	from, known := origins[tool]
	if !known {
		return "", fmt.Errorf("unknown tool %q: choose from %v", tool, slices.Sorted(maps.Keys(origins)))
	}
	if path := os.Getenv(tool.variable()); path != "" {
		return path, nil
	}
	found.Lock()
	defer found.Unlock()
	if path, ok := found.paths[tool]; ok {
		return path, nil
	}
	path, err := from.locate(ctx, tool)
	if err != nil {
		return "", fmt.Errorf("find %s: %w", tool, err)
	}
	found.paths[tool] = path
	return path, nil
}

// variable is the environment variable that overrides the search for t.
func (t Tool) variable() string {
	return "TYPEKRO_TOOL_" + strings.ToUpper(strings.ReplaceAll(string(t), "-", "_"))
}
