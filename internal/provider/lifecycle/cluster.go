package lifecycle

import (
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Connection says how the cluster now connected stands to the one that a resource is on.
type Connection int

// The connections.
const (
	// Same is the resource's own cluster, or any if it has nothing in one.
	Same Connection = iota
	// Offline means that the provider block has an unknown argument.
	Offline
	// OtherConfigured is another cluster, which the configuration asks for.
	OtherConfigured
	// OtherAmbient is another cluster, to which the user's kubeconfig happens to point.
	OtherAmbient
)

// Meet reports what it means for a resource to meet the connection. Only an
// ambient one is an error: a switched kubectl context must not move anything.
func (s *State) Meet(connection Connection) diag.List {
	switch connection {
	case OtherAmbient:
		return diag.List{diag.Errorf(diag.OtherCluster, "%s is on another cluster than the one that the kubeconfig now points to", s.Owner()).
			Fix("Switch back to its context. To move it to this cluster, name the cluster in the provider block, " +
				"with config_context or host. Nothing was changed.")}
	case OtherConfigured:
		return diag.List{diag.Warningf(diag.OtherCluster, "%s was made on another cluster than the one now configured", s.Owner()).
			Fix("An apply creates it on this cluster, and a destroy only forgets it. Whatever the other cluster still has of it is left alone.")}
	default:
		return nil
	}
}
