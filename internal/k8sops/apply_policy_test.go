package k8sops_test

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/changes"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/ownership"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
)

// deployment defines an idle Deployment, with more fields for its spec and its container.
func deployment(options, spec, container string) string {
	return fmt.Sprintf(`resources: {web: {%s template: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {%s replicas: 0,
selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, %s}]}}}}}}`, options, spec, container)
}

const container = ".spec.template.spec.containers[0]"

func TestEachStrategyWithdrawsOurFieldsAndKeepsThoseOfOthers(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ first, then, env string }{
		"merge":       {"{}", "{}", "KEEP THEIRS"},
		"strategic":   {"{patch_type: strategic}", "{patch_type: strategic}", "KEEP THEIRS"},
		"server-side": {"{strategy: server-side-apply}", "{strategy: server-side-apply}", "KEEP THEIRS"},
		"moving over": {"{}", "{strategy: server-side-apply, field_manager: new}", "KEEP THEIRS"},
		"moving back": {"{strategy: server-side-apply}", "{}", "KEEP THEIRS"},
		"replace":     {"{strategy: replace}", "{strategy: replace}", "KEEP"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			const ignore = "ignore_fields: [spec.minReadySeconds],"
			f.define(deployment(ignore, "minReadySeconds: 1,", "image: 'web:1', env: [{name: KEEP, value: ''}, {name: GO, value: x}], livenessProbe: {httpGet: {port: 80}}"))
			f.apply("apply: " + c.first)
			f.Apply("{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {minReadySeconds: 5, template: {spec: {containers: [{name: web, env: [{name: THEIRS, value: t}]}]}}}}")
			if name == "replace" {
				f.mustDrift("web spec.template.spec.containers[0].env[2]=map[name:THEIRS value:t]")
			} else {
				f.mustBeQuiet("apply: " + c.first)
			}

			f.define(deployment(ignore, "minReadySeconds: 1,", "image: 'web:2', env: [{name: KEEP, value: ''}], resources: {limits: {memory: 1024Mi}}"))
			f.equal("dry run", diag.List(nil), f.dryRun("apply: "+c.then, "web"))
			f.apply("apply: " + c.then)
			f.Get("Deployment", "web").MustHave(container+".env[*].name", c.env).MustHave(container+".livenessProbe", "").
				MustHave(container+".image", "web:2").MustHave(".spec.minReadySeconds", "5")
			f.mustBeQuiet("apply: " + c.then)
		})
	}
}

func TestDriftIsFoundAndRepaired(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.Webhook("configmaps", func(object *unstructured.Unstructured) error {
		if object.GetName() == "edited" {
			return unstructured.SetNestedField(object.Object, "by-admission", "data", "mode")
		}
		return nil
	})
	f.define(configMaps("alpha", "beta", "edited", "loose: lifecycle: {management: cooperative}"))
	f.apply("{}")
	f.Patch("ConfigMap", "loose", "data: {mode: theirs}")
	f.Patch("ConfigMap", "alpha", "data: {extra: theirs}")
	f.mustBeQuiet("{}")

	f.Patch("ConfigMap", "alpha", "data: {mode: b}")
	f.Delete("ConfigMap", "beta")
	f.mustDrift("alpha data.mode=b", "beta missing")
	f.refused("apply: {strategy: server-side-apply}", diag.FieldConflict, ".data.mode")
	f.apply("apply: {strategy: server-side-apply, field_conflict_policy: force-owned-fields}")
	f.Get("ConfigMap", "alpha").MustHave(".data.mode", "a").MustHave(".data.extra", "theirs")
	f.Get("ConfigMap", "loose").MustHave(".data.mode", "theirs")
	f.mustDrift()

	_, problems := f.try("{apply: {strategy: create-only}, spec: {data: {mode: c}}}")
	f.mustReport(problems, diag.SeverityWarning, diag.NotUpdated, "data.mode")
	f.apply("spec: {data: {mode: c}}")
	f.Get("ConfigMap", "loose").MustHave(".data.mode", "c")

	f.Patch("ConfigMap", "loose", "data: {mode: theirs}")
	f.apply("spec: {data: {mode: c}}")
	f.define(configMaps("loose"))
	f.apply("spec: {data: {mode: c}}")
	f.Get("ConfigMap", "loose").MustHave(".data.mode", "c")

	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Resource("configmaps"), Fault: faultproxy.Forbidden})
	ctx, executor := f.start()
	_, problems = executor.Refresh(ctx, f.plan.Owner, f.options.Caller)
	f.mustReport(problems, diag.SeverityError, diag.Forbidden, "configmaps")
}

