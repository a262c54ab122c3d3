package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestAKindComesChangesItsVersionAndGoes(t *testing.T) {
	f := newFixture(t)
	ctx, widget := t.Context(), kube.NewWidget()
	ref := artifact.Ref{APIVersion: widget.APIVersion, Kind: widget.Kind, Namespace: f.kube.Namespace, Name: "w1"}
	awaitServed := func(apiVersion string, want bool) {
		kube.Eventually(t, func() error {
			if served, err := newTestClient(t, f.shared.Config()).Serves(ctx, apiVersion, widget.Kind); served != want || err != nil {
				return fmt.Errorf("served in %s: %v (%w)", apiVersion, served, err)
			}
			return nil
		})
	}
	_, err := f.Create(ctx, objectFor(ref), WriteOptions{})
	mustFail(t, err, KindNotServed, widget.Kind, widget.APIVersion)
	if must(f.Get(ctx, ref))(t) != nil {
		t.Error("found an object of a kind that is not there")
	}

	f.kube.Apply(widget.CRD)
	awaitServed(widget.APIVersion, true)
	uid := UID(must(f.Create(ctx, objectFor(ref), WriteOptions{}))(t).Object)
	kube.Eventually(t, func() error {
		_, err := f.Schema(ctx, widget.APIVersion, widget.Kind)
		return err
	})

	_, version, _ := strings.Cut(widget.CRD, "versions:\n")
	f.kube.Apply(strings.Replace(widget.CRD, "served: true", "served: false", 1) +
		strings.NewReplacer("name: v1", "name: v2", "storage: true", "storage: false").Replace(version))
	awaitServed(widget.APIVersion, false)
	// The list of a group's versions follows a moment after the versions themselves.
	kube.Eventually(t, func() error {
		if served, err := newTestClient(t, f.shared.Config()).ResolveAnyVersion(ctx, widget.APIVersion, widget.Kind); served.APIVersion != widget.Group+"/v2" {
			return fmt.Errorf("served as %v (%w)", served, err)
		}
		return nil
	})
	if live := must(f.Get(ctx, ref))(t); UID(live) != uid || live["apiVersion"] != widget.Group+"/v2" {
		t.Errorf("with its version gone the object is %v", live)
	}
	_, err = f.Apply(ctx, objectFor(ref), WriteOptions{})
	mustFail(t, err, KindNotServed)
	must(f.Delete(ctx, ref, DeleteOptions{UID: uid}))(t)
	if left := must(f.List(ctx, Selection{APIVersion: widget.Group + "/v2", Kind: widget.Kind}))(t); len(left) > 0 {
		t.Errorf("%v is left", left)
	}

	f.kube.Delete("CustomResourceDefinition", widget.CRDName)
	awaitServed(widget.Group+"/v2", false)
	if must(f.Get(ctx, ref))(t) != nil {
		t.Error("found an object of a kind that is gone")
	}
}

func TestADeadAggregatedAPITroublesOnlyItsOwnGroup(t *testing.T) {
	t.Parallel()
	// On the shared cluster it would keep every Namespace from being deleted.
	own := testcluster.New(t, testcluster.Options{APIServerOnly: true})
	k, client, ctx := kube.New(t, own), newTestClient(t, own.Config()), t.Context()
	k.Apply(`{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.broken.example.test}, spec: {
		group: broken.example.test, version: v1, groupPriorityMinimum: 1, versionPriority: 1, service: {namespace: default, name: absent}}}`)
	k.AwaitField("APIService", "v1.broken.example.test", ".status.conditions[0].reason", "ServiceNotFound")

	kube.Eventually(t, func() error {
		if _, err := client.Serves(ctx, "broken.example.test/v1", "Thing"); !Is(err, Unavailable) {
			return fmt.Errorf("the dead API gives %w", err)
		}
		return nil
	})
	_, err := client.Get(ctx, artifact.Ref{APIVersion: "broken.example.test/v2", Kind: "Thing", Name: "a"})
	mustFail(t, err, Unavailable, "broken.example.test/v1")
	must(client.Create(ctx, objectFor(artifact.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: k.Namespace, Name: "a"}), WriteOptions{}))(t)
	if must(client.Serves(ctx, "absent.example.test/v1", "Thing"))(t) {
		t.Error("an absent group is served")
	}

	kinds, err := client.NamespacedKinds(ctx)
	mustFail(t, err, Unavailable, "broken.example.test/v1")
	var names []string
	for _, kind := range kinds {
		names = append(names, kind.String())
	}
	if !slices.Contains(names, "deployments.apps") || slices.Contains(names, "nodes") || slices.Contains(names, "bindings") {
		t.Errorf("the listable namespaced kinds are %v", names)
	}
	must(client.NamespacedKinds(ctx, "broken.example.test"))(t)

	if must(client.ID(ctx))(t).Match(must(newTestClient(t, testcluster.Shared(t).Config()).ID(ctx))(t)) != Different {
		t.Error("two clusters are the same")
	}
}

