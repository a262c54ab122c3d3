package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

func TestConformanceOfGenerationsAndInterrupts(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		k := c.connect()
		widget := k.InstallWidget()
		s := sample{spec: "size: 1", composition: fmt.Sprintf(`
schema: {size: integer}
resources:
	widget:
		readiness: ready-condition
		template: {apiVersion: %s, kind: %s, metadata: {name: shop}, spec: {size: "${schema.spec.size}"}}
`, widget.APIVersion, widget.Kind)}
		reportOn := func(generation string) {
			k.AwaitField(widget.Kind, "shop", ".metadata.generation", generation)
			k.SetStatus(widget.Kind, "shop", fmt.Sprintf(`{observedGeneration: %s, conditions: [{type: Ready, status: "True", observedGeneration: %[1]s}]}`, generation))
		}
		deploying := c.startDeploy(s)
		reportOn("1")
		deploying.Wait().MustSucceed()

		s.spec = "size: 2"
		deploying = c.startDeploy(s)
		k.AwaitField(widget.Kind, "shop", ".metadata.generation", "2")
		select {
		case <-deploying.Done():
			c.t.Fatalf("the status of the first generation passed for the second: %s", deploying.Wait())
		case <-time.After(2 * time.Second):
		}
		// Only the interrupt can end this run: its own time limit is longer than a test may wait.
		deploying.Interrupt()
		deploying.Wait().MustFail("INTERRUPTED")

		reportOn("2")
		c.deploy(s).MustSucceed()
		c.remove()
	})
}

func TestConformanceOfServerSideApply(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		k := c.connect()
		s := sample{
			spec: "text: first", arguments: `apply = { strategy = "server-side-apply", field_manager = "ours" }`, flags: "--strategy server-side-apply --field-manager ours",
			composition: `
schema: {text: string}
resources:
	note:
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {text: "${schema.spec.text}"}}
`}
		c.deploy(s).MustSucceed()
		s.spec = "text: second"
		c.deploy(s).MustSucceed()

		const ours = `.metadata.managedFields[?(@.manager=="ours")].operation`
		note := k.Get("ConfigMap", "note").MustHave(".data.text", "second")
		if c.target == policy.Direct {
			note.MustHave(ours, "Apply")
		} else {
			k.Get(c.kind(), "shop").MustHave(ours, "Apply")
			note.MustHave(ours, "").MustHave(`.metadata.labels.kro\.run/node-id`, "note")
		}
		c.remove()
		k.MustBeGone("ConfigMap", "note")
	})
}

var singletonSample = sample{composition: `
resources:
	shared:
		singleton: sharedRUNID
		spec: {color: green}
		composition:
			name: sharedRUNID
			kind: SharedRUNID
			revision: "1"
			schema: {color: string}
			resources:
				settings:
					template: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${schema.metadata.name}"}, data: {color: "${schema.spec.color}"}}
			status: {color: "${settings.data.color}"}
	user:
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: user}, data: {color: "${shared.status.color}"}}
`}

func TestConformanceOfSingletons(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		singletons, other, name := c.connect().In(policy.SingletonNamespace), c.neighbor(), "shared"+c.id
		s := singletonSample.edited(c.t, "RUNID", c.id)
		c.deploy(s).MustSucceed()
		uid := singletons.UID("ConfigMap", name)

		other.deploy(s.edited(c.t, "color: green", "color: red")).MustFail("spec.color")
		other.deploy(s).MustSucceed()
		c.remove()
		other.k.Get("ConfigMap", "user").MustHave(".data.color", "green")
		singletons.Get("ConfigMap", name).MustHave(".metadata.uid", uid).MustHave(".data.color", "green")

		other.remove()
		singletons.MustBeGone("ConfigMap", name)
	})
}

func TestConformanceOfScopedObjects(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		k := c.connect()
		s := sample{composition: fmt.Sprintf(`
resources:
	shared:
		lifecycle: {shared_scope: %s, deletion: delete-when-unused, unused_evidence: consumers}
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: %[1]s}, data: {color: green}}
	kept:
		lifecycle: {deletion: retain}
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
`, k.Namespace)}
		if c.target == policy.KRO {
			c.deploy(s).MustFail("UNSUPPORTED_CAPABILITY", "lifecycle")
			return
		}
		other := c.neighbor()
		c.deploy(s).MustSucceed()
		other.deploy(s).MustSucceed()
		c.remove()
		k.Get("ConfigMap", "kept")

		k.Patch("ConfigMap", "shared", "data: {color: red}")
		if !other.hasChanges(s) {
			c.t.Error("want the drift shown")
		}
		other.remove()
		k.MustBeGone("ConfigMap", "shared")
	})
}

func hookSample(file string) sample {
	return sample{composition: fmt.Sprintf(`
resources:
	mark:
		hook: {command: [touch, %q]}
	note:
		after: [mark]
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
`, file)}
}

func satisfied(t *testing.T, s sample) sample {
	return s.edited(t, "hook: {", "hook: {satisfied_externally: true, ")
}

func TestConformanceOfHooks(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		k, file := c.connect(), filepath.Join(c.t.TempDir(), "mark")
		s := hookSample(file)
		refused := c.deploy(s)
		k.MustBeGone("ConfigMap", "note")
		if c.terraform {
			refused.MustFail("UNSUPPORTED_CAPABILITY", string(policy.FeatureHook))
			s = satisfied(c.t, s)
		} else {
			refused.MustFail("--allow-hooks")
			s.flags = "--allow-hooks"
		}
		c.deploy(s).MustSucceed()
		k.Get("ConfigMap", "note")
		if _, err := os.Stat(file); (err == nil) == c.terraform {
			c.t.Errorf("want the hook run by the standalone host alone: %v", err)
		}
		c.remove()
	})
}

func TestConformanceOfRenderedHooks(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		s := hookSample("mark")
		c.refuses("render", s, "UNSUPPORTED_CAPABILITY", string(policy.FeatureHook))
		if text := c.texts("render", satisfied(c.t, s))[0]; !strings.Contains(text, "name: note") || strings.Contains(text, "touch") {
			c.t.Errorf("want the object and not the hook in:\n%s", text)
		}
	})
}

func TestConformanceOfADeploymentWithNoRevision(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		k, s := c.connect(), staticSample
		s.unstable = true
		c.deploy(s).MustFail("UNSTABLE_IDENTITY")
		k.MustBeGone("ConfigMap", "computed")
	})
}
