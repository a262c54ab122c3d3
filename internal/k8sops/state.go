package k8sops

import (
	"context"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/status"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

func stateOf(stored artifact.Inventory) State {
	state := State{
		Found: true, Owner: stored.Owner, Target: stored.Target, Moving: stored.Moving, Host: stored.Host, Token: stored.Token,
		Digests: stored.Digests, Phase: stored.Phase, Arguments: stored.Arguments, Objects: make([]Object, len(stored.Entries)),
	}
	for i, entry := range stored.Entries {
		state.Objects[i] = Object{Ref: entry.Ref, Node: entry.Node, Role: entry.Role}
	}
	return state
}

// addStatus gives a state its present status and health, and each of its objects theirs. InHand holds objects that have been read already.
func (s *State) addStatus(ctx context.Context, statuses status.Reader, stored artifact.Inventory, inHand map[artifact.Key]cluster.Object, reporter *report.Reporter) (err error) {
	get := status.EachOnce(statuses.Getter(stored.Entries, inHand))
	health, verdicts := statuses.Health(ctx, stored, get)
	s.Health, s.KnowsReadiness = health, stored.RecordsReadiness()
	for i, verdict := range verdicts {
		s.Objects[i].Health = verdict.State
		if verdict.State != readiness.Ready {
			s.Objects[i].Reason, s.Objects[i].Missing = verdict.Reason, verdict == status.Missing
		}
	}
	s.Status, err = statuses.Compute(ctx, stored, get, reporter)
	return err
}
