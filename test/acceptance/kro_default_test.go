package acceptance

import (
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// optionalFields has a null in each kind of place. The ConfigMap carries the graph's digest, as the account waits for it.
const optionalFields = `
composition {
  schema = { tier = "string", notes = "map[string]string" }
}
resource "config" {
  template = {
    apiVersion = "v1"
    kind       = "ConfigMap"
    metadata   = { name = "config", labels = { tier = schema.spec.tier }, annotations = schema.spec.notes }
    data       = schema.spec.notes
  }
}
resource "account" {
  after_ready = ["config"]
  template = {
    apiVersion = "v1"
    kind       = "ServiceAccount"
    metadata   = { name = "account", annotations = schema.spec.notes }
    secrets    = [{ name = "first" }, schema.spec.tier == null ? null : { name = schema.spec.tier }]
  }
}`

func hclRunsOnADefaultKRO(t *testing.T, c *cluster.Cluster) {
	a := newKROApp(t, c)
	a.define("source_hcl = "+tfcli.Quote(optionalFields), kroInstance("shop", `spec = { tier = "web", notes = { k = "v" } }`))
	a.Apply()
	a.k.Get("ConfigMap", "config").MustHave(".metadata.labels.tier", "web").MustHave(".data.k", "v")
	a.k.Get("ServiceAccount", "account").MustHave(".secrets[*].name", "first web")

	a.edit(`tier = "web", notes = { k = "v" }`, "")
	a.Apply()
	config := a.k.Get("ConfigMap", "config")
	if _, labelled := config.GetLabels()["tier"]; labelled || config.Object["data"] != nil {
		t.Errorf("the fields that are not set were written: %v", config.Object)
	}
	a.k.Get("ServiceAccount", "account").MustHave(".secrets[*].name", "first")
	a.Destroy()
}

// The first release wrote HCL's nulls as omit(), just as this CEL has them.
func TestKROGraphWithoutOmitChangesNoChild(t *testing.T) {
	a := parallelKROApp(t)
	const notes = `"$${has(schema.spec.notes) ? schema.spec.notes : omit()}"`
	withOmit := `
schema = { tier = "string", notes = "map[string]string" }
resources = {
  config = { template = {
    apiVersion = "v1", kind = "ConfigMap", data = ` + notes + `
    metadata = { name = "config", labels = { tier = "$${has(schema.spec.tier) ? schema.spec.tier : omit()}" }, annotations = ` + notes + ` }
  } }
  account = { after_ready = ["config"], template = {
    apiVersion = "v1", kind = "ServiceAccount"
    metadata = { name = "account", annotations = ` + notes + ` }
    secrets  = [{ name = "first" }, "$${has(schema.spec.tier) ? {'name': schema.spec.tier} : omit()}"]
  } }
}`
	a.define(withOmit, kroInstance("shop", ""))
	a.Apply()
	graph := func() string { return a.k.Get(rgdKind, a.name).Field(".spec.resources") }
	before, config, account := graph(), a.k.Get("ConfigMap", "config"), a.k.Get("ServiceAccount", "account")

	a.edit(withOmit, "source_hcl = "+tfcli.Quote(optionalFields))
	a.Apply()
	if after := graph(); !strings.Contains(before, "omit()") || strings.Contains(after, "omit()") {
		t.Fatalf("the graph went from %s to %s", before, after)
	}
	a.k.Get("ConfigMap", "config").MustHave(".metadata.annotations", config.Field(".metadata.annotations")).MustHave(".metadata.labels", config.Field(".metadata.labels"))
	a.k.Get("ServiceAccount", "account").MustHave(".metadata.annotations", account.Field(".metadata.annotations")).MustHave(".secrets[*].name", "first")
	a.Destroy()
}
