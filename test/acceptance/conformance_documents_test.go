package acceptance

import (
	"debug/buildinfo"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func (c *matrixCell) mustEqual(what string, got, want any) {
	c.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		c.t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

// node returns a node that must be in a plan.
func (c *matrixCell) node(p *plan.Plan, id string) *plan.Node {
	c.t.Helper()
	i := slices.IndexFunc(p.Nodes, func(node plan.Node) bool { return node.ID == id })
	if i < 0 {
		c.t.Fatalf("want the node %s in %s", id, jsonText(c.t, p))
	}
	return &p.Nodes[i]
}

func TestConformanceOfThePlanDocument(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		unstable := staticSample
		unstable.unstable = true
		texts := c.texts("plan", staticSample, staticSample.edited(c.t, "tier: second", "tier: third"), unstable)
		plans := decodeEach(c.t, texts, plan.DecodePlan)
		p, edited, preview := plans[0], plans[1], plans[2]

		c.each(map[string]func(c *matrixCell){
			"aspects": func(c *matrixCell) {
				for i, aspect := range p.Aspects {
					c.mustEqual("an aspect's order, and whether it has an id and a revision", []any{aspect.Order, aspect.ID != "", aspect.Revision != ""}, []any{i, true, true})
				}
				c.mustEqual("the number of aspects", len(p.Aspects), 2)
				c.mustHold(c.node(p, "worker").Desired, "second", "!first")
				c.mustEqual("an edit leaves the aspects' digest", p.Aspect == edited.Aspect, false)
			},
			"defaults": func(c *matrixCell) {
				c.mustEqual("the size", p.Spec.Get("size").JSON(), int64(3))
				c.mustEqual("the color", c.node(p, "partSettings").Desired.Get("data", "color").JSON(), "green")
			},
			"empty": func(c *matrixCell) {
				c.mustEqual("the note", []any{p.Spec.Get("note").JSON(), p.Spec.Get("absent") == nil}, []any{"", true})
				c.mustEqual("the rules", c.node(p, "allow").Desired.Get("spec", "ingress").JSON(), []any{map[string]any{}})
				c.mustEqual("the spec", c.node(p, "deny").Desired.Get("spec").JSON(), map[string]any{"podSelector": map[string]any{}, "policyTypes": []any{"Ingress"}})
			},
			"canonicalizers": func(c *matrixCell) {
				c.mustHold(p.Provenance, "network-policy", `"revision":"1"`)
				// The decoder takes the digests again, so it shows what they cover.
				recorded := `network-policy","revision":"1"`
				_, err := plan.DecodePlan([]byte(replaced(c.t, texts[0], recorded, strings.Replace(recorded, "1", "2", 1))))
				c.mustHold(fmt.Sprint(err), "does not match its digests")
			},
			"identity": func(c *matrixCell) {
				c.mustEqual("with a revision", []any{p.Composition.Stability, p.Durability.CacheEligible, p.Durability.ProvenanceEligible}, []any{plan.Stable, true, true})
				c.mustEqual("without", []any{preview.Composition.Stability, preview.Durability.CacheEligible, preview.Durability.ProvenanceEligible}, []any{plan.PreviewUnstable, false, false})
				c.mustEqual("the same content, the same identity", []bool{p.SemanticContent == preview.SemanticContent, p.PlanIdentity == preview.PlanIdentity}, []bool{true, false})
			},
		})
	})
}

// each runs checks that need no further run of the host, as subtests.
func (c *matrixCell) each(checks map[string]func(c *matrixCell)) {
	for name, check := range checks {
		c.t.Run(name, func(t *testing.T) { check(&matrixCell{t: t, target: c.target}) })
	}
}

func TestConformanceOfTheStatusContract(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		status := c.plans(liveSample)[0].Status
		c.mustHold(status.HydratedSchema, `"auto"`, `"native"`, `"client"`, `"fromSpec"`)
		c.mustHold(status.PersistedSchema, `"auto"`, `"native"`, `!"client"`)
		c.refuses("compile", liveSample.edited(c.t, "client-only", "relay"), "UNSUPPORTED_CAPABILITY", "relay")

		reserved := liveSample.edited(c.t, "auto:", "conditions:")
		if c.target == policy.KRO {
			c.refuses("compile", reserved, "KRO_STATUS_FIELD_RESERVED")
		} else {
			c.mustHold(c.artifacts(reserved)[0].Status, "conditions")
		}
	})
}

// structuredSample has each thing that a compiler treats apart from an ordinary object.
var structuredSample = sample{
	spec: "size: 1", arguments: `apply = { strategy = "server-side-apply" }`, flags: "--strategy server-side-apply",
	composition: singletonSample.composition + `
	home:
		template: {apiVersion: v1, kind: Namespace, metadata: {name: home}}
	given:
		external_ref: {apiVersion: v1, kind: ConfigMap, metadata: {name: given}}
	claim:
		readiness: bound
		include_when: ["${schema.spec.size > 0}"]
		ready_when: ['${claim.spec.volumeName != ""}']
		template:
			apiVersion: v1
			kind: PersistentVolumeClaim
			metadata: {name: data, namespace: "${home.metadata.name}", labels: {of: "${given.metadata.uid}"}}
			spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "${string(schema.spec.size)}Gi"}}}
	mark:
		hook: {command: [touch, mark], satisfied_externally: true}
schema: {size: integer}
prerequisites:
	- {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 1}
`}

