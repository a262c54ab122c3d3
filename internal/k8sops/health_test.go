package k8sops_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// applyWhile applies an instance, and calls act once the apply has a wait whose reason holds the text.
func (f *fixture) applyWhile(instance, reason string, act func()) diag.List {
	f.t.Helper()
	waiting, done := make(chan struct{}, 1), make(chan diag.List)
	options, compiled := f.options, f.compile(instance)
	options.Progress = func(event report.Event) {
		if event.Action == report.Waiting && strings.Contains(event.Detail, reason) && len(waiting) == 0 {
			waiting <- struct{}{}
		}
	}
	ctx, executor := f.start()
	go func() {
		result, problems := executor.Apply(ctx, compiled, options)
		f.options.Token = result.Token
		done <- problems
	}()
	select {
	case <-waiting:
		act()
	case problems := <-done:
		f.t.Fatalf("the apply ended without waiting for %q: %v", reason, problems)
	}
	return <-done
}

const deploymentWithDeadline = `
schema: {image: string}
resources:
	web:
		template:
			apiVersion: apps/v1
			kind: Deployment
			metadata: {name: web}
			spec:
				progressDeadlineSeconds: 1
				selector: {matchLabels: {app: web}}
				template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "${schema.spec.image}"}]}}
`

func TestAMissedDeadlineFromBeforeTheRunGetsTimeToClear(t *testing.T) {
	onBothTargets(t, func(t *testing.T, f *fixture) {
		stuck := fmt.Sprintf("spec: {image: %q}", testcluster.ImageNeverReady)
		f.define(deploymentWithDeadline)
		f.equal("health of the apply", readiness.Failed, f.refused(stuck, diag.ObjectFailed, "ProgressDeadlineExceeded").Health)
		// A deadline this short can pass before the Pod is made, which then counts as progress for another second.
		f.AwaitField("Deployment", "web", ".status.updatedReplicas", "1")
		f.AwaitField("Deployment", "web", `.status.conditions[?(@.type=="Progressing")].reason`, "ProgressDeadlineExceeded")
		f.equal("health", readiness.Failed, f.refresh().Health)

		// If nothing cures it, it counts after all.
		ctx, executor := f.start()
		executor.Timeouts.Recovery = time.Millisecond
		_, problems := executor.Apply(ctx, f.compile(stuck), f.options)
		f.mustReport(problems, diag.SeverityError, diag.ObjectFailed, "ProgressDeadlineExceeded")

		if err := f.applyWhile(stuck, "failed before this run", func() { f.ReleasePods("app=web") }).Err(); err != nil {
			t.Fatal(err)
		}
		f.equal("health once it is cured", readiness.Ready, f.refresh().Health)
	})
}

func TestAFailedWhenFromBeforeAnEditDoesNotCount(t *testing.T) {
	f := newFixture(t, policy.Direct)
	widget := f.InstallWidget()
	f.define(fmt.Sprintf(`
schema: {size: string}
resources:
	db:
		ready_when: ["${db.status.result == 'good'}"]
		failed_when: ["${db.status.result.startsWith('bad')}"]
		template: {apiVersion: %s, kind: %s, metadata: {name: db}, spec: {size: "${schema.spec.size}"}}
`, widget.APIVersion, widget.Kind))
	answer := func(result string) func() { return func() { f.SetStatus(widget.Kind, "db", "result: "+result) } }

	f.mustReport(f.applyWhile("spec: {size: a}", "ready_when", answer("bad")), diag.SeverityError, diag.ObjectFailed)
	f.mustReport(f.applyWhile("spec: {size: b}", "failed before this run", answer("bad again")), diag.SeverityError, diag.ObjectFailed)
	if err := f.applyWhile("spec: {size: c}", "failed before this run", answer("good")).Err(); err != nil {
		t.Fatal(err)
	}
}

func TestAReferenceToStatusWaitsForTheGenerationEvenIfTheApplyDoesNotWait(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.options.Wait = false
	widget := f.InstallWidget()
	f.define(fmt.Sprintf(`
schema: {size: string}
resources:
	db: {readiness: exists, template: {apiVersion: %s, kind: %s, metadata: {name: db}, spec: {size: "${schema.spec.size}"}}}
	app: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {host: "${db.status.endpoint}"}}}
`, widget.APIVersion, widget.Kind))
	for i, reason := range []string{"no data", "older generation"} {
		endpoint := fmt.Sprintf("host-%d", i)
		problems := f.applyWhile("spec: {size: "+endpoint+"}", reason, func() {
			f.SetStatus(widget.Kind, "db", fmt.Sprintf("{observedGeneration: %d, endpoint: %s, phase: Failed}", i+1, endpoint))
		})
		if problems.HasErrors() {
			t.Fatal(problems)
		}
		f.Get("ConfigMap", "app").MustHave(".data.host", endpoint)
	}
	f.equal("the health of an entry that has opted out", readiness.Ready, f.refresh().Health)
}

