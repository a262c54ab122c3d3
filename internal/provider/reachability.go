package provider

import (
	"context"
	"sync"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
)

// probeTimeout bounds how long a plan waits for a cluster that does not answer.
const probeTimeout = 15 * time.Second

// reachability finds out once in a run whether a dry run is possible.
type reachability struct {
	probe    sync.Once
	warnings diag.List
}

// check returns nil if the cluster answers, and otherwise the warnings that the dry run is skipped.
func (r *reachability) check(ctx context.Context, cluster *engine.Cluster) diag.List {
	r.probe.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, probeTimeout)
		defer cancel()
		_, problems := cluster.Locate(ctx)
		for _, problem := range problems {
			r.warnings.Add(diag.Warningf(diag.DryRunSkipped, "%s", problem.Message).
				Fix("The preview is complete, but the apply needs the cluster. To plan without one and without this warning, set dry_run = false."))
		}
	})
	return r.warnings
}