func TestConformanceOfTheArtifactDocument(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		larger := structuredSample
		larger.spec = "size: 2"
		texts := c.texts("compile", structuredSample, larger)
		artifacts := decodeEach(c.t, texts, artifact.DecodePlan)
		a, other := artifacts[0], artifacts[1]
		roles := map[string]artifact.Role{"home": artifact.RoleApplication, "claim": artifact.RoleApplication}
		written := "claim"
		if c.target == policy.KRO {
			written = artifact.InstanceID
			roles = map[string]artifact.Role{
				"home": artifact.RoleHoistedNamespace, "claim": artifact.RoleGraphChild, artifact.GraphID: artifact.RoleGraph, written: artifact.RoleInstance,
			}
		}

		c.each(map[string]func(c *matrixCell){
			"roles": func(c *matrixCell) {
				for id, role := range roles {
					c.mustEqual("the role of "+id, c.resource(a, id).Role, role)
				}
			},
			"external": func(c *matrixCell) {
				given := c.resource(a, "given")
				c.mustEqual("the reference", []any{given.Operation, given.Lifecycle.Management, given.Lifecycle.Deletion}, []any{artifact.Read, policy.ReferenceOnly, policy.Retain})
			},
			"singleton": func(c *matrixCell) {
				shared := c.resource(a, "shared")
				c.mustEqual("the owner", []any{shared.Role, shared.Singleton.Owner.Namespace}, []any{artifact.RoleSingletonOwner, policy.SingletonNamespace})
				c.mustHold(shared.Lifecycle, "per-cluster", "delete-when-unused", "consumers")
			},
			"hook": func(c *matrixCell) {
				c.mustEqual("the hook", c.resource(a, "mark").Hook, &policy.Hook{Command: []string{"touch", "mark"}, SatisfiedExternally: true})
			},
			"conditions": func(c *matrixCell) {
				c.mustHold(c.resource(a, "claim").Readiness, "kubernetes.bound", "volumeName")
				if c.target == policy.KRO {
					c.mustHold(c.resource(a, artifact.GraphID).Desired, "includeWhen", "readyWhen")
				}
			},
			"apply": func(c *matrixCell) {
				c.mustEqual("the strategy", c.resource(a, written).Apply.Strategy, policy.ServerSideApply)
				c.mustEqual("the claim has no policy of ours", c.resource(a, "claim").Apply == nil, c.target == policy.KRO)
			},
			"roundtrip": func(c *matrixCell) {
				claim := c.resource(a, "claim")
				c.mustEqual("the claim", []any{claim.Desired.Roots(), claim.Identity.Scope, claim.Lifecycle.Deletion}, []any{[]string{"given", "home"}, policy.Namespaced, policy.Delete})
				c.mustEqual("the scope of the Namespace", c.resource(a, "home").Identity.Scope, policy.Cluster)
				c.mustEqual("the same graph, the same artifact", []bool{a.GraphDigest == other.GraphDigest, a.CompiledArtifact == other.CompiledArtifact}, []bool{true, false})
				if c.target == policy.KRO {
					same := func(id string) bool { return c.resource(a, id).Desired.Equal(c.resource(other, id).Desired) }
					c.mustEqual("the same RGD, the same instance", []bool{same(artifact.GraphID), same(artifact.InstanceID)}, []bool{true, false})
				}
			},
		})
	})
}

func TestConformanceOfRepresentationRequirements(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		s := structuredSample
		s.arguments, s.flags = "", ""
		var found []string
		for _, requirement := range c.plans(s)[0].RepresentationRequirements {
			if requirement.Target == c.target {
				found = append(found, fmt.Sprint(requirement.Kind, " ", requirement.Version))
			}
		}
		c.mustEqual("the requirements", found, []string{"prerequisite 1", "singleton-owner 1"})
	})
}

func TestConformanceOfWhatOnlyKROKnows(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		s := staticSample.edited(c.t, "schema.spec.size * 7 / 2 % 4", "schema.metadata.generation")
		if c.target == policy.Direct {
			c.refuses("compile", s, "UNSUPPORTED_CAPABILITY", string(policy.FeatureStoredInstance))
			return
		}
		c.mustHold(c.artifacts(s)[0].RequiredCapabilities, string(policy.FeatureStoredInstance))
	})
}

const tokenValue = "the-value-of-the-token"

// inputsSample has each kind of input. Only Terraform's functions can be handed a secret that they must not use.
var inputsSample = sample{
	arguments: "secret_versions = { token = \"1\" }\nsecrets_wo = { token = \"" + tokenValue + "\" }", flags: "--secret-version token=1",
	composition: `
inputs:
	region: {value: north}
	token: {sensitive: true}
	image: {artifact: {kind: container-image, outputs: [ref], descriptor: {platform: amd64}}}
	robot: {artifact: {kind: registry-account, outputs: [name]}}
resources:
	note:
		template: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {region: "${inputs.region}", image: "${inputs.image.ref}"}}
	login:
		template: {apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {login: "${inputs.robot.name}:${inputs.token}"}}
`}