func TestHealthQuotesNoControllerWhereThereAreSecrets(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.options.Wait, f.options.Secrets = false, map[string]string{"password": "hunter2"}
	widget := f.InstallWidget()
	f.define(fmt.Sprintf(`
inputs: {password: {sensitive: true}}
resources:
	login: {template: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: "${inputs.password}"}}}
	db: {template: {apiVersion: %s, kind: %s, metadata: {name: db}}}
`, widget.APIVersion, widget.Kind))
	f.apply("{}")
	f.SetStatus(widget.Kind, "db", `conditions: [{type: Ready, status: "False", reason: Refused, message: cannot log in with hunter2}]`)
	ctx, executor := f.start()
	listed := must(executor.List(ctx, k8sops.Filter{Namespace: f.Namespace}))(f)
	for _, state := range append(listed, f.refresh()) {
		if text := fmt.Sprintf("%#v", state); state.Health != readiness.Pending || strings.Contains(text, "hunter2") || !strings.Contains(text, "Refused") {
			t.Errorf("got %s", text)
		}
	}
}

func TestAJobThatItsTTLDeletesAtOnceIsSeenToEnd(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`
schema: {image: string, names: '[]string | default=["a", "b", "c", "d"]'}
status: {succeeded: "${jobs.map(job, job.status.succeeded).sum()}"}
resources:
	jobs:
		rerun: on-change
		for_each: {name: "${schema.spec.names}"}
		template:
			apiVersion: batch/v1
			kind: Job
			metadata: {name: "${name}"}
			spec: {ttlSecondsAfterFinished: 0, backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: main, image: "${schema.spec.image}"}]}}}
`)
	const good = "spec: {image: migrate}"
	want := map[string]any{"succeeded": int64(4)}
	f.equal("status of the apply", want, f.apply(good).Status)
	for _, name := range []string{"a", "b", "c", "d"} {
		f.AwaitGone("Job", name)
	}
	f.mustBeQuiet(good)
	f.equal("status", want, f.refresh().Status)
	f.equal("health", readiness.Ready, f.refresh().Health)

	f.refused(fmt.Sprintf("spec: {image: %q, names: [a]}", testcluster.ImageFails), diag.ObjectFailed)
	f.AwaitGone("Job", "a")
	f.mustDrift("jobs missing")
	f.destroy()
}

func TestAJobThatIsGoneRunsAgainForAChangeBesideItsSecrets(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`
inputs: {user: {sensitive: true}, password: {sensitive: true}, token: {sensitive: true}}
schema: {to: 'string | default="5"', host: 'string | default="a"', port: 'string | default="1"', realm: 'string | default="a"'}
resources:
	config: {template: {apiVersion: v1, kind: ConfigMap, metadata: {name: config}, data: {port: "${schema.spec.port}"}}}
	creds: {template: {apiVersion: v1, kind: Secret, metadata: {name: creds}, stringData: {token: "${inputs.token}/${schema.spec.realm}"}}}
	job:
		rerun: on-change
		template:
			apiVersion: batch/v1
			kind: Job
			metadata: {name: job}
			spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: migrate,
				args: ["${inputs.user}", "${inputs.password}@${schema.spec.host}:${config.data.port}", "--to=${schema.spec.to}", "${string(creds.data.token)}"]}]}}}
`)
	f.options.Secrets = map[string]string{"user": "canary-user", "password": "canary-password", "token": "canary-token"}
	for _, instance := range []string{
		"{}", `spec: {to: "6"}`, `spec: {to: "6", host: b}`, `spec: {to: "6", host: b, port: "2"}`,
		"{}", `secret_versions: {user: "2"}`, `secret_versions: {user: "2", token: "2"}`, "{}", "spec: {realm: b}",
	} {
		f.apply(instance)
		f.Delete("Job", "job")
		f.AwaitGone("Job", "job")
		f.mustBeQuiet(instance)
	}
}

func TestAJobFollowsNeitherInlineSecretDataNorSecretsThatItDoesNotRead(t *testing.T) {
	f := newFixture(t, policy.Direct)
	f.define(`
allow_inline_secrets: true
inputs: {host: {sensitive: true}, other: {sensitive: true}}
schema: {password: 'string | default="first-password"'}
resources:
	inline: {template: {apiVersion: v1, kind: Secret, metadata: {name: inline}, stringData: {key: "${schema.spec.password}"}}}
	creds: {template: {apiVersion: v1, kind: Secret, metadata: {name: creds}, stringData: {url: "${schema.spec.password}@${inputs.host}", other: "${inputs.other}"}}}
	job:
		rerun: on-change
		template:
			apiVersion: batch/v1
			kind: Job
			metadata: {name: job}
			spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: migrate, args: ["${string(creds.data.url)}"]}]}}}
`)
	f.options.Secrets = map[string]string{"host": "canary-host", "other": "canary-other"}
	for _, instance := range []string{"{}", `secret_versions: {host: "2"}`} {
		f.apply(instance)
		f.Delete("Job", "job")
		f.AwaitGone("Job", "job")
	}
	f.apply(`{spec: {password: second-password}, secret_versions: {host: "2", other: "2"}}`)
	f.MustBeGone("Job", "job")
}
