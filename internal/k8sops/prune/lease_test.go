package prune

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

func lease(name, holder string, seconds int, age time.Duration) string {
	return fmt.Sprintf("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: %s}, spec: {holderIdentity: %q, leaseDurationSeconds: %d, renewTime: %q}}",
		name, holder, seconds, time.Now().Add(-age).UTC().Format(metav1.RFC3339Micro))
}

func TestLeftoverLeasesDoNotKeepANamespace(t *testing.T) {
	f := newFixture(t)
	f.ownInventoryNamespace()
	f.Apply(lease("released", "", 3600, 0))
	f.Apply(lease("long-expired", "gone", 3600, 2*time.Hour))
	f.Apply(lease("never-renewed", "killed", 1, 0))
	if result := f.mustEnd(artifact.DeletionComplete); len(result.Retained) > 0 {
		t.Fatal(result.Diagnostics())
	}
	f.MustBeGone("Namespace", f.Namespace)
}

func TestAHeldLeaseKeepsANamespace(t *testing.T) {
	for name, arrange := range map[string]func(*fixture){
		"a long lock": func(f *fixture) { f.Apply(lease("leader", "someone", 3600, 0)) },
		"a live leader": func(f *fixture) {
			f.Apply(lease("leader", "someone", 1, 0))
			renew := faultproxy.Before(func() { f.Apply(lease("leader", "someone", 1, 0)) })
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Named("leader"), Fault: renew})
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.ownInventoryNamespace()
			arrange(f)
			f.mustKeepBy(artifact.RetainedOccupied, f.Namespace, "leader")
		})
	}
}
