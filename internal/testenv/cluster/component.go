package cluster

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// startTimeout is generous because a loaded machine is slow, not broken.
const startTimeout = 3 * time.Minute

var errPortTaken = errors.New("port taken")

// component is one running program of a cluster.
type component struct {
	tool    toolchain.Tool
	log     string
	process *proc.Process
}

// run starts a program that ends with the cluster.
func (c *Cluster) run(ctx context.Context, tool toolchain.Tool, args ...string) error {
	started, err := c.startComponent(ctx, tool, args)
	if err == nil {
		c.components = append(c.components, started)
	}
	return err
}

func (c *Cluster) startComponent(ctx context.Context, tool toolchain.Tool, args []string, env ...string) (*component, error) {
	path, err := toolchain.Path(ctx, tool)
	if err != nil {
		return nil, err
	}
	log, err := os.Create(c.path(string(tool) + ".log"))
	if err != nil {
		return nil, err
	}
	defer log.Close()
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, log, log
	// Nothing is inherited, so that no program finds the user's own cluster or proxy.
	cmd.Env = append([]string{"HOME=" + c.Dir, "GOGC=200", "ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}, env...)
	process, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}
	return &component{tool: tool, log: log.Name(), process: process}, nil
}

// await polls until check passes, and gives up at once if a program has ended.
func (c *Cluster) await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return nil
		}
		for _, component := range c.components {
			if err := component.failure(); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("wait for %s: %w", what, errors.Join(ctx.Err(), err))
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// failure is nil while the program runs, and then holds the end of its log.
func (c *component) failure() error {
	select {
	case <-c.process.Done():
	default:
		return nil
	}
	log, err := os.ReadFile(c.log)
	if err != nil {
		return err
	}
	tail := string(log[max(0, len(log)-2000):])
	if strings.Contains(tail, "address already in use") {
		return fmt.Errorf("%s: %w", c.tool, errPortTaken)
	}
	return errors.Join(fmt.Errorf("%s ended:\n%s", c.tool, tail), c.process.Wait())
}

// freeAddresses returns n distinct loopback addresses that were free just now.
func freeAddresses(n int) ([]string, error) {
	addresses := make([]string, n)
	for i := range addresses {
		listener, err := net.Listen("tcp", loopback+":0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses, nil
}
