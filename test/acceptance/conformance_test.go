package acceptance

import (
	"testing"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

// The tests of this file and its siblings are named by test/conformance.yaml.

// staticSample reads nothing that only a cluster knows, so every form can hold it.
var staticSample = sample{spec: "tags: [b, a], note: ''", composition: `
schema:
	size: integer | default=3
	tags: "[]string"
	note: string
	absent: string
	extra: boolean | default=false
resources:
	part:
		composition:
			name: part
			kind: Part
			schema: {color: string | default="green", size: integer | default=1}
			resources:
				settings:
					template:
						{apiVersion: v1, kind: ConfigMap, metadata: {name: "${schema.metadata.name}"}, data: {color: "${schema.spec.color}", size: "${string(schema.spec.size)}"}}
		spec: {size: "${schema.spec.size}"}
	computed:
		template:
			apiVersion: v1
			kind: ConfigMap
			metadata: {name: computed}
			data:
				arithmetic: ${string(schema.spec.size * 7 / 2 % 4)}
				choice: '${schema.spec.size > 2 ? "many" : "few"}'
				list: ${schema.spec.tags.sort().map(t, t.upperAscii()).join("+")}
				empty: ${schema.spec.?note.orValue("unset")}
				guarded: ${schema.spec.?absent.orValue("unset")}
	extra:
		include_when: ["${schema.spec.extra}"]
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}
	reader:
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: reader}, data: {of: "${extra.metadata.name}"}}
	worker:
		template:
			apiVersion: apps/v1
			kind: Deployment
			metadata: {name: worker}
			spec:
				replicas: 0
				selector: {matchLabels: {app: worker}}
				template:
					metadata: {labels: {app: worker}}
					spec:
						containers: [{name: worker, image: worker, args: []}]
						volumes: [{name: scratch, emptyDir: {}}]
	deny:
		template: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny}, spec: {podSelector: {}, ingress: []}}
	allow:
		template: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: allow}, spec: {podSelector: {}, ingress: [{}]}}
aspects:
	- where: {kinds: [workloads]}
		labels: {merge: {tier: first, team: shop}}
		override: {"podSpec.containers[*].env": {append: [{name: FIRST, value: "1"}]}}
	- where: {kinds: [workloads]}
		labels: {merge: {tier: second}}
		override: {"podSpec.containers[*].env": {append: [{name: SECOND, value: "2"}]}}
`}

// checkStaticSample has a subtest for each fixture that the objects of staticSample show.
func checkStaticSample(c *matrixCell) {
	for _, name := range []string{"shop-part", "computed"} {
		c.k.Await("ConfigMap", name)
	}
	for name, check := range map[string]func(k *kube.Client){
		"aspects": func(k *kube.Client) {
			k.Await("Deployment", "worker").MustHave(".metadata.labels['tier','team']", "second shop").
				MustHave(".spec.template.spec.containers[0].env[*].name", "FIRST SECOND")
		},
		"defaults": func(k *kube.Client) { k.Get("ConfigMap", "shop-part").MustHave(".data['color','size']", "green 3") },
		"expressions": func(k *kube.Client) {
			k.Get("ConfigMap", "computed").MustHave(".data['arithmetic','choice','list']", "2 many A+B")
		},
		"conditions": func(k *kube.Client) {
			k.Get("ConfigMap", "computed").MustHave(".data.guarded", "unset")
			k.MustBeGone("ConfigMap", "extra")
			k.MustBeGone("ConfigMap", "reader")
		},
		"empty": func(k *kube.Client) {
			k.Get("ConfigMap", "computed").MustHave(".data['empty','guarded']", " unset")
			k.Await("Deployment", "worker").MustHave(".spec.replicas", "0").MustHave(".spec.template.spec.volumes[0].emptyDir", "{}")
			k.Await("NetworkPolicy", "allow").MustHave(".spec.ingress", "[{}]")
			k.Await("NetworkPolicy", "deny").MustHave(".spec.ingress", "").MustHave(".spec.policyTypes[*]", "Ingress").MustHave(".metadata.generation", "1")
		},
	} {
		c.t.Run(name, func(t *testing.T) { check(c.k.For(t)) })
	}
}

func TestConformanceOfDeployedObjects(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		c.connect()
		c.deploy(staticSample).MustSucceed()
		if c.hasChanges(staticSample) {
			c.t.Error("want no change after a deployment")
		}
		checkStaticSample(c)
		c.remove()
	})
}

func TestConformanceOfRenderedObjects(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		k := c.connect()
		applyDocuments(c.t, k, c.texts("render", staticSample)[0])
		if c.target == policy.KRO {
			k.AwaitCondition(c.kind(), "shop", "Ready")
		}
		checkStaticSample(c)
	})
}

// liveSample waits for someone else's ConfigMap to open, and copies from it.
var liveSample = sample{spec: "greeting: hello", composition: `
schema: {greeting: string | required=true}
resources:
	gate:
		external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: gate}}
		ready_when: ['${gate.data.state == "open"}']
	first:
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
	copy:
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {state: "${gate.data.state}", after: "${first.metadata.name}"}}
status:
	auto: ${copy.data.state}
	native: ${copy.data.after}
	client: ${copy.data.state}
	fromSpec: ${schema.spec.greeting}
status_modes: {native: native, client: client-only}
`}

// openGate lets liveSample go on, once it has had the time to go on too early, and returns the gate's resourceVersion.
func openGate(k *kube.Client) string {
	k.Await("ConfigMap", "first")
	time.Sleep(time.Second)
	k.MustBeGone("ConfigMap", "copy")
	return k.Patch("ConfigMap", "gate", "data: {state: open}").GetResourceVersion()
}

const shutGate = "{apiVersion: v1, kind: ConfigMap, metadata: {name: gate}, data: {state: shut}}"

func TestConformanceOfReferencesAndStatus(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		k := c.connect()
		k.Apply(shutGate)
		deploying := c.startDeploy(liveSample)
		version := openGate(k)

		mustHaveJSON(c.t, c.status(deploying.Wait()), `{"auto": "open", "native": "first", "client": "open", "fromSpec": "hello"}`)
		if c.target == policy.KRO {
			k.Get(c.kind(), "shop").MustHave(".status['auto','native']", "open first").MustHave(".status.client", "")
		}
		c.remove()
		k.MustBeGone("ConfigMap", "copy")
		k.Get("ConfigMap", "gate").MustHave(".metadata.resourceVersion", version)
	})
}

func TestConformanceOfRenderedReferencesAndStatus(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		if c.target == policy.Direct {
			c.refuses("render", liveSample, "UNSUPPORTED_CAPABILITY", "gate.data.state")
			return
		}
		k := c.connect()
		k.Apply(shutGate)
		applyDocuments(c.t, k, c.texts("render", liveSample)[0])
		version := openGate(k)

		k.AwaitField(c.kind(), "shop", ".status.auto", "open").MustHave(".status.native", "first").MustHave(".status.client", "")
		k.Get("ConfigMap", "gate").MustHave(".metadata.resourceVersion", version)
	})
}
