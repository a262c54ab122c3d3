package faults

import (
	"fmt"
	"strings"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/compile"
	"github.com/typekro/terraform-provider-typekro/internal/compile/preview"
	k8scluster "github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/sketch"
)

// graph has a PVC, a Secret made of sensitive inputs, a Deployment that reads
// the live PVC and is waited for, and a ConfigMap that the update prunes.
const graph = `
name: %s
kind: %s
revision: "1"
target: %s
generated_crd: delete-when-unused
schema: {mode: string}
inputs: {password: {sensitive: true}, key: {sensitive: true}}
resources:
	data:
		template: {<<PersistentVolumeClaim data>>, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
	login:
		template: {<<Secret login>>, stringData: {password: "${inputs.password}", key: "${inputs.key}"}}
	server:
		template: {<<Deployment server>>, spec: {replicas: 0, selector: {matchLabels: {app: server}}, template: {
			metadata: {labels: {app: server}, annotations: {data: "${data.metadata.uid}", mode: "${schema.spec.mode}"}},
			spec: {containers: [{name: server, image: server}]}}}}
	scaffold:
		include_when: ["${schema.spec.mode == 'create'}"]
		template: {<<ConfigMap scaffold>>, data: {mode: "${schema.spec.mode}"}}
status: {mode: "${server.spec.template.metadata.annotations.mode}"}
`

// The update rotates the key. The password is new in each run, but its version is not.
const instanceArguments = `{name: shop, namespace: %s, spec: {mode: %s}, secret_versions: {password: "1", key: %[2]s}}`

// definitionArguments has an RGD that the update edits, a prerequisite that holds data, and one that is pruned.
const definitionArguments = `
name: %s
kind: %s
target: kro
generated_crd: delete-when-unused
prerequisites:
	- {apiVersion: v1, kind: ConfigMap, metadata: {name: store, namespace: %s}, data: {mode: %s}}
	- {apiVersion: v1, kind: ConfigMap, metadata: {name: %[4]s, namespace: %[3]s}}
resources: {config: {template: {<<ConfigMap config>>, data: {mode: %[4]s}}}}
`

// subject is what a scenario deploys: an instance, or a composition's shared objects.
type subject interface {
	setUp(*testing.T) *fixture
}

// fixture is the namespace and the proxy of one scenario.
type fixture struct {
	*kube.Client
	t     *testing.T
	proxy *faultproxy.Proxy
	// admin reaches the cluster without the proxy.
	admin *k8scluster.Client
	// kind and composition are the composition's kind and its arguments, as YAML.
	kind, composition string
	// plans holds the plan of the create, and of the update.
	plans map[operation]*artifact.Plan
	// definitions, if set, holds the composition's plan for each, which a run applies first.
	definitions map[operation]*artifact.Plan
	// instanceKind is the kind of the object that KRO is given, if there is one.
	instanceKind string
	// runs counts the runs so far.
	runs int
}

// clients are shared by the fixtures of a sweep, so that discovery is done once.
type clients struct {
	k     *kube.Client
	admin *k8scluster.Client
}

func newClients(t *testing.T) clients {
	c := cluster.Shared(t)
	admin := k8scluster.ForConfig(c.Config())
	t.Cleanup(admin.Close)
	return clients{kube.New(t, c), admin}
}

func (g clients) newFixture(t *testing.T, kind string) *fixture {
	c := cluster.Shared(t)
	return &fixture{
		Client: g.k.For(t).In(c.Namespace(t)), t: t, proxy: faultproxy.New(t, c.Config()), admin: g.admin,
		kind: kind, plans: map[operation]*artifact.Plan{},
	}
}

// instance is an instance of graph. All its scenarios share one RGD.
type instance struct {
	clients
	kind, text  string
	composition *plan.Composition
}

func newInstance(t *testing.T, target policy.Target) subject { return newInstanceOf(t, graph, target) }

// newInstanceOf takes a composition with placeholders for its name, kind and target.
func newInstanceOf(t *testing.T, composition string, target policy.Target) instance {
	i := instance{clients: newClients(t), kind: cluster.Unique("Swept")}
	i.text = fmt.Sprintf(composition, strings.ToLower(i.kind), i.kind, target)
	i.composition = sketch.Composition(t, i.text)
	if target == policy.KRO {
		s := i.newFixture(t, i.kind)
		definition, problems := compile.Definition(i.composition)
		s.plans[create] = sketch.Must(t, definition, problems)
		if output, green := newExecutorHost(s).start(create).wait(); !green {
			t.Fatal(output)
		}
	}
	return i
}

func (i instance) setUp(t *testing.T) *fixture {
	s := i.newFixture(t, i.kind)
	s.composition = i.text
	if i.composition.Target == policy.KRO {
		s.instanceKind = i.kind
	}
	for _, op := range []operation{create, update} {
		compiled, problems := compile.Instance(i.composition, sketch.Instance(t, fmt.Sprintf(instanceArguments, s.Namespace, op)))
		s.plans[op] = sketch.Must(t, compiled, problems)
	}
	return s
}

type definition struct{ clients }

func newDefinition(t *testing.T) subject { return definition{newClients(t)} }

func (d definition) setUp(t *testing.T) *fixture {
	s := d.newFixture(t, cluster.Unique("Swept"))
	for _, op := range []operation{create, update} {
		composition := sketch.Composition(t, fmt.Sprintf(definitionArguments, strings.ToLower(s.kind), s.kind, s.Namespace, op))
		compiled, problems := compile.Definition(composition)
		s.plans[op] = sketch.Must(t, compiled, problems)
	}
	return s
}

const secretPrefix = "hush-"

func (s *fixture) owner() artifact.Owner { return s.plans[create].Owner }

// declared gives the object of each node that an operation's plan shows.
func (s *fixture) declared(op operation) map[string]artifact.Ref {
	refs := map[string]artifact.Ref{}
	if op == destroy {
		return refs
	}
	shown, _ := preview.Of(s.plans[op]) // the plan has compiled without errors
	for node, entry := range shown.Objects {
		if !entry.Inactive && len(entry.Objects) > 0 {
			refs[node] = artifact.RefOf(entry.Objects[0])
		}
	}
	return refs
}

// nextSecrets gives the sensitive inputs of a new run.
func (s *fixture) nextSecrets(op operation) map[string]string {
	if len(s.plans[create].Bindings.Secrets) == 0 {
		return nil
	}
	s.runs++
	return map[string]string{"password": fmt.Sprint(secretPrefix, "password-", s.runs), "key": secretPrefix + "key-" + string(op)}
}
