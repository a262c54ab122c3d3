package acceptance

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestWhatOthersDoToOurFieldsShowsInThePlanAndIsSettledByOneApply(t *testing.T) {
	a := newDirectApp(t)
	const service = "front: {template: {apiVersion: v1, kind: Service, metadata: {name: front}, spec: {selector: {app: web}, ports: [{name: http, port: 80}]}}}\n"
	// A paused Deployment has no Pods to start.
	a.instance("shop", service+workloadEntry("Deployment", "scaled", "paused: true, replicas: 2", "image: one")+
		workloadEntry("Deployment", "replaced", "paused: true", "image: one"),
		`apply_overrides = { replaced = { strategy = "replace" } }`)
	a.Apply()
	a.k.Patch("Service", "front", "spec: {selector: {track: canary}, ports: [{name: http, port: 81}]}")
	a.k.Patch("Deployment", "scaled", "spec: {replicas: 6}", "scale")
	a.k.Apply("{apiVersion: apps/v1, kind: Deployment, metadata: {name: replaced}, spec: {template: {spec: {hostNetwork: true, containers: [{name: debug, image: debug}]}}}}")
	a.edit("shop.yaml", ", replicas: 2", "")

	plan := a.Plan()
	plan.MustSay(`- track = "canary"`, "- hostNetwork = true", `"debug"`)
	plan.MustHaveWarning(diag.FieldDisplaced, "spec.ports[0]").MustHaveWarning(diag.FieldKept, "spec.replicas")
	a.Apply(plan.File)
	a.k.Get("Service", "front").MustHave(".spec.selector", `{"app":"web"}`).MustHave(".spec.ports[*].port", "80")
	a.k.Get("Deployment", "scaled").MustHave(".spec.replicas", "6")
	a.k.Get("Deployment", "replaced").MustHave(".spec.template.spec.hostNetwork", "").MustHave(".spec.template.spec.containers[*].image", "one")
	a.MustBeQuiet()
}
