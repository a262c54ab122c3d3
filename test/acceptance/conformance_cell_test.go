package acceptance

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// matrixCell is one target under one host. What a test does to it, either host does in its own way.
type matrixCell struct {
	t      *testing.T
	target policy.Target
	// terraform is false for the standalone host.
	terraform bool
	w         *tfcli.Workspace
	// k is nil until connect.
	k *kube.Client
	// id makes the composition's name and kind unique.
	id string
}

// sample is a composition and its instance, shop.
type sample struct {
	// composition is its arguments as YAML, without name, kind and target. A tab is two spaces,
	// and RUNID is the cell's id. With isHCL it is the blocks of a file.
	composition string
	isHCL       bool
	// spec is YAML.
	spec string
	// arguments are further lines of the instance for Terraform, and flags say the same to the CLI.
	arguments, flags string
	// unstable leaves out the revision.
	unstable bool
}

// eachCell runs test as a parallel subtest, TARGET/HOST, for each target and host.
func eachCell(t *testing.T, test func(c *matrixCell)) {
	t.Helper()
	t.Parallel()
	for _, target := range policy.Direct.Values() {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			for _, host := range []string{"terraform", "standalone"} {
				t.Run(host, func(t *testing.T) {
					t.Parallel()
					test(&matrixCell{t: t, target: target, terraform: host == "terraform", w: tfcli.New(t, tfcli.Tofu), id: cluster.Unique("")})
				})
			}
		})
	}
}

// connect gives the cell a namespace on the shared cluster.
func (c *matrixCell) connect() *kube.Client {
	shared := cluster.Shared(c.t)
	c.k = kube.New(c.t, shared)
	c.w.ConnectAmbient(shared.Config())
	return c.k
}

// neighbor returns a cell for another composition, with a namespace of its own.
func (c *matrixCell) neighbor() *matrixCell {
	other := &matrixCell{t: c.t, target: c.target, terraform: c.terraform, w: tfcli.New(c.t, tfcli.Tofu), id: cluster.Unique("")}
	other.connect()
	return other
}

func (c *matrixCell) kind() string { return "Sample" + c.id }

func (c *matrixCell) namespace() string {
	if c.k == nil {
		return "default"
	}
	return c.k.Namespace
}

// write saves a sample's files, and returns its composition and instance as Terraform's objects, and as the CLI's flags.
func (c *matrixCell) write(name string, s sample) (composition, instance string, flags []string) {
	text := strings.NewReplacer("\t", "  ", "RUNID", c.id).Replace(s.composition)
	file, start := name+".yaml", "extends = yamldecode(file(%q))"
	if s.isHCL {
		file, start = name+".hcl", "source_hcl = file(%q)"
		text += fmt.Sprintf("\ncomposition {\nname = %q\nkind = %q\n}\n", "sample"+c.id, c.kind())
	} else {
		text += fmt.Sprintf("\nname: sample%s\nkind: %s\n", c.id, c.kind())
	}
	c.w.Write(file, text)
	c.w.Write(name+"-shop.yaml", fmt.Sprintf("apiVersion: kro.run/v1alpha1\nkind: %s\nmetadata: {name: shop, namespace: %s}\nspec: {%s}\n", c.kind(), c.namespace(), s.spec))

	composition = fmt.Sprintf(start+"\ntarget = %q\n", file, c.target)
	flags = []string{"-f", file, "--target", string(c.target), "-i", name + "-shop.yaml"}
	if !s.unstable {
		composition, flags = composition+"revision = \"1\"\n", append(flags, "--revision", "1")
	}
	instance = fmt.Sprintf("name = \"shop\"\nnamespace = %q\nspec = yamldecode(file(%q)).spec\n%s\n", c.namespace(), name+"-shop.yaml", s.arguments)
	return composition, instance, append(flags, strings.Fields(s.flags)...)
}

// startDeploy starts an apply or a deploy.
func (c *matrixCell) startDeploy(s sample) *tfcli.Running {
	c.t.Helper()
	composition, instance, flags := c.write("sample", s)
	if !c.terraform {
		return c.w.StartStandalone(append([]string{"deploy", "-o", "json"}, flags...)...)
	}
	config := "resource \"typekro_composition\" \"sample\" {\n" + composition + "}\n"
	composition = "typekro_composition.sample"
	if s.unstable {
		// The resource has no way to go without a revision, but a plain value has.
		config, composition = "", strings.TrimPrefix(strings.TrimSpace(config), `resource "typekro_composition" "sample" `)
	}
	c.w.Config(config + "resource \"typekro_instance\" \"shop\" {\ncomposition = " + composition + "\n" + instance + "}\n")
	return c.w.StartApply()
}

func (c *matrixCell) deploy(s sample) tfcli.Result {
	c.t.Helper()
	return c.startDeploy(s).Wait()
}

