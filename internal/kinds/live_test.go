package kinds

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// object parses the inside of a YAML flow mapping.
func object(t *testing.T, fields string) map[string]any {
	t.Helper()
	var obj map[string]any
	if err := yaml.Unmarshal([]byte("---\n{"+fields+"}"), &obj); err != nil {
		t.Fatalf("%s: %v", fields, err)
	}
	return obj
}

func TestCanonicalLive(t *testing.T) {
	for name, test := range map[string]struct {
		kind        schema.GroupKind
		given, want string
	}{
		"quantities": {
			Pod,
			`spec: {overhead: {a: 1000m, b: 1.1Gi, c: 0.25, d: 1024Mi, e: 2, f: 0.0001}, volumes: [{emptyDir: {sizeLimit: 2048Ki}}]}`,
			`spec: {overhead: {a: "1", b: 1181116006400m, c: 250m, d: 1Gi, e: "2", f: 1m}, volumes: [{emptyDir: {sizeLimit: 2Mi}}]}`,
		},
		"what the server drops": {
			Deployment,
			`metadata: {name: a, annotations: {}, creationTimestamp: null}, status: {},
			 spec: {paused: false, minReadySeconds: 0, template: {spec: {containers: [{name: a, ports: [], resources: {}, env: [{name: A, value: ""}]}]}}}`,
			`metadata: {name: a}, spec: {template: {spec: {containers: [{name: a, env: [{name: A}]}]}}}`,
		},
		"zeros that mean something": {
			Deployment,
			`metadata: {labels: {a: ""}}, spec: {replicas: 0, template: {spec: {enableServiceLinks: false, volumes: [{emptyDir: {}}]}}}`, "",
		},
		"unknown fields and wrong types":  {Pod, `spec: {novel: {a: [], b: 0, c: null}, overhead: {cpu: lots}, containers: 3, hostname: [a]}`, ""},
		"text that looks like a quantity": {ConfigMap, `data: {size: 1024Mi}`, ""},
		"custom kind": {
			schema.GroupKind{Group: "example.test", Kind: "Secret"},
			`metadata: {name: a, labels: {}}, spec: {tls: {}, size: 1000m, count: 0}, stringData: {a: b}`,
			`metadata: {name: a}, spec: {tls: {}, size: 1000m, count: 0}, stringData: {a: b}`,
		},
		"stringData wins":  {Secret, `data: {a: eA==, b: "eA\n=="}, stringData: {a: u}`, `data: {a: dQ==, b: eA==}`},
		"stringData alone": {Secret, `stringData: {a: u}`, `data: {a: dQ==}`},
		"deny all":         {NetworkPolicy, `spec: {podSelector: {}, ingress: [], egress: []}`, `spec: {policyTypes: [Ingress]}`},
		"allow all egress": {NetworkPolicy, `spec: {egress: [{}]}`, `spec: {egress: [{}], policyTypes: [Ingress, Egress]}`},
		"all namespaces":   {NetworkPolicy, `spec: {egress: [{to: [{namespaceSelector: {}}]}], policyTypes: [Egress]}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if test.want == "" {
				test.want = test.given
			}
			given := object(t, test.given)
			got := CanonicalLive(test.kind.WithVersion("v1"), given)
			if diff := cmp.Diff(object(t, test.want), got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			if diff := cmp.Diff(got, CanonicalLive(test.kind.WithVersion("v1"), got)); diff != "" {
				t.Errorf("a second pass changed it:\n%s", diff)
			}
			if diff := cmp.Diff(object(t, test.given), given); diff != "" {
				t.Errorf("the argument was changed:\n%s", diff)
			}
		})
	}
}