func withArtifacts(s sample) sample {
	s.arguments += "\nartifacts = { image = { ref = \"app@built\" }, robot = { name = \"robot-made\" } }"
	s.flags += " --artifact image.ref=app@built --artifact robot.name=robot-made"
	return s
}

func TestConformanceOfInputDigests(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		rotated, otherValue := inputsSample, inputsSample
		rotated.arguments, rotated.flags = `secret_versions = { token = "2" }`, "--secret-version token=2"
		otherValue.arguments = replaced(c.t, otherValue.arguments, tokenValue, "another-value")
		plans := c.plans(inputsSample, inputsSample.edited(c.t, "north", "south"), inputsSample.edited(c.t, "amd64", "arm64"), rotated, otherValue)

		var changed []bool
		for _, p := range plans[1:] {
			changed = append(changed, p.Input != plans[0].Input, p.SemanticContent != plans[0].SemanticContent)
		}
		c.mustEqual("what a value, a descriptor, a version and a secret change", changed, []bool{true, true, true, true, true, true, false, false})
	})
}

func TestConformanceOfArtifactInputs(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		unbuilt := c.plans(inputsSample)[0]
		c.mustHold(unbuilt.Inputs, "container-image", "registry-account")
		c.refuses("compile", inputsSample, "UNBOUND_INPUT", "image", "robot")

		bound := c.artifacts(withArtifacts(inputsSample))[0]
		c.mustHold(bound, "app@built", "robot-made")
		c.mustEqual("the content's digest", bound.SemanticContent, unbuilt.SemanticContent)
	})
}

func TestConformanceOfSensitiveValues(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		s := withArtifacts(inputsSample)
		compiled := c.artifacts(s)[0]
		c.mustHold([]any{compiled, c.plans(inputsSample)[0]}, "!"+tokenValue)
		c.mustHold(c.resource(compiled, "login").SensitivePaths, "login")

		c.refuses("compile", s.edited(c.t, "resources:", "status: {size: '${size(inputs.token)}'}\nresources:"), "SENSITIVE_VALUE")
		c.refuses("compile", s.edited(c.t, "${inputs.robot.name}:${inputs.token}", "inline"), "INLINE_SECRET")
	})
}

func TestConformanceOfUnboundYAML(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		c.refuses("render", inputsSample, "UNBOUND_INPUT", "image", "robot")
		s := withArtifacts(inputsSample)
		if c.target == policy.Direct {
			c.refuses("render", s, "UNBOUND_INPUT", "token")
			return
		}
		c.mustHold(c.texts("render", s)[0], "app@built", "externalRef", "!"+tokenValue)
	})
}

func TestConformanceOfHCL(t *testing.T) {
	eachCell(t, func(c *matrixCell) {
		s := sample{isHCL: true, spec: "app: {name: web, ports: [80, 443]}", composition: `composition {
	schema = { app = { name = "string | required=true", ports = "[]integer | required=true" } }
}
locals { app = schema.spec.app }
resource "note" {
	template = {
		apiVersion = "v1"
		kind       = "ConfigMap"
		metadata   = { name = "note" }
		data       = { text = "${local.app.name}:${length(local.app.ports) > 1 ? local.app.ports[1] : 0}" }
	}
}`}
		if compiled := c.artifacts(s)[0]; c.target == policy.Direct {
			c.mustEqual("the result", c.resource(compiled, "note").Desired.Get("data", "text").JSON(), "web:443")
		} else {
			c.mustHold(c.resource(compiled, artifact.GraphID).Desired, "${schema.spec.app.name}:${string(", "schema.spec.app.ports[1]")
		}
		line := map[bool]string{true: "line 9", false: "sample0.hcl:9"}[c.terraform]
		c.refuses("compile", s.edited(c.t, `name = "note"`, "name = timestamp()"), "HCL_UNSUPPORTED", "timestamp", line)
	})
}

// The binary is both hosts, and KRO's controller is the other evaluator of its expressions.
func TestConformanceOfTheLibrariesWithKROs(t *testing.T) {
	t.Parallel()
	versions := func(tool toolchain.Tool) map[string]string {
		path, err := toolchain.Path(t.Context(), tool)
		if err != nil {
			t.Fatal(err)
		}
		info, err := buildinfo.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found := map[string]string{info.Main.Path: info.Main.Version}
		for _, module := range info.Deps {
			found[module.Path] = module.Version
		}
		return found
	}
	ours, controller := versions(toolchain.Provider), versions(toolchain.KRO)
	for _, module := range []string{
		"github.com/kubernetes-sigs/kro", "github.com/google/cel-go",
		"k8s.io/api", "k8s.io/apiextensions-apiserver", "k8s.io/apimachinery", "k8s.io/apiserver", "k8s.io/client-go",
	} {
		if ours[module] == "" || ours[module] != controller[module] {
			t.Errorf("%s is %q in our binary, and %q in the controller that it is tested with", module, ours[module], controller[module])
		}
	}
}
