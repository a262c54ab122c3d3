package k8sops_test

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

func TestADeleteInFlightSparesWhatALaterRunDeclares(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha", "data"))
	f.apply("{}")
	uid, later := f.UID("ConfigMap", "data"), *f
	later.proxy = faultproxy.New(t, testcluster.Shared(t).Config())
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("delete"), Times: 1, Fault: faultproxy.Before(func() { later.apply("{}") })})

	f.define(configMaps("alpha"))
	f.refused("{}", diag.InventoryChanged)
	f.Get("ConfigMap", "data").MustHave(".metadata.uid", uid)
	later.mustBeQuiet("{}")
}

func TestACreateInFlightDuringADeletionIsTakenBack(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha"))
	f.apply("{}")
	deleter := *f
	deleter.proxy = faultproxy.New(t, testcluster.Shared(t).Config())
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.All(faultproxy.Writes, faultproxy.Named("beta")), Times: 1, Fault: faultproxy.Before(deleter.destroy)})

	f.define(configMaps("alpha", "beta", "gamma: after: [beta]"))
	f.refused("{}", diag.InventoryChanged)
	f.equal("objects left", 0, len(f.List("ConfigMap", ownership.ManagedLabel)))
}

func TestTwoStatesShareAnInstanceOnlyWhileTheyAgree(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha"))
	first := f.apply("{}").Token
	second, third := *f, *f
	second.options.Token, third.options.Token = "", ""
	const other = "spec: {data: {mode: b}}"
	third.mustReport(third.dryRun(other, "alpha"), diag.SeverityError, diag.ObjectExists, f.plan.Owner.ID())
	third.refused(other, diag.ObjectExists)

	token := second.apply("{}").Token
	f.equal("tokens", []string{first, token}, []string{f.refresh().Token, second.refresh().Token})
	f.destroy()
	f.Get("ConfigMap", "alpha").MustHave(".data.mode", "a")

	second.apply(other)
	f.equal("token that the first state finds", token, f.refresh().Token)
	f.refused("{}", diag.ObjectExists)
	f.Get("ConfigMap", "alpha").MustHave(".data.mode", "b")
}

func TestARollbackInFlightSparesWhatALaterRunDeclares(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha"))
	f.apply("{}")
	f.define(configMaps("alpha", "data", "last: after: [data]"))
	later := *f
	later.proxy = faultproxy.New(t, testcluster.Shared(t).Config())
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Named("last"), Fault: faultproxy.Forbidden})
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("delete"), Times: 1, Fault: faultproxy.Before(func() { later.apply("{}") })})

	f.options.Rollback = true
	f.refused("{}", diag.InventoryChanged)
	later.mustBeQuiet("{}")
}
