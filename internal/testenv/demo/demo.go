// Package demo takes one example from plan to destroy, on both targets, and
// narrates it. Nothing of the user's environment reaches what it runs.
package demo

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/proc"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

// Module is where the example lies in the checkout.
const Module = "examples/modules/web-app"

// Options say what the demo runs, and where.
type Options struct {
	// Provider is the path of the provider's binary.
	Provider string
	// Kubeconfig is the path of the cluster's kubeconfig, and Namespace is an empty namespace there.
	Kubeconfig, Namespace string
	// Module holds the example's files, and Group is the API group of its composition.
	Module fs.FS
	Group  string

	Out   io.Writer
	Color bool
}

// Run runs the demo, and removes its files.
func Run(ctx context.Context, options Options) error {
	dir, err := proc.TempDir("typekro-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s := &stage{Options: options, dir: dir}
	if err := s.prepare(); err != nil {
		return err
	}
	for _, step := range s.script() {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

type step func(context.Context) error

func (s *stage) script() []step {
	plan := s.show(toolchain.Tofu, "plan", "-concise", "-out=tfplan")
	apply := s.show(toolchain.Tofu, "apply", "tfplan")
	return []step{
		s.say("A web app, from the module %s.", Module),
		s.configure("direct", "nginx:1.27"), s.showConfiguration, s.quietly(toolchain.Tofu, "init"),
		s.say("The plan shows every object, field by field."), plan,
		s.say("The apply writes them, and ends when the Deployment is available."), apply,
		s.show(toolchain.Kubectl, "get", "deployments,services", "--namespace="+s.Namespace, "--field-selector=metadata.name=shop"),

		s.say("With image = %q, the plan is one field of one object.", "nginx:1.28"),
		s.configure("direct", "nginx:1.28"), plan, apply,

		s.say("With target = %q, the same file becomes a Kubernetes API, and the KRO controller takes over the objects in place.", "kro"),
		s.configure("kro", "nginx:1.28"), s.quietly(toolchain.Tofu, "plan", "-out=tfplan"), apply,
		s.show(toolchain.Kubectl, "get", "webapps."+s.Group+",deployments,services", "--namespace="+s.Namespace, "--field-selector=metadata.name=shop"),

		s.say("With image = %q, the plan shows the custom resource's change, and what KRO will make of it.", "nginx:1.29"),
		s.configure("kro", "nginx:1.29"), plan, apply,

		s.say("The destroy ends when the objects are gone."),
		s.quietly(toolchain.Tofu, "plan", "-destroy", "-out=tfplan"), apply,
		s.show(toolchain.Kubectl, "get", "deployments,pods", "--namespace="+s.Namespace),
	}
}

func (s *stage) configure(target, image string) step {
	return func(context.Context) error {
		s.configuration = fmt.Sprintf(`module "shop" {
  source    = "./web-app"
  target    = %q
  name      = "shop"
  namespace = %q
  image     = %q
}

output "address" { value = module.shop.address }
`, target, s.Namespace, image)
		return s.write("main.tf", s.configuration)
	}
}

func (s *stage) showConfiguration(context.Context) error {
	s.prompt("cat main.tf")
	_, err := io.WriteString(s.Out, s.configuration)
	return err
}
