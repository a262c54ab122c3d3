package lifecycle

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

const (
	configMap = `{"apiVersion":"v1","data":{"mode":"a"},"kind":"ConfigMap","metadata":{"name":"alpha","namespace":"shop"}}`
	drifted   = `{"apiVersion":"v1","data":{"mode":"b"},"kind":"ConfigMap","metadata":{"name":"alpha","namespace":"shop"}}`
)

var web = Form{Group: "kro.run", Kind: "Web", Scope: policy.Namespaced, Target: policy.Direct}

type (
	stateEdit  = func(*State)
	wantedEdit = func(*Wanted)
)

func edit[T any](value *T, edits []func(*T)) *T {
	for _, change := range edits {
		change(value)
	}
	return value
}

// applied is the state that a successful apply of configured leaves.
func applied(edits ...stateEdit) *State {
	return edit(&State{
		ID: "kro.run/Web/shop/one", Phase: artifact.PhaseReady, Objects: preview.Stored{"config": {JSON: configMap}, "off": {}},
		Record:  Record{Version: RecordVersion, Token: "first", Cluster: "here", Form: web},
		Private: Private{Digest: "d1"},
	}, edits)
}

func configured(edits ...wantedEdit) Wanted {
	return *edit(&Wanted{Identity: applied().Identity(), Objects: applied().Objects, Digest: "d1"}, edits)
}

func incomplete(s *State)    { s.Phase = artifact.PhaseIncomplete }
func resumable(s *State)     { s.Phase, s.Record.Resumable = artifact.PhaseIncomplete, true }
func imported(s *State)      { s.Private = Private{Imported: true} }
func clusterless(s *State)   { s.Record.Cluster, s.Record.Token = "", "" }
func ofComposition(s *State) { s.ID = "web" }

func renamed(w *Wanted)     { w.Identity.Name, w.Identity.ID = "two", "kro.run/Web/shop/two" }
func unknownName(w *Wanted) { w.Identity.Name, w.Identity.ID, w.Digest = "", "", "" }
func onKRO(w *Wanted)       { w.Identity.Target = policy.KRO }

func codes(problems diag.List) string {
	var texts []string
	for _, problem := range problems {
		texts = append(texts, string(problem.Severity)+" "+string(problem.Code))
	}
	return strings.Join(texts, ", ")
}

func TestPlan(t *testing.T) {
	keep, update, rewrite, replace := Change{Keep, true}, Change{Update, true}, Change{Update, false}, Change{Replace, false}
	noCluster := func(w *Wanted) { w.NoCluster = true }
	for name, test := range map[string]struct {
		prior      *State
		wanted     Wanted
		edited     bool
		connection Connection
		want       Change
		says       string
	}{
		"nothing yet":        {wanted: configured(), want: Change{Action: Create}},
		"nothing changed":    {prior: applied(), wanted: configured(), want: keep},
		"an argument":        {prior: applied(), wanted: configured(), edited: true, want: update},
		"the compiled plan":  {prior: applied(), wanted: configured(func(w *Wanted) { w.Digest = "d2" }), want: update},
		"drift":              {prior: applied(func(s *State) { s.Objects["config"] = preview.Text{JSON: drifted} }), wanted: configured(), want: update},
		"a failed update":    {prior: applied(incomplete), wanted: configured(), want: update},
		"an untainted retry": {prior: applied(resumable), wanted: configured(), want: rewrite},

		"the name":      {prior: applied(), wanted: configured(renamed), want: replace},
		"the namespace": {prior: applied(), wanted: configured(func(w *Wanted) { w.Identity.Namespace = "other" }), want: replace},
		"the group":     {prior: applied(), wanted: configured(func(w *Wanted) { w.Identity.Group = "other" }), want: replace},
		"the kind":      {prior: applied(), wanted: configured(func(w *Wanted) { w.Identity.Kind = "Other" }), want: replace},
		"the scope":     {prior: applied(), wanted: configured(func(w *Wanted) { w.Identity.Scope = policy.Cluster }), want: replace},
		"the target":    {prior: applied(), wanted: configured(onKRO), want: rewrite},

		"an unknown name":                 {prior: applied(), wanted: configured(unknownName), want: rewrite, says: "warning IDENTITY_UNKNOWN"},
		"an unknown name, another target": {prior: applied(), wanted: configured(unknownName, onKRO), want: rewrite, says: "warning IDENTITY_UNKNOWN"},
		"just imported":                   {prior: applied(imported), wanted: configured(), want: rewrite},
		"imported as something else":      {prior: applied(imported), wanted: configured(renamed), want: replace, says: "error IMPORT_MISMATCH"},

		"offline":                    {prior: applied(), wanted: configured(), connection: Offline, want: rewrite},
		"another configured cluster": {prior: applied(), wanted: configured(), connection: OtherConfigured, want: rewrite, says: "warning OTHER_CLUSTER"},
		"another ambient cluster":    {prior: applied(), wanted: configured(), connection: OtherAmbient, want: rewrite, says: "error OTHER_CLUSTER"},

		"still needs no cluster": {prior: applied(clusterless), wanted: configured(noCluster), want: keep},
		"now needs a cluster":    {prior: applied(clusterless), wanted: configured(), want: rewrite},
		"needs one no longer":    {prior: applied(), wanted: configured(noCluster), want: rewrite},
	} {
		if got, problems := Plan(test.prior, test.wanted, test.edited, test.connection); got != test.want || codes(problems) != test.says {
			t.Errorf("%s: got %+v, %q; want %+v, %q", name, got, codes(problems), test.want, test.says)
		}
	}
}

