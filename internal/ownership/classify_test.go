package ownership_test

import (
	"fmt"
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	. "github.com/typekro/terraform-provider-typekro/internal/ownership" //nolint:revive // the tables read better without the prefix
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

var (
	shop = artifact.Owner{APIVersion: "kro.run/v1alpha1", Kind: "App", Namespace: "team", Name: "shop"}
	blog = artifact.Owner{APIVersion: "kro.run/v1alpha1", Kind: "App", Namespace: "team", Name: "blog"}
	data = artifact.Ref{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: "team", Name: "data"}
)

type texts = map[string]string

func object(ref artifact.Ref, labels, annotations texts, manager string) map[string]any {
	tree := func(entries texts) map[string]any {
		converted := map[string]any{}
		for key, value := range entries {
			converted[key] = value
		}
		return converted
	}
	return map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": map[string]any{
		"namespace": ref.Namespace, "name": ref.Name, "uid": "uid", "labels": tree(labels), "annotations": tree(annotations),
		"managedFields": []any{map[string]any{"manager": manager}},
	}}
}

func with(base texts, keysAndValues ...string) texts {
	merged := maps.Clone(base)
	for i := 0; i < len(keysAndValues); i += 2 {
		merged[keysAndValues[i]] = keysAndValues[i+1]
	}
	return merged
}

func childOf(owner artifact.Owner) texts {
	return texts{
		artifact.KROPartOfLabel: "applyset", artifact.KROInstanceGroupLabel: "kro.run", artifact.KROInstanceKindLabel: owner.Kind,
		artifact.KROInstanceNamespaceLabel: owner.Namespace, artifact.KROInstanceNameLabel: owner.Name,
	}
}

// evidence is what an instance may know of an object besides its annotations.
type evidence int

const (
	_ evidence = iota // nothing
	// managedByUs: the object's managedFields name our manager.
	managedByUs
	// named: the inventory or the state names it.
	named
	// sameUID: the inventory has its UID too.
	sameUID
)

type liveCase struct {
	labels, annotations texts
	// want is by evidence, for a state with the token "t" and a lifecycle that shares nothing.
	want [4]Relation
	// others says that another instance holds it.
	others bool
}

func liveCases() map[string]liveCase {
	v1 := texts{VersionAnnotation: "1", InstanceAnnotation: shop.ID(), TokenAnnotation: "t"}
	v2 := with(v1, VersionAnnotation, "2", ObjectAnnotation, "/PersistentVolumeClaim/team/data")
	blogs := with(v2, InstanceAnnotation, blog.ID(), TokenAnnotation, "b")
	always := func(r Relation) [4]Relation { return [4]Relation{r, r, r, r} }
	nobodys := [4]Relation{Unmanaged, Unmanaged, Unmanaged, Stripped}
	return map[string]liveCase{
		"none":                    {want: nobodys},
		"ours":                    {annotations: v2, want: always(Owned)},
		"ours, version 1":         {annotations: v1, want: [4]Relation{Unproven, Owned, Owned, Owned}},
		"copied to another name":  {annotations: with(v2, ObjectAnnotation, "/PersistentVolumeClaim/team/original"), want: nobodys},
		"copied across namespace": {annotations: with(v2, ObjectAnnotation, "/PersistentVolumeClaim/other/data"), want: nobodys},
		"copied to another kind":  {annotations: with(v2, ObjectAnnotation, "/ConfigMap/team/data"), want: nobodys},
		"copied to another group": {annotations: with(v2, ObjectAnnotation, "example.com/PersistentVolumeClaim/team/data"), want: nobodys},
		"another's":               {annotations: blogs, want: always(Foreign), others: true},
		"another's, same token":   {annotations: with(blogs, TokenAnnotation, "t"), want: always(Foreign), others: true},
		"shared by others":        {annotations: with(blogs, ScopeAnnotation, "key", HoldersAnnotation, `{"kro.run/App/team/blog":"b"}`), want: always(Foreign), others: true},
		"shared with us": {
			annotations: with(blogs, ScopeAnnotation, "key", HoldersAnnotation, `{"kro.run/App/team/blog":"b","kro.run/App/team/shop":"t"}`),
			want:        always(Owned), others: true,
		},
		"retained by us":      {annotations: texts{RetainedAnnotation: shop.ID()}, want: [4]Relation{Unmanaged, Released, Released, Released}},
		"retained by another": {annotations: texts{RetainedAnnotation: blog.ID()}, want: nobodys},
		"another's KRO child": {labels: childOf(blog), want: always(Foreign)},
		"our KRO child":       {labels: childOf(shop), want: nobodys},
	}
}

