package k8sops_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

// withPrerequisite is a composition that has an inventory of its own.
func (f *fixture) withPrerequisite(value string) string {
	return fmt.Sprintf("prerequisites: [{apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: %s}, data: {k: %s}}]", f.Namespace, value)
}

func (f *fixture) compositionOwner() artifact.Owner {
	return artifact.Owner{Composition: strings.ToLower(f.kind)}
}

// mustKeepInventoryIn requires the composition's inventory to be in exactly these namespaces.
func (f *fixture) mustKeepInventoryIn(want ...string) {
	f.t.Helper()
	var got []string
	for _, configMap := range f.In("").List("ConfigMap", "typekro.io/inventory") {
		if configMap.GetName() == f.compositionOwner().InventoryRef().Name {
			got = append(got, configMap.GetNamespace())
		}
	}
	f.equal("the namespaces of the inventory", want, got)
}

func (f *fixture) deleteComposition() {
	f.t.Helper()
	ctx, executor := f.start()
	must(executor.Delete(ctx, f.compositionOwner(), k8sops.DeleteOptions{Caller: k8sops.Caller{Host: policy.Terraform, Token: f.definitionToken}}))(f)
}

func TestAnInventoryMovesAndIsFoundWhereverItIs(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(f.withPrerequisite("a"))
	f.mustKeepInventoryIn("default")
	uid := f.UID("ConfigMap", "shared")

	second := testcluster.Shared(t).Namespace(t)
	for _, namespace := range []string{f.Namespace, second, "default", second} {
		f.settings.InventoryNamespace = namespace
		for _, want := range []artifact.Phase{artifact.PhaseIncomplete, artifact.PhaseReady} {
			ctx, executor := f.start()
			state, problems := executor.Refresh(ctx, f.compositionOwner(), k8sops.Caller{Host: policy.Terraform, Token: f.definitionToken})
			f.equal("the phase", want, state.Phase)
			f.equal("taken for lost", false, problems.Has(diag.InventoryLost))
			f.define(f.withPrerequisite("a"))
			f.mustKeepInventoryIn(namespace)
		}
	}
	f.settings.InventoryNamespace = ""
	f.define(f.withPrerequisite("b"))
	f.mustKeepInventoryIn(second)
	f.equal("the object's UID", uid, f.UID("ConfigMap", "shared"))
	f.deleteComposition()
	f.mustKeepInventoryIn()
	f.MustBeGone("ConfigMap", "shared")
}

func TestAMoveThatStopsHalfwayLeavesTheOriginalInForce(t *testing.T) {
	t.Parallel()
	for _, then := range []string{"apply", "destroy"} {
		t.Run(then, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			f.define(f.withPrerequisite("a"))
			f.settings.InventoryNamespace = f.Namespace
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("delete"), Fault: faultproxy.Forbidden})
			ctx, executor := f.start()
			_, problems := executor.Apply(ctx, f.capture(f.withPrerequisite("a")), k8sops.ApplyOptions{Caller: k8sops.Caller{Host: policy.Terraform, Token: f.definitionToken}})
			f.mustReport(problems, diag.SeverityError, diag.Forbidden)
			f.mustKeepInventoryIn("default", f.Namespace)
			f.proxy.Reset()

			// A run without the setting adds an object, which the stale copy does not list.
			f.settings.InventoryNamespace = ""
			f.define(strings.ReplaceAll(f.withPrerequisite("a"), "shared", "later"))
			f.settings.InventoryNamespace = f.Namespace
			if then == "apply" {
				f.define(f.withPrerequisite("a"))
				f.mustKeepInventoryIn(f.Namespace)
			} else {
				f.deleteComposition()
				f.mustKeepInventoryIn()
			}
			f.MustBeGone("ConfigMap", "later")
		})
	}
}

func TestAUserNeedsNoPermissionOutsideTheInventoryNamespace(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.proxy = faultproxy.New(t, testcluster.Shared(t).User(t, testcluster.Grant{Namespace: f.Namespace}).Config)
	f.settings.InventoryNamespace = f.Namespace
	f.define(f.withPrerequisite("a"))
	f.mustKeepInventoryIn(f.Namespace)
	f.deleteComposition()
	f.mustKeepInventoryIn()
}

func TestAnAdoptionAsksTheInventoryNamespace(t *testing.T) {
	holder := newFixture(t, policy.Direct)
	holder.settings.InventoryNamespace = holder.Namespace
	holder.define(holder.withPrerequisite("a"))

	f := *holder
	f.kind, f.definitionToken = testcluster.Unique("App"), ""
	user := testcluster.Shared(t).User(t, testcluster.Grant{Namespace: f.Namespace}, testcluster.Grant{Namespace: "default", Verbs: []string{"get"}})
	f.proxy = faultproxy.New(t, user.Config)
	f.define("resources: {config: {lifecycle: {creation: adopt}, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: shared}, data: {k: b}}}}")
	f.refused("{}", diag.ObjectExists, holder.compositionOwner().ID())
	f.Get("ConfigMap", "shared").MustHave(".data.k", "a")
}
