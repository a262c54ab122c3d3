package acceptance

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

func mustLog(t *testing.T, log string, lines ...string) {
	t.Helper()
	for _, line := range lines {
		if !regexp.MustCompile(line).MatchString(log) {
			t.Errorf("no line of the log matches %s", line)
		}
	}
}

func TestTheProviderLogsEachWriteWaitAndRetryWithItsReason(t *testing.T) {
	t.Parallel()
	g := newGated(t, tfcli.New(t, tfcli.Tofu))
	proxy := faultproxy.New(t, cluster.Shared(t).Config())
	proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("typekro-gated-shop")), Times: 1, Fault: faultproxy.LostReply})
	g.Connect(proxy.Config())
	log := g.Trace()
	g.edit("gated = false", "gated = true")
	run := g.StartApply()
	g.k.Await("ConfigMap", "first")
	kube.Eventually(t, func() error {
		if !strings.Contains(log(), "waiting:") {
			return errors.New("the apply has not logged a wait")
		}
		return nil
	})
	g.k.Patch("ConfigMap", "first", "metadata: {labels: {open: 'yes'}}")
	run.Wait().MustSucceed()
	mustLog(t, log(), `writing:.*object="ConfigMap \S+/first"`, `writing:.*reason=`, `waiting:.*reason=.*ready_when`, `retrying:.*reason=`)
}

func TestTheCLILogsOnlyWithVerbose(t *testing.T) {
	s := directStandalone(t)
	mustLog(t, s.exits(0, s.on("deploy", "--verbose")...).Stderr, `msg=writing verb=create object="Deployment \S+" reason=`, `msg=ready`)
	if quiet := s.exits(0, "delete", s.kind+"/shop").Stderr; regexp.MustCompile(`msg=`).MatchString(quiet) {
		t.Errorf("it logged: %s", quiet)
	}
}