func TestEveryCombinationOfAnnotationsInventoryAndState(t *testing.T) {
	for name, live := range liveCases() {
		for known, relation := range live.want {
			for _, token := range []string{"t", "another", ""} {
				for _, sharing := range []string{"", "key", "another key"} {
					for _, policies := range [][2]policy.Deletion{
						{policy.Delete, policy.Delete}, {policy.Retain, policy.Delete}, {policy.Delete, policy.Retain}, {policy.Retain, policy.Retain},
					} {
						want := relation
						if want == Owned && token != "t" {
							want = OtherToken
						} else if name == "shared by others" && sharing == "key" {
							want = Shared
						}
						verdict := classify(t, live, evidence(known), token, sharing, policies[0], policies[1])
						deletes := want == Owned && !live.others && policies == [2]policy.Deletion{policy.Delete, policy.Delete}
						if verdict.Relation != want || verdict.MayDelete() != deletes {
							t.Errorf("%s, evidence %d, token %q, scope %q, policies %v: got %s, may delete %v; want %s, %v",
								name, known, token, sharing, policies, verdict.Relation, verdict.MayDelete(), want, deletes)
						}
					}
				}
			}
		}
	}
}

func classify(t *testing.T, live liveCase, known evidence, token, scope string, onObject, inInventory policy.Deletion) Verdict {
	t.Helper()
	claim := Claim{Owner: shop, Token: token, Entry: artifact.Entry{Ref: data, Lifecycle: policy.Owned()}, Recorded: known >= named}
	if scope != "" {
		claim.Entry.Lifecycle = policy.Singleton(scope)
	}
	claim.Entry.Lifecycle.Deletion = inInventory
	if known == sameUID {
		claim.Entry.Written.UID = "uid"
	}
	manager, annotations := "kubectl", live.annotations
	if known == managedByUs {
		manager = policy.DefaultFieldManager
	}
	if annotations[InstanceAnnotation] != "" {
		annotations = with(annotations, DeletionAnnotation, string(onObject))
	}
	verdict, err := Classify(object(data, live.labels, annotations, manager), claim)
	if err != nil {
		t.Fatal(err)
	}
	return verdict
}

func TestAnnotationsThatCannotBeReadProveNothing(t *testing.T) {
	ours := liveCases()["ours"].annotations
	for _, c := range []struct {
		key, value string
		code       diag.Code
	}{
		{VersionAnnotation, fmt.Sprint(Version + 1), diag.UnsupportedVersion},
		{HoldersAnnotation, "null", diag.InvalidDocument},
		{HoldersAnnotation, "", diag.InvalidDocument},
		{HoldersAnnotation, `["a"]`, diag.InvalidDocument},
		{HoldersAnnotation, `{"a": 1}`, diag.InvalidDocument},
	} {
		annotations, code := with(ours, c.key, c.value), c.code
		verdict, err := Classify(object(data, nil, annotations, ""), Claim{Owner: shop, Token: "t", Recorded: true})
		if !diag.From(err, "").Has(code) || verdict.Relation.IsWritable() || verdict.MayDelete() {
			t.Errorf("got %+v, %v; want %s", verdict, err, code)
		}
	}
}

func TestAClusterScopedObjectMayHaveBeenSentWithANamespace(t *testing.T) {
	sent := artifact.Ref{APIVersion: "example.com/v1", Kind: "Widget", Namespace: "team", Name: "w"}
	claim := Claim{Owner: shop, Token: "t", Entry: artifact.Entry{Ref: sent}}
	sent.Namespace = ""
	if verdict, err := Classify(claim.ForCreate().Stamp(object(sent, nil, nil, "")), claim); verdict.Relation != Owned {
		t.Errorf("got %+v, %v", verdict, err)
	}
}