func TestAnObjectIsMadeAnewOnlyWhenPolicyAndPlanSaySo(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`
schema: {mode: string}
resources:
	fixed: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: fixed}, immutable: true, data: {mode: "${schema.spec.mode}"}}}
	child: {owned_by: fixed, template: {apiVersion: v1, kind: ConfigMap, metadata: {name: child}}}
`)
	f.apply("spec: {mode: a}")
	fixed, child := f.UID("ConfigMap", "fixed"), f.UID("ConfigMap", "child")
	const recreate = "{spec: {mode: b}, apply: {immutable_field_policy: recreate}}"
	f.mustReport(f.dryRun("spec: {mode: b}", "fixed"), diag.SeverityError, diag.ImmutableField, "data")
	f.mustReport(f.dryRun(recreate, "fixed"), diag.SeverityWarning, diag.ImmutableField, "data")
	f.refused("spec: {mode: b}", diag.ImmutableField)
	f.options.Approval = changes.Approve(changes.Snapshot{}, changes.Snapshot{}, changes.Protection{})
	f.refused(recreate, diag.ImmutableField, "The plan did not say")
	f.equal("UID", fixed, f.UID("ConfigMap", "fixed"))

	planned := changes.Snapshot{
		Objects:  []changes.Object{{Node: "fixed", Ref: artifact.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: f.Namespace, Name: "fixed"}}},
		Policies: map[string]changes.Policy{"fixed": {Recreate: true}},
	}
	f.options.Approval = changes.Approve(planned, planned, changes.Protection{})
	f.apply(recreate)
	owner := f.Get("ConfigMap", "fixed").MustHave(".data.mode", "b").Field(".metadata.uid")
	f.Get("ConfigMap", "child").MustHave(".metadata.uid", child).MustHave(".metadata.ownerReferences[*].uid", owner)
}

func TestAnImmutableSpecFieldIsKept(t *testing.T) {
	onBothTargets(t, func(_ *testing.T, f *fixture) {
		f.define(`{generated_crd: delete-when-unused, schema: {zone: "string | immutable=true"}, resources: {a: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}}}`)
		f.apply("spec: {zone: north}")
		f.mustReport(f.dryRun("spec: {zone: south}", artifact.InstanceID), diag.SeverityError, diag.ImmutableField, "spec.zone")
		f.refused("spec: {zone: south}", diag.ImmutableField, "spec.zone")
		f.destroy()
	})
}

func TestAdoptionKeepsTheObjectAndItsOtherFields(t *testing.T) {
	t.Parallel()
	for _, strategy := range []policy.ApplyStrategy{policy.CreateOrPatch, policy.ServerSideApply} {
		t.Run(string(strategy), func(t *testing.T) {
			f := newFixture(t, policy.Direct)
			apply := "apply: {strategy: " + string(strategy) + "}\n"
			uid := f.Apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: alpha}, data: {a: '1', b: '2', theirs: '3'}}").Field(".metadata.uid")
			f.define(configMaps("alpha"))
			f.mustReport(f.dryRun(apply, "alpha"), diag.SeverityError, diag.ObjectExists)
			f.equal("token", "", f.refused(apply, diag.ObjectExists).Token)
			f.apply("apply: {existing_resource: warn}")
			f.Get("ConfigMap", "alpha").MustHave(".metadata.annotations", "")

			f.define(configMaps("alpha: lifecycle: {creation: adopt, deletion: retain}"))
			f.mustReport(f.dryRun(apply, "alpha"), diag.SeverityWarning, diag.ObjectAdopted, "data.mode")
			f.apply(apply + "spec: {data: {a: '1', b: '2'}}")
			f.apply(apply + "spec: {data: {a: '1'}}")
			f.destroy()
			f.Get("ConfigMap", "alpha").MustHave(".metadata.uid", uid).MustHave(".data", `{"a":"1","theirs":"3"}`)
		})
	}
}

func TestTheAdoptionOfANamespacePromisesToKeepIt(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`resources: {home: {lifecycle: {creation: adopt}, template: {apiVersion: v1, kind: Namespace, metadata: {name: "${schema.metadata.namespace}"}}}}`)
	f.mustReport(f.dryRun("{}", "home"), diag.SeverityWarning, diag.ObjectAdopted, "never deleted")
	f.apply("{}")
	f.destroy()
	f.Get("Namespace", f.Namespace).MustHave(".status.phase", "Active")
}

func TestASharedObjectGoesWithItsLastConsumer(t *testing.T) {
	f := newFixture(t, policy.Direct)
	shared := configMaps("common: lifecycle: {shared_scope: team, deletion: delete-when-unused, unused_evidence: consumers}")
	other := *f
	other.kind += "b"
	f.define(shared)
	f.apply("{}")
	other.define(configMaps("common: lifecycle: {creation: adopt}"))
	other.refused("{}", diag.ObjectExists, f.plan.Owner.ID())
	other.define(shared)
	other.apply("{}")
	f.mustBeQuiet("{}")

	f.destroy()
	other.mustBeQuiet("{}")
	other.destroy()
	f.MustBeGone("ConfigMap", "common")
}