func TestStateAfterAnApply(t *testing.T) {
	ready := Outcome{Phase: artifact.PhaseReady, Cluster: "here", Token: "first"}
	nothing := Outcome{Phase: artifact.PhaseIncomplete}
	partly := Outcome{Phase: artifact.PhaseIncomplete, Cluster: "here", Token: "first", Done: []string{"config"}}
	elsewhere := Outcome{Phase: artifact.PhaseIncomplete, Cluster: "there", Token: "second"}
	edited := configured(func(w *Wanted) {
		w.Digest, w.Objects = "d2", preview.Stored{"config": {JSON: drifted}, "off": {JSON: configMap}}
	})
	planned := func(s *State) { s.Private.Successor = &Identity{} }

	for name, test := range map[string]struct{ got, want *State }{
		"a create":                    {Created(nil, configured(), ready), applied()},
		"a create that wrote nothing": {Created(nil, configured(), nothing), nil},
		"a create that wrote some": {Created(nil, configured(), partly), applied(resumable, func(s *State) {
			s.Objects, s.Private = preview.Stored{"config": {JSON: configMap}}, Private{}
		})},
		"a retry that wrote nothing remembers what was left": {Created(applied(planned), configured(), nothing), applied(resumable)},
		"a retry that succeeds":                              {Created(applied(resumable), configured(), ready), applied()},

		"an update ends being resumable or imported": {Updated(applied(resumable, imported, planned), configured(), ready), applied()},
		"an update that wrote nothing":               {Updated(applied(planned), edited, nothing), applied(incomplete)},
		"an update that wrote some": {Updated(applied(), edited, partly), applied(incomplete, func(s *State) {
			s.Objects["config"] = preview.Text{JSON: drifted}
		})},
		"a failed update stays resumable": {Updated(applied(resumable), configured(), partly), applied(resumable)},
		"a failed update on another cluster": {Updated(applied(), edited, elsewhere), applied(incomplete, func(s *State) {
			s.Objects, s.Record.Cluster, s.Record.Token = preview.Stored{}, "there", "second"
		})},
	} {
		if diff := cmp.Diff(test.want, test.got); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestARestoredUpdateLeavesTheDetailsAsTheyWere(t *testing.T) {
	withEntry := configured(func(w *Wanted) { w.Details.Entries = preview.TextOf(`{"db":["dbData"]}`) })
	restored := Outcome{Phase: artifact.PhaseIncomplete, Cluster: "here", Token: "first", Restored: true}
	if got := Updated(applied(), withEntry, restored).Details; got != applied().Details {
		t.Errorf("got %v", got)
	}
}

func TestWhichDeletesLeaveTheObjects(t *testing.T) {
	before := func(edits ...wantedEdit) stateEdit {
		return func(s *State) {
			s.Private.Successor = &edit(&Wanted{Identity: s.Identity()}, edits).Identity
		}
	}
	for name, test := range map[string]struct {
		state  *State
		leaves bool
		says   string
	}{
		"a destroy":                        {state: applied()},
		"a destroy after a failed create":  {state: applied(resumable)},
		"a replacement that was asked for": {state: applied(before())},
		"the retry of a failed create":     {state: applied(resumable, before()), leaves: true, says: "warning KEPT_FOR_REPLACEMENT"},
		"a retry under another name":       {state: applied(resumable, before(renamed))},
		"a retry on another target":        {state: applied(resumable, before(onKRO)), leaves: true, says: "warning KEPT_FOR_REPLACEMENT"},
		"a retry under an unknown name":    {state: applied(resumable, before(unknownName)), leaves: true, says: "warning IDENTITY_UNKNOWN"},
		"a composition's destroy":          {state: applied(ofComposition)},
		"a composition's replacement":      {state: applied(ofComposition, before()), leaves: true, says: "warning KEPT_FOR_REPLACEMENT"},
		"a renamed composition":            {state: applied(ofComposition, before(renamed))},
	} {
		if leaves, problems := test.state.KeepsObjectsForSuccessor(); leaves != test.leaves || codes(problems) != test.says {
			t.Errorf("%s: got %t, %q", name, leaves, codes(problems))
		}
	}
}

func TestStateAfterARead(t *testing.T) {
	seen := func(edits ...func(*Observation)) Observation {
		return *edit(&Observation{Found: true, Token: "first", Digest: "d1", Finished: true}, edits)
	}
	drift := func(d artifact.Drift) Observation {
		d.Ref = artifact.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "alpha"}
		return seen(func(o *Observation) { o.Drift = []artifact.Drift{d} })
	}
	showing := func(object preview.Text) *State { return applied(func(s *State) { s.Objects["config"] = object }) }
	changedMode := []artifact.FieldDrift{{Path: expr.Keys("data", "mode"), Live: "b"}}

	for name, test := range map[string]struct {
		prior *State
		seen  Observation
		want  *State
		says  string
	}{
		"as it was left":              {prior: applied(), seen: seen(), want: applied()},
		"gone":                        {prior: applied()},
		"created again":               {prior: applied(), seen: seen(func(o *Observation) { o.Token = "second" }), says: "warning SUPERSEDED"},
		"a killed update":             {prior: applied(), seen: seen(func(o *Observation) { o.Finished = false }), want: applied(incomplete)},
		"an update that state missed": {prior: applied(), seen: seen(func(o *Observation) { o.Digest = "d2" }), want: applied(incomplete)},
		"ready by now":                {prior: applied(resumable), seen: seen(), want: applied(resumable)},
		"a changed field":             {prior: applied(), seen: drift(artifact.Drift{Node: "config", Fields: changedMode}), want: showing(preview.Text{JSON: drifted})},
		"a missing object":            {prior: applied(), seen: drift(artifact.Drift{Node: "config", Missing: true}), want: showing(preview.Text{})},
		"drift outside the preview":   {prior: applied(), seen: drift(artifact.Drift{Node: "other", Missing: true}), want: applied(incomplete)},
	} {
		got, problems := Refreshed(test.prior, test.seen)
		if diff := cmp.Diff(test.want, got); diff != "" || codes(problems) != test.says {
			t.Errorf("%s: %q\n%s", name, codes(problems), diff)
		}
	}
}

func TestStateOfAnotherReleaseIsRefused(t *testing.T) {
	_, newerPrivate := DecodePrivate([]byte(`{"version":2,"more":true}`))
	for name, test := range map[string]struct {
		problems diag.List
		says     string
	}{
		"ours":                {applied().Check(), ""},
		"newer record":        {applied(func(s *State) { s.Record.Version++ }).Check(), "error UNSUPPORTED_VERSION"},
		"no record":           {applied(func(s *State) { s.Record = Record{} }).Check(), "error INVALID_DOCUMENT"},
		"no id":               {applied(func(s *State) { s.ID = "" }).Check(), "error INVALID_DOCUMENT"},
		"newer private state": {newerPrivate, "error UNSUPPORTED_VERSION"},
	} {
		if codes(test.problems) != test.says {
			t.Errorf("%s: got %v", name, test.problems)
		}
	}
}

func TestPrivateStateReadsBack(t *testing.T) {
	want := Private{Version: privateVersion, Digest: "d1", Imported: true, Successor: new(applied().Identity())}
	data, err := want.Encode()
	got, problems := DecodePrivate(data)
	if diff := cmp.Diff(want, got); diff != "" || err != nil || problems != nil {
		t.Error(diff, err, problems)
	}
}

func TestRefsNameWhatThePreviewNamesOutright(t *testing.T) {
	objects := preview.Stored{
		"collection": {JSON: `{"kind":{"apiVersion":"v1","kind":"Service","metadata":{"name":"kind"}}}`},
		"config":     {JSON: configMap},
		"inactive":   {},
		"live":       {JSON: `{"apiVersion":"v1","kind":"Secret","metadata":{"name":"${config.metadata.uid}"}}`},
	}
	want := []artifact.Ref{{APIVersion: "v1", Kind: "Service", Name: "kind"}, {APIVersion: "v1", Kind: "ConfigMap", Namespace: "shop", Name: "alpha"}}
	if diff := cmp.Diff(want, objects.Refs()); diff != "" {
		t.Error(diff)
	}
}