func TestASharedObjectPassesFromHolderToHolder(t *testing.T) {
	claims := map[string]Claim{}
	for token, owner := range map[string]artifact.Owner{"s": shop, "b": blog} {
		claims[token] = Claim{Owner: owner, Token: token, Entry: artifact.Entry{Ref: data, Node: owner.Name, Lifecycle: policy.Singleton("key")}}
	}
	live := claims["s"].ForCreate().Stamp(object(data, nil, nil, ""))
	step := func(token string, want Relation, next func(Claim, Verdict) Annotations) {
		t.Helper()
		verdict, err := Classify(live, claims[token])
		if err != nil || verdict.Relation != want || verdict.MayDelete() {
			t.Fatalf("%s: got %+v, %v; want %s", token, verdict, err, want)
		}
		live = next(claims[token], verdict).Stamp(live)
	}
	step("b", Shared, Claim.ForUpdate)
	step("b", Owned, Claim.ForUpdate)
	step("s", Owned, Claim.ForLeaving)
	verdict, _ := Classify(live, claims["b"])
	if diff := cmp.Diff(Holders{Creator: blog.ID(), ByID: map[string]Holder{blog.ID(): {Token: "b"}}}, verdict.Live.Holders); diff != "" || !verdict.MayDelete() {
		t.Errorf("the last holder has %+v\n%s", verdict, diff)
	}
}

func TestOnlyAHolderInAgreementChangesTheSpec(t *testing.T) {
	holders := Holders{Creator: "a", Spec: "old", ByID: map[string]Holder{"a": {}, "b": {}}}
	for name, c := range map[string]struct {
		Proposal
		spec     string
		accepted bool
	}{
		"the same spec":              {Proposal{ID: "c", Spec: "old", Changes: true}, "old", true},
		"no insistence":              {Proposal{ID: "c", Changes: true}, "old", true},
		"a holder that agreed":       {Proposal{ID: "b", Spec: "new", LastSpec: "old", Changes: true}, "new", true},
		"a holder that is behind":    {Proposal{ID: "b", Spec: "new", LastSpec: "older", Changes: true}, "old", false},
		"a newcomer that differs":    {Proposal{ID: "c", Spec: "new", Changes: true}, "old", false},
		"a newcomer that is content": {Proposal{ID: "c", Spec: "new"}, "old", true},
		"a singleton's creator":      {Proposal{ID: "a", Changes: true, CreatorOnly: true}, "old", true},
		"a singleton's other holder": {Proposal{ID: "b", LastSpec: "old", Changes: true, CreatorOnly: true}, "old", false},
	} {
		if spec, accepted := holders.Consider(c.Proposal); spec != c.spec || accepted != c.accepted {
			t.Errorf("%s: got %q, %v", name, spec, accepted)
		}
	}
}

func TestTokensOfStatesWithTheSameContentStayValid(t *testing.T) {
	finished := artifact.Inventory{Token: "second", SharedTokens: []string{"first"}, Phase: artifact.PhaseReady}
	unfinished := finished
	unfinished.Phase = artifact.PhaseIncomplete
	for name, c := range map[string]struct {
		earlier            artifact.Inventory
		token              string
		same, displaces    bool
		superseded, shared []string
	}{
		"an update without a change": {earlier: finished, token: "second", same: true, shared: []string{"first"}},
		"an update":                  {earlier: finished, token: "second"},
		"the first state's update":   {earlier: finished, token: "first", superseded: []string{"second"}},
		"a third state":              {earlier: finished, token: "third", same: true, displaces: true, superseded: []string{"second"}, shared: []string{"first", "second"}},
		"the retry of a killed run":  {earlier: unfinished, token: "third", same: true, superseded: []string{"second"}, shared: []string{"first"}},
	} {
		superseded, shared := Succeed(c.earlier, c.token, c.same)
		if Displaces(c.earlier, c.token) != c.displaces || fmt.Sprint(superseded, shared) != fmt.Sprint(c.superseded, c.shared) {
			t.Errorf("%s: got %v, %v", name, superseded, shared)
		}
	}
}
