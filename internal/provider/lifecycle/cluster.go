package lifecycle

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// Connection says how the connected cluster relates to the one that a resource is on.
type Connection int

// The connections.
const (
	// Same is the resource's own cluster, or any if it has nothing in one.
	Same Connection = iota
	// Offline means that the provider block has an unknown argument.
	Offline
	// OtherConfigured is another cluster that the configuration asks for, or
	// one that was rebuilt under the same kubeconfig context.
	OtherConfigured
	// OtherAmbient is another cluster, to which the user's kubeconfig happens to point.
	OtherAmbient
	// OtherContext is another cluster, reached because the kubeconfig's current context has changed.
	OtherContext
	// ChangedSinceRefresh means that the cluster has changed since the resource
	// was last read, although the provider block has not. Any plan is out of date.
	ChangedSinceRefresh
)

// Location is what is known of the connected cluster. The zero Location is offline.
type Location struct {
	// Arguments is a digest of the provider block's arguments that choose a cluster.
	Arguments string
	// Own means that this is the resource's cluster.
	Own bool
	// Ambient means that no argument and no KUBE_* variable chose the cluster.
	Ambient bool
	// Context is the kubeconfig context in use, if any. FollowsCurrentContext
	// means that only the kubeconfig's current-context chose it.
	Context               string
	FollowsCurrentContext bool
	// KubeconfigHasOwn means that another entry of the kubeconfig has the address of the resource's cluster.
	KubeconfigHasOwn bool
}

// lastConnectionVersion is the format version of LastConnection.
const lastConnectionVersion = 1

// LastConnection is what a resource remembers of the connection of its last read
// or write. State that an earlier release wrote has none until its first refresh.
type LastConnection struct {
	Version int `json:"version"`
	// Context is the one through which the resource's own cluster was last
	// reached. It is nil if that is not known, and empty if there was no kubeconfig.
	Context *string `json:"context,omitempty"`
	// Arguments is empty if the last read was offline.
	Arguments string `json:"arguments,omitempty"`
	// Elsewhere means that the last read was on another cluster.
	Elsewhere bool `json:"elsewhere,omitempty"`
}

// DecodeLastConnection reads a LastConnection, of which there may be none.
func DecodeLastConnection(data []byte) (LastConnection, diag.List) {
	var last LastConnection
	if len(data) == 0 {
		return last, nil
	}
	err := canon.UnmarshalVersioned(data, "resource's last connection", lastConnectionVersion, &last)
	return last, diag.From(err, diag.InvalidDocument)
}

// Encode is the inverse of DecodeLastConnection.
func (l LastConnection) Encode() ([]byte, error) {
	l.Version = lastConnectionVersion
	return canon.Marshal(l)
}

// At returns what is remembered after a read or a write at a location.
func (l LastConnection) At(location Location) LastConnection {
	l.Arguments, l.Elsewhere = location.Arguments, !location.Own && location != Location{}
	if location.Own {
		l.Context = &location.Context
	}
	return l
}

// UsedAnotherContext reports whether the resource's cluster is known to have been reached through another context.
func (l LastConnection) UsedAnotherContext(context string) bool {
	return l.Context != nil && *l.Context != context
}

// Compare says how a location relates to the cluster that the resource is on.
func (s *State) Compare(location Location) Connection {
	if !s.InCluster() {
		return Same
	}
	last := s.Private.LastConnection
	// Without a recorded context: if the kubeconfig still lists the resource's cluster, the user has switched away from it.
	switchedContext := last.UsedAnotherContext(location.Context) || last.Context == nil && location.KubeconfigHasOwn
	switch {
	case location == Location{}:
		return Offline
	case !location.Own && location.Ambient:
		return OtherAmbient
	case !location.Own && location.FollowsCurrentContext && switchedContext:
		return OtherContext
	// The provider block is as at the last refresh, but it leads to the resource's cluster now and did not then,
	// or the other way round. The refreshed state is all that a saved plan passes on to its apply.
	case location.Arguments == last.Arguments && location.Own == last.Elsewhere:
		return ChangedSinceRefresh
	case !location.Own:
		return OtherConfigured
	default:
		return Same
	}
}

// CheckConnection reports what the connection means for the resource. Only a
// change that the configuration asks for may move it to another cluster.
func (s *State) CheckConnection(connection Connection) diag.List {
	switch connection {
	case OtherAmbient, OtherContext:
		context := "its context"
		if last := s.Private.LastConnection.Context; connection == OtherContext && last != nil && *last != "" {
			context = "the context " + diag.Quoted([]string{*last})
		}
		return diag.List{diag.Errorf(diag.OtherCluster, "%s is on another cluster than the one that the kubeconfig now points to", s.Owner()).
			Fix("Switch back to %s. To move it to this cluster, name the cluster in the provider block, "+
				"with config_context or host. Nothing was changed.", context)}
	case ChangedSinceRefresh:
		return diag.List{diag.Errorf(diag.OtherCluster, "the connection leads to another cluster than when %s was last refreshed, so the plan is out of date", s.Owner()).
			Fix("Connect to the cluster that the plan was made for, or make a new plan, without -refresh=false. Nothing was changed.")}
	case OtherConfigured:
		return diag.List{diag.Warningf(diag.OtherCluster, "%s was made on another cluster than the one now configured", s.Owner()).
			Fix("An apply creates it on this cluster, and a destroy only forgets it. Whatever the other cluster still has of it is left alone.")}
	default:
		return nil
	}
}
