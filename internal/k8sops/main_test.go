package k8sops_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/source"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

const (
	ample = 90 * time.Second
	// brief is for the waits that are meant to run out.
	brief = 3 * time.Second
)

// fixture is one instance, called app, in a namespace and of a kind of its own.
// Each operation gets a new executor, as each run of a host does.
type fixture struct {
	*kube.Client
	t      *testing.T
	proxy  *faultproxy.Proxy
	kind   string
	target policy.Target
	limit  time.Duration

	composition *plan.Composition
	plan        *artifact.Plan
	// options holds the token of the last apply.
	options         k8sops.ApplyOptions
	definitionToken string
	settings        k8sops.Settings
}

func newFixture(t *testing.T, target policy.Target) *fixture {
	t.Parallel()
	return fixtureOn(t, testcluster.Shared(t), target)
}

func fixtureOn(t *testing.T, c *testcluster.Cluster, target policy.Target) *fixture {
	return &fixture{
		Client: kube.New(t, c), t: t, proxy: faultproxy.New(t, c.Config()), kind: testcluster.Unique("App"), target: target, limit: ample,
		options: k8sops.ApplyOptions{Caller: k8sops.Caller{Host: policy.Terraform}, Wait: true},
	}
}

func onBothTargets(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	for _, target := range policy.Direct.Values() {
		t.Run(string(target), func(t *testing.T) { test(t, newFixture(t, target)) })
	}
}

func (f *fixture) start() (context.Context, *k8sops.Executor) {
	client := cluster.ForConfig(f.proxy.Config())
	ctx, cancel := context.WithTimeout(context.Background(), f.limit)
	f.t.Cleanup(client.Close)
	f.t.Cleanup(cancel)
	executor := k8sops.New(client)
	executor.Configure(f.settings)
	return ctx, executor
}

func (f *fixture) arguments(text string) *expr.Value {
	f.t.Helper()
	tree := map[string]any{}
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(text, "\t", "  ")), &tree); err != nil {
		f.t.Fatal(err)
	}
	return expr.FromJSON(tree)
}

// must takes what a call gives beside its diagnostics, of which none may be an error.
func must[T any](value T, problems diag.List) func(*fixture) T {
	return func(f *fixture) T {
		f.t.Helper()
		if problems.HasErrors() {
			f.t.Fatal(problems.Err())
		}
		return value
	}
}

// capture reads a composition's arguments, and gives its shared objects.
func (f *fixture) capture(text string) *artifact.Plan {
	f.t.Helper()
	arguments := f.arguments(text).With("name", expr.String(strings.ToLower(f.kind))).With("kind", expr.String(f.kind)).
		With("revision", expr.String("1")).With("target", expr.String(string(f.target)))
	f.composition = must(plan.Capture(must(source.Composition(arguments))(f)))(f)
	return must(compile.Definition(f.composition))(f)
}

// define captures a composition, and applies its shared objects.
func (f *fixture) define(text string) {
	f.t.Helper()
	if definition := f.capture(text); len(definition.Resources) > 0 {
		ctx, executor := f.start()
		caller := k8sops.Caller{Host: policy.Terraform, Token: f.definitionToken}
		f.definitionToken = must(executor.Apply(ctx, definition, k8sops.ApplyOptions{Caller: caller, Wait: true}))(f).Token
	}
}

func (f *fixture) compile(instance string) *artifact.Plan {
	f.t.Helper()
	arguments := f.arguments(instance).With("name", expr.String("app")).With("namespace", expr.String(f.Namespace))
	f.plan = must(compile.Instance(f.composition, must(source.Instance(arguments))(f)))(f)
	return f.plan
}

func (f *fixture) try(instance string) (k8sops.Result, diag.List) {
	f.t.Helper()
	compiled := f.compile(instance)
	ctx, executor := f.start()
	result, problems := executor.Apply(ctx, compiled, f.options)
	f.options.Token = result.Token
	return result, problems
}

func (f *fixture) apply(instance string) k8sops.Result {
	f.t.Helper()
	return must(f.try(instance))(f)
}

// refused requires an apply to fail with a code, and with some texts in its message.
func (f *fixture) refused(instance string, code diag.Code, texts ...string) k8sops.Result {
	f.t.Helper()
	result, problems := f.try(instance)
	f.mustReport(problems, diag.SeverityError, code, texts...)
	return result
}

func (f *fixture) mustReport(problems diag.List, severity diag.Severity, code diag.Code, texts ...string) {
	f.t.Helper()
	all := fmt.Sprint(problems)
	found := false
	for _, problem := range problems {
		found = found || (problem.Code == code && problem.Severity == severity)
	}
	for _, text := range texts {
		found = found && strings.Contains(all, text)
	}
	if !found {
		f.t.Fatalf("want the %s %s with %q, got %s", severity, code, texts, all)
	}
}

func (f *fixture) dryRun(instance string, changing ...string) diag.List {
	f.t.Helper()
	ctx, executor := f.start()
	return executor.DryRun(ctx, f.compile(instance), k8sops.DryRunOptions{Caller: f.options.Caller, Changing: changing})
}

func (f *fixture) refresh() k8sops.State {
	f.t.Helper()
	ctx, executor := f.start()
	return must(executor.Refresh(ctx, f.plan.Owner, f.options.Caller))(f)
}

// mustDrift requires exactly this drift, as "NODE PATH=LIVE" or "NODE missing".
func (f *fixture) mustDrift(want ...string) {
	f.t.Helper()
	var got []string
	for _, drift := range f.refresh().Drift {
		if drift.Missing {
			got = append(got, drift.Node+" missing")
		}
		for _, field := range drift.Fields {
			got = append(got, fmt.Sprintf("%s %s=%v", drift.Node, field.Path, field.Live))
		}
	}
	f.equal("drift", want, got)
}

// mustBeQuiet requires no drift, and that applying again writes nothing.
func (f *fixture) mustBeQuiet(instance string) {
	f.t.Helper()
	f.proxy.Reset()
	f.mustDrift()
	f.apply(instance)
	if writes := f.proxy.Requests(faultproxy.Writes); len(writes) > 0 {
		f.t.Errorf("nothing differs, yet it wrote: %v", writes)
	}
}

func (f *fixture) destroy() {
	f.t.Helper()
	ctx, executor := f.start()
	must(executor.Delete(ctx, f.plan.Owner, k8sops.DeleteOptions{Caller: f.options.Caller}))(f)
	if f.definitionToken != "" {
		caller := k8sops.Caller{Host: policy.Terraform, Token: f.definitionToken}
		must(executor.Delete(ctx, must(compile.Definition(f.composition))(f).Owner, k8sops.DeleteOptions{Caller: caller}))(f)
	}
}

// forgetUnfinished leaves the instance as a create that was killed does: incomplete, and in no state.
func (f *fixture) forgetUnfinished() {
	f.t.Helper()
	f.editInventory(func(unfinished *artifact.Inventory) { unfinished.Phase = artifact.PhaseIncomplete })
	f.options.Token = ""
}

func (f *fixture) editInventory(edit func(*artifact.Inventory)) {
	f.t.Helper()
	client := cluster.ForConfig(f.proxy.Config())
	defer client.Close()
	store := inventory.NewStore(client)
	stored, err := store.Reread(f.t.Context(), f.plan.Owner)
	if err == nil {
		edited := stored.Inventory
		edit(&edited)
		_, err = store.Update(f.t.Context(), stored, edited)
	}
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) inventory() string { return f.plan.Owner.InventoryRef().Name }

func (f *fixture) equal(what string, want, got any) {
	f.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		f.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