func TestANewCreateResumesAndTheOldTokenDeletesNothing(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha", "old"))
	f.apply("{}")
	uid, before := f.UID("ConfigMap", "alpha"), *f

	f.define(`resources: {renamed: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: alpha}}}}`)
	f.forgetUnfinished()
	ctx, executor := f.start()
	result, problems := executor.Apply(ctx, f.compile("{}"), f.options)
	f.mustReport(problems, diag.SeverityWarning, diag.Resumed)
	f.MustBeGone("ConfigMap", "old")
	_, problems = executor.Apply(ctx, f.plan, f.options)
	f.mustReport(problems, diag.SeverityError, diag.DuplicateCreate)

	before.destroy()
	f.Get("ConfigMap", "alpha").MustHave(".metadata.uid", uid).MustHave(".data", "")
	f.options.Token = result.Token
	f.destroy()
	f.MustBeGone("ConfigMap", "alpha")
}

func TestALostInventoryStrandsNothing(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha", "beta", "gamma"))
	f.apply("{}")
	f.Delete("ConfigMap", f.inventory())
	state := f.refresh()
	f.equal("state", []any{true, artifact.PhaseIncomplete, 3}, []any{state.Found, state.Phase, len(state.Objects)})
	f.define(configMaps("alpha", "beta"))
	f.apply("{}")
	f.MustBeGone("ConfigMap", "gamma")

	f.Delete("ConfigMap", f.inventory())
	f.options.Token = ""
	f.define(configMaps("alpha"))
	f.apply("{}")
	f.MustBeGone("ConfigMap", "beta")

	f.Delete("ConfigMap", f.inventory())
	f.destroy()
	f.MustBeGone("ConfigMap", "alpha")
}

func TestHostsDoNotChangeEachOthersInstances(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha"))
	as := func(caller k8sops.Caller) *fixture {
		f.options.Caller = caller
		return f
	}
	standalone := k8sops.Caller{Host: policy.Standalone}
	first := as(standalone).apply("{}")
	f.equal("token", first.Token, as(standalone).apply("spec: {data: {mode: b}}").Token)
	as(k8sops.Caller{Host: policy.Terraform}).refused("{}", diag.ManagedElsewhere, "Import it")

	ctx, executor := f.start()
	owner, err := artifact.ParseOwner(f.plan.Owner.ID())
	if err != nil {
		t.Fatal(err)
	}
	as(k8sops.Caller{Host: policy.Terraform, Token: must(executor.Import(ctx, owner))(f).Token}).apply("{}")
	as(standalone).refused("{}", diag.ManagedElsewhere)
	_, problems := executor.Delete(ctx, owner, k8sops.DeleteOptions{Caller: standalone})
	f.mustReport(problems, diag.SeverityError, diag.ManagedElsewhere)

	standalone.Override = true
	as(standalone).destroy()
	ctx, executor = f.start()
	_, problems = executor.Import(ctx, owner)
	f.mustReport(problems, diag.SeverityError, diag.NothingToImport)
}

func TestTwoNodesWithOneIdentityAreRefused(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(configMaps("alpha") + `  twin: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${alpha.metadata.name}"}}}`)
	f.refused("{}", diag.DuplicateObject, "alpha")
	f.MustBeGone("ConfigMap", "alpha")
}

func TestAJobIsMadeAnewAndAClaimNever(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`
schema: {image: "string | default=one", class: "string | default=one"}
resources:
	migrate:
		template: {apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "${schema.spec.image}"}]}}}}
	data:
		template:
			apiVersion: v1
			kind: PersistentVolumeClaim
			metadata: {name: data}
			spec: {storageClassName: "${schema.spec.class}", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
`)
	f.options.Wait = false
	const recreate = "apply: {strategy: replace, immutable_field_policy: recreate}\n"
	f.apply(recreate)
	job, claim := f.UID("Job", "migrate"), f.UID("PersistentVolumeClaim", "data")

	// A changed mark makes it write, and a replace cannot take away the Job's generated selector.
	f.Patch("Job", "migrate", "metadata: {annotations: {"+ownership.NodeAnnotation+": other}}")
	f.apply(recreate)
	f.equal("UID of the Job", job, f.UID("Job", "migrate"))

	f.apply(recreate + "spec: {image: two}")
	f.Get("Job", "migrate").MustHave(container+".image", "two")
	f.refused(recreate+"spec: {image: two, class: two}", diag.ImmutableField, "spec.storageClassName", "never recreated")
	f.equal("UID of the claim", claim, f.UID("PersistentVolumeClaim", "data"))
}