func TestSchemaAndVersion(t *testing.T) {
	f := newFixture(t)
	schema := must(f.Schema(t.Context(), "batch/v1", "Job"))(t)
	if kind := schema.Properties["spec"].Properties["template"].Properties["spec"].Properties["containers"].Type; !kind.Contains("array") {
		t.Errorf("containers has the type %v", kind)
	}
	must(f.Schema(t.Context(), "batch/v1", "CronJob"))(t)
	if version := must(f.ServerVersion(t.Context()))(t); !strings.HasPrefix(version, "v1.") {
		t.Errorf("got %+v", version)
	}
	if requests := f.proxy.Requests(); len(requests) != 3 {
		t.Errorf("sent %v, want discovery, the schemas and the version", requests)
	}
}

func TestIdentitySurvivesANewAddressOrOtherPermissions(t *testing.T) {
	f := newFixture(t)
	id := func(config *rest.Config) Identity { return must(newTestClient(t, config).ID(t.Context()))(t) }
	admin, user := id(f.shared.Config()), id(f.shared.User(t).Config)
	if admin.UID == "" || user.UID != "" || admin.Match(user) != SameAddress || admin.Match(id(f.proxy.Config())) != SameUID {
		t.Errorf("the administrator sees %+v, and a user %+v", admin, user)
	}
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Named("kube-system"), Fault: faultproxy.ServerError})
	_, err := f.ID(t.Context())
	mustFail(t, err, Unavailable)
}

func TestMatchUsesTheStrongestSharedPart(t *testing.T) {
	t.Parallel()
	known := Identity{UID: "u", Authorities: []string{"old"}, Address: "a"}
	for name, test := range map[string]struct {
		other Identity
		want  Match
	}{
		"moved, with a new CA":         {Identity{UID: "u", Authorities: []string{"new"}, Address: "b"}, SameUID},
		"rebuilt behind one proxy":     {Identity{UID: "v", Authorities: []string{"old"}, Address: "a"}, Different},
		"rotating its CA":              {Identity{Authorities: []string{"new", "old"}, Address: "a"}, SameAddress},
		"moved, or behind the same CA": {Identity{Authorities: []string{"old"}, Address: "b"}, SameAuthority},
		"rebuilt at one address":       {Identity{Authorities: []string{"new"}, Address: "a"}, Different},
		"only the address":             {Identity{Address: "a"}, SameAddress},
		"only another address":         {Identity{Address: "b"}, Different},
	} {
		if known.Match(test.other) != test.want || test.other.Match(known) != test.want {
			t.Errorf("%s: want %v", name, test.want)
		}
	}
}

func TestTheKindsThatNeedNoDiscoveryAreAsTheServerHasThem(t *testing.T) {
	f := newFixture(t)
	for _, apiVersion := range []string{"v1", "apps/v1"} {
		for _, want := range must(f.resourcesOf(t.Context(), apiVersion, anyTime))(t) {
			if got, known := alwaysServed(apiVersion, want.Kind); !known || got != want {
				t.Errorf("got %#v, want %#v", got, want)
			}
		}
	}
}