// status returns the instance's status after a deployment that has succeeded.
func (c *matrixCell) status(deployed tfcli.Result) map[string]any {
	c.t.Helper()
	deployed.MustSucceed()
	if c.terraform {
		return c.w.Resource(shop).Attributes["status"].(map[string]any)
	}
	var answer struct {
		Instance struct{ Status map[string]any }
	}
	deployed.Decode(&answer)
	return answer.Instance.Status
}

// hasChanges reports whether a plan or a diff of the sample that was last deployed shows any.
func (c *matrixCell) hasChanges(s sample) bool {
	c.t.Helper()
	if c.terraform {
		return c.w.Plan().HasChanges()
	}
	_, _, flags := c.write("sample", s)
	diff := c.w.Standalone(append([]string{"diff"}, flags...)...)
	if diff.Code != 1 {
		diff.MustSucceed()
	}
	return diff.Code == 1
}

// remove deletes the instance, and then the composition's shared objects.
func (c *matrixCell) remove() {
	c.t.Helper()
	if c.terraform {
		c.w.Destroy()
		return
	}
	c.w.Standalone("delete", "-i", "sample-shop.yaml").MustSucceed()
	c.w.Standalone("delete", "composition/sample"+c.id, "--ignore-not-found").MustSucceed()
}

// evaluate calls a function, or runs the command of that name, for each sample.
// Terraform calls them all in one run, so it gives one result.
func (c *matrixCell) evaluate(verb string, samples []sample) []tfcli.Result {
	c.t.Helper()
	var results []tfcli.Result
	var config strings.Builder
	for i, s := range samples {
		name := "sample" + strconv.Itoa(i)
		composition, instance, flags := c.write(name, s)
		fmt.Fprintf(&config, "output %q {\nvalue = provider::typekro::%s({\n%s}, {\n%s})\n}\n", name, verb, composition, instance)
		if verb != "render" {
			flags = append(flags, "-o", "json")
		}
		if !c.terraform {
			results = append(results, c.w.Standalone(append([]string{verb}, flags...)...))
		}
	}
	if !c.terraform {
		return results
	}
	c.w.Config(config.String())
	return []tfcli.Result{c.w.StartApply().Wait()}
}

// texts returns what plan, compile or render gives for each sample.
func (c *matrixCell) texts(verb string, samples ...sample) []string {
	c.t.Helper()
	results := c.evaluate(verb, samples)
	texts := make([]string, len(samples))
	for i := range samples {
		if c.terraform {
			results[0].MustSucceed()
			texts[i] = c.w.Output("sample" + strconv.Itoa(i)).(string)
		} else {
			texts[i] = results[i].MustSucceed().Stdout
		}
	}
	return texts
}

// refuses requires that a function or command fails, and says each phrase.
func (c *matrixCell) refuses(verb string, s sample, phrases ...string) {
	c.t.Helper()
	c.evaluate(verb, []sample{s})[0].MustFail(phrases...)
}

// plans returns the plan of each sample, as decoded from its JSON alone.
func (c *matrixCell) plans(samples ...sample) []*plan.Plan {
	c.t.Helper()
	return decodeEach(c.t, c.texts("plan", samples...), plan.DecodePlan)
}

// artifacts returns the artifact plan of each sample, as decoded from its JSON alone.
func (c *matrixCell) artifacts(samples ...sample) []*artifact.Plan {
	c.t.Helper()
	return decodeEach(c.t, c.texts("compile", samples...), artifact.DecodePlan)
}

func decodeEach[T any](t *testing.T, texts []string, decode func([]byte) (T, error)) []T {
	t.Helper()
	documents := make([]T, len(texts))
	for i, text := range texts {
		var err error
		documents[i], err = decode([]byte(text))
		if err != nil {
			t.Fatalf("%v: %s", err, text)
		}
	}
	return documents
}

// resource returns a resource that must be in an artifact plan.
func (c *matrixCell) resource(p *artifact.Plan, id string) *artifact.Resource {
	c.t.Helper()
	resource, ok := p.Resource(id)
	if !ok {
		c.t.Fatalf("want the resource %s in %s", id, jsonText(c.t, p))
	}
	return resource
}

// mustHold requires each part in the JSON of value. A part that starts with ! must not be there.
func (c *matrixCell) mustHold(value any, parts ...string) {
	c.t.Helper()
	text := jsonText(c.t, value)
	if i := slices.IndexFunc(parts, func(part string) bool {
		wanted, forbidden := strings.CutPrefix(part, "!")
		return strings.Contains(text, wanted) == forbidden
	}); i >= 0 {
		c.t.Errorf("want %s in %s", parts[i], text)
	}
}

// edited returns the sample with each old in its composition replaced by its new.
func (s sample) edited(t *testing.T, oldNew ...string) sample {
	t.Helper()
	s.composition = replaced(t, s.composition, oldNew...)
	return s
}
