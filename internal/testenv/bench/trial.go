package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// trialLimit ends a trial that hangs.
const trialLimit = 15 * time.Minute

// trial is one round of one contender, in a directory and namespaces of its own.
type trial struct {
	*contender
	Workload

	cluster   *cluster.Cluster
	client    kubernetes.Interface
	home, dir string
	progress  io.Writer
	// kubeconfig leads to the cluster, through a relay if the contender has a round trip.
	kubeconfig string

	// current adds up the cost of the commands that a measurement runs.
	current  measurement
	measured map[step]measurement
}

type action func(context.Context) error

func inTurn(actions ...action) action {
	return func(ctx context.Context) error {
		for _, next := range actions {
			if err := next(ctx); err != nil {
				return err
			}
		}
		return nil
	}
}

func (t *trial) run(ctx context.Context, apps int) (err error) {
	ctx, cancel := context.WithTimeout(ctx, trialLimit)
	defer cancel()
	t.Workload = Workload{Kind: cluster.Unique("App"), Namespace: cluster.Unique("bench-"), Apps: apps, Spread: true}
	t.dir, t.measured = filepath.Join(t.home, t.Namespace), map[step]measurement{}
	if t.client, err = kubernetes.NewForConfig(t.cluster.Config()); err != nil {
		return err
	}
	if err := os.Mkdir(t.dir, 0o750); err != nil {
		return err
	}
	t.kubeconfig = t.cluster.Kubeconfig
	if t.roundTrip > 0 {
		t.kubeconfig = filepath.Join(t.dir, "kubeconfig")
		if err := relayKubeconfig(ctx, t.cluster.Kubeconfig, t.kubeconfig, t.roundTrip); err != nil {
			return err
		}
	}
	return t.compete(ctx, t)
}

// createNamespaces also waits until the controllers have filled them.
func (t *trial) createNamespaces(ctx context.Context) error {
	core := t.client.CoreV1()
	for _, name := range t.Namespaces() {
		_, err := core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		if err != nil {
			return err
		}
	}
	for _, name := range t.Namespaces() {
		err := settle(ctx, func(ctx context.Context) error {
			_, err := core.ServiceAccounts(name).Get(ctx, "default", metav1.GetOptions{})
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) write(files Files) action {
	return func(context.Context) error {
		for name, text := range files {
			path := filepath.Join(t.dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(text), 0o600)); err != nil {
				return err
			}
		}
		return nil
	}
}

// install offers a provider in a mirror. With dev_overrides, OpenTofu would
// skip the checksum that it computes in every real run.
func (t *trial) install(ctx context.Context, p *plugin) error {
	binary, err := toolchain.Path(ctx, p.tool)
	if err != nil {
		return err
	}
	mirror := filepath.Join(t.dir, "mirror")
	release := filepath.Join(mirror, "registry.opentofu.org", p.source, "0.0.1", runtime.GOOS+"_"+runtime.GOARCH)
	return errors.Join(os.MkdirAll(release, 0o750), os.Symlink(binary, filepath.Join(release, filepath.Base(binary))), t.write(Files{
		"cli.tfrc":    fmt.Sprintf("provider_installation {\n  filesystem_mirror { path = %s }\n}\n", tfcli.Quote(mirror)),
		"provider.tf": p.block(t.kubeconfig, ""),
	})(ctx))
}

func (p *plugin) block(kubeconfig, moreSettings string) string {
	return fmt.Sprintf("terraform {\n  required_providers {\n    %s = { source = %q }\n  }\n}\nprovider %[1]q {\n  %[3]s\n  %[4]s\n}\n",
		p.name, p.source, fmt.Sprintf(p.settings, tfcli.Quote(kubeconfig)), moreSettings)
}

// measure records what an action costs.
func (t *trial) measure(s step, work action) action {
	return func(ctx context.Context) error {
		t.current = measurement{}
		var failure error
		requests, err := t.cluster.Audit(cluster.AdminUser, func() { failure = work(ctx) })
		if err := errors.Join(failure, err); err != nil {
			return err
		}
		m := t.current
		for _, request := range requests {
			if m.requests++; request.IsWrite() {
				m.writes++
			}
		}
		if state, err := os.Stat(filepath.Join(t.dir, tfcli.StateFile)); err == nil {
			m.state = state.Size()
		}
		t.measured[s] = m
		fmt.Fprintf(t.progress, "%s, %d apps: %s in %s, with %d requests\n", t.name, t.Apps, s, seconds(m.elapsed), m.requests)
		return nil
	}
}

func (t *trial) command(tool toolchain.Tool, args ...string) action {
	return func(ctx context.Context) error { return t.execute(ctx, io.Discard, tool, args...) }
}

// execute runs a command with its defaults, and adds its cost to the current measurement.
func (t *trial) execute(ctx context.Context, stdout io.Writer, tool toolchain.Tool, args ...string) error {
	path, err := toolchain.Path(ctx, tool)
	if err != nil {
		return err
	}
	var stderr bytes.Buffer
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.dir, stdout, &stderr
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.home, "TMPDIR=" + t.home, "KUBECONFIG=" + t.kubeconfig,
		"TF_CLI_CONFIG_FILE=" + filepath.Join(t.dir, "cli.tfrc"), "TF_INPUT=0", "TF_CLI_ARGS=-no-color",
	}
	began := time.Now()
	process, err := proc.Start(cmd)
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	own, plugins := peakMemory(cmd.Process.Pid, process.Done())
	t.current.commandMemory, t.current.memory = max(t.current.commandMemory, own), max(t.current.memory, plugins)
	err = process.Wait()
	t.current.elapsed += time.Since(began)
	t.current.cpu += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	if err != nil {
		return fmt.Errorf("%s %s: %w\n%s", tool, strings.Join(args, " "), err, &stderr)
	}
	return nil
}
