package lifecycle

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCompare(t *testing.T) {
	// The resource was made through a kubeconfig's path, with the current context staging.
	made := Location{Own: true, Arguments: "path", Context: "staging", FollowsCurrentContext: true}
	at := func(edits ...func(*Location)) Location { return *edit(new(made), edits) }
	other := func(l *Location) { l.Own = false }
	switched := func(l *Location) { l.Context = "production" }
	named := func(l *Location) { l.Arguments, l.FollowsCurrentContext = "context", false }
	ambient := func(l *Location) { l.Arguments, l.Ambient = "none", true }
	stillListed := func(l *Location) { l.KubeconfigHasOwn = true }

	for name, test := range map[string]struct {
		// earlier lists the reads and writes so far.
		earlier           []Location
		now               Location
		refreshed, unread Connection
	}{
		"nothing changed":                 {[]Location{made}, made, Same, Same},
		"offline":                         {[]Location{made}, Location{}, Offline, Offline},
		"a renamed context":               {[]Location{made}, at(switched), Same, Same},
		"another current context":         {[]Location{made}, at(other, switched), OtherContext, OtherContext},
		"another context, by name":        {[]Location{made}, at(other, switched, named), OtherConfigured, OtherConfigured},
		"rebuilt":                         {[]Location{made}, at(other), OtherConfigured, ChangedSinceRefresh},
		"rebuilt, ambient":                {[]Location{made}, at(other, ambient), OtherAmbient, OtherAmbient},
		"rebuilt after a rename":          {[]Location{made, at(switched)}, at(other, switched), OtherConfigured, ChangedSinceRefresh},
		"rebuilt after an offline plan":   {[]Location{made, {}}, at(other), OtherConfigured, OtherConfigured},
		"switched after an offline plan":  {[]Location{made, {}}, at(other, switched), OtherContext, OtherContext},
		"back after a plan for another":   {[]Location{made, at(other)}, made, Same, ChangedSinceRefresh},
		"no longer named":                 {[]Location{made, at(other, switched, named)}, at(other, switched), OtherContext, OtherContext},
		"an older state":                  {nil, made, Same, Same},
		"an older state, rebuilt":         {nil, at(other), OtherConfigured, OtherConfigured},
		"an older state, another context": {nil, at(other, switched, stillListed), OtherContext, OtherContext},
	} {
		state := applied()
		last := &state.Private.LastConnection
		for _, location := range test.earlier {
			*last = last.At(location)
		}
		unread := state.Compare(test.now)
		*last = last.At(test.now)
		if refreshed := state.Compare(test.now); refreshed != test.refreshed || unread != test.unread {
			t.Errorf("%s: got %d after a refresh and %d without, want %d and %d", name, refreshed, unread, test.refreshed, test.unread)
		}
	}
	if got := applied(clusterless).Compare(Location{}); got != Same {
		t.Errorf("a resource with nothing in a cluster gives %d", got)
	}
}

func TestTheLastConnectionOfEachVersionOpens(t *testing.T) {
	const stored = `{"arguments":"0a1b","context":"staging","elsewhere":true,"version":1}`
	got, problems := DecodeLastConnection([]byte(stored))
	if diff := cmp.Diff(LastConnection{Version: 1, Context: new("staging"), Arguments: "0a1b", Elsewhere: true}, got); diff != "" || problems != nil {
		t.Error(diff, problems)
	}
	if encoded, err := got.Encode(); string(encoded) != stored {
		t.Errorf("got %s, %v", encoded, err)
	}
	if _, problems := DecodeLastConnection([]byte(`{"version":99}`)); codes(problems) != "error UNSUPPORTED_VERSION" {
		t.Errorf("a newer one gives %v", problems)
	}
}
