//go:build !unit

package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
)

// edit replaces a text in an object, and so changes the immutable fields that want lists.
type edit struct{ from, to, want string }

const (
	containers = "containers: [{name: main, image: pause, args: [a], ports: [{containerPort: 80}], env: [{name: A, value: ''}], resources: {limits: {cpu: 0.5, memory: 1024Mi}}}]"
	podsOfApp  = "selector: {matchLabels: {app: one}}, template: {metadata: {labels: {app: one}, annotations: {}}, spec: {" + containers + "}}"
	claimSpec  = "accessModes: [ReadWriteOnce], storageClassName: slow, resources: {requests: {storage: 1024Mi}}"
	jobPods    = "template: {spec: {restartPolicy: Never, nodeSelector: {disk: none}, " + containers + "}}"
)

// immutableCases holds edits by object. UNIQUE stands for the object's name.
var immutableCases = map[string][]edit{
	"apiVersion: apps/v1, kind: Deployment, spec: {replicas: 0, " + podsOfApp + "}": {
		{"app: one", "app: two", "spec.selector"},
		{"image: pause", "image: other", ""},
	},
	"apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 0, serviceName: db, " + podsOfApp +
		", volumeClaimTemplates: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {" + claimSpec + "}}]}": {
		{"serviceName: db", "serviceName: other", "spec.serviceName"},
		{"replicas: 0", "replicas: 0, podManagementPolicy: Parallel", "spec.podManagementPolicy"},
		{"replicas: 0", "replicas: 1, podManagementPolicy: OrderedReady", ""},
		{"storage: 1024Mi", "storage: 2Gi", "spec.volumeClaimTemplates"},
		{"storage: 1024Mi", "storage: 1073741824", ""},
	},
	"apiVersion: batch/v1, kind: Job, spec: {parallelism: 0, completions: 1, " + jobPods + "}": {
		{"image: pause", "image: other", "spec.template"},
		{"disk: none", "disk: fast", "spec.template"},
		{"args: [a]", "args: [a, b]", "spec.template"},
		{"completions: 1", "completions: 2", "spec.completions"},
		{"cpu: 0.5", "cpu: 500m", ""},
	},
	"apiVersion: batch/v1, kind: Job, spec: {suspend: true, " + jobPods + "}": {
		{"disk: none", "disk: fast", ""},
		{"image: pause", "image: other", "spec.template"},
	},
	"apiVersion: v1, kind: Pod, spec: {nodeSelector: {disk: none}, " + containers + "}": {
		{"image: pause", "image: other", ""},
		{"args: [a]", "args: [b]", "spec.containers"},
		{"disk: none", "disk: fast", "spec.nodeSelector"},
	},
	"apiVersion: v1, kind: ConfigMap, data: {a: one}": {{"a: one}", "a: two}, immutable: true", ""}},
	"apiVersion: v1, kind: ConfigMap, immutable: true, data: {a: one}": {
		{"a: one", "a: two", "data"},
		{"immutable: true", "immutable: false", "immutable"},
	},
	"apiVersion: v1, kind: Secret, immutable: true, stringData: {a: one}": {
		{"a: one", "a: two", "data"},
		{"stringData: {a: one}", "type: Opaque, data: {a: b25l}", ""},
		{"immutable: true", "immutable: true, type: example.test/other", "type"},
	},
	"apiVersion: v1, kind: Service, spec: {ports: [{port: 80}]}": {
		{"ports:", "clusterIP: None, ports:", "spec.clusterIP"},
		{"ports:", "clusterIP: '', ports:", ""},
	},
	"apiVersion: v1, kind: PersistentVolumeClaim, spec: {" + claimSpec + "}": {
		{"slow", "fast", "spec.storageClassName"},
		{"ReadWriteOnce", "ReadWriteMany", "spec.accessModes"},
		{"slow", "slow, volumeMode: Filesystem, volumeName: UNIQUE", ""},
	},
	"apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], storageClassName: UNIQUE, capacity: {storage: 1Gi}, hostPath: {path: /one}}": {
		{"/one", "/two", "spec.hostPath"},
		{"1Gi", "2Gi", ""},
	},
	"apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {kind: Role, name: one}": {{"one", "two", "roleRef"}},
	"apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.test/one, parameters: {a: b}": {
		{"/one", "/two", "provisioner"},
		{"a: b}", "a: c}, reclaimPolicy: Retain, volumeBindingMode: WaitForFirstConsumer", "parameters reclaimPolicy volumeBindingMode"},
		{"a: b}", "a: b}, allowVolumeExpansion: true", ""},
	},
	"apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 5":                            {{"5", "0", "value"}},
	"apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: one":                               {{"one", "two", "handler"}},
	"apiVersion: networking.k8s.io/v1, kind: IngressClass, spec: {controller: example.test/one}": {{"/one", "/two", "spec.controller"}},
}

func TestImmutableChangesAreThoseThatTheServerRefuses(t *testing.T) {
	t.Parallel()
	shared := cluster.Shared(t)
	client, namespace := dynamic.NewForConfigOrDie(shared.Config()), shared.Namespace(t)
	for original, edits := range immutableCases {
		name := cluster.Unique("immutable")
		parse := func(fields string) *unstructured.Unstructured {
			return &unstructured.Unstructured{Object: object(t, strings.ReplaceAll("metadata: {name: UNIQUE}, "+fields, "UNIQUE", name))}
		}
		gvk := parse(original).GroupVersionKind()
		plural, _ := meta.UnsafeGuessKindToResource(gvk)
		var resource dynamic.ResourceInterface = client.Resource(plural)
		if scope, _ := Scope(gvk.GroupKind()); scope == policy.Namespaced {
			resource = client.Resource(plural).Namespace(namespace)
		}
		live, err := resource.Create(t.Context(), parse(original), metav1.CreateOptions{})
		if err != nil {
			t.Fatalf("%s: %v", original, err)
		}
		// The empty edit shows that defaults and respelling raise no alarm.
		for _, e := range append(edits, edit{}) {
			desired := parse(strings.ReplaceAll(original, e.from, e.to))
			if got := fmt.Sprint(ImmutableChanges(gvk.GroupKind(), live.Object, desired.Object)); got != "["+e.want+"]" {
				t.Errorf("%s with %q: changes are %s, want [%s]", gvk.Kind, e.to, got, e.want)
			}
			if refused := refusedFields(t, resource, desired); (refused != nil) != (e.want != "") {
				t.Errorf("%s with %q: the server refused %v, want [%s]", gvk.Kind, e.to, refused, e.want)
			}
		}
	}
}

// refusedFields patches as a dry run, and allows no error but one of immutability.
// The patch is strategic, to keep the mounts that admission adds to a Pod.
func refusedFields(t *testing.T, resource dynamic.ResourceInterface, desired *unstructured.Unstructured) []string {
	t.Helper()
	patch, err := json.Marshal(desired)
	if err != nil {
		t.Fatal(err)
	}
	_, err = resource.Patch(t.Context(), desired.GetName(), types.StrategicMergePatchType, patch, metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
	var fields []string
	if refusal, ok := errors.AsType[*apierrors.StatusError](err); ok {
		fields = ImmutableFields(refusal.ErrStatus)
	}
	if err != nil && fields == nil {
		t.Errorf("%s: refused, but not as immutable: %v", patch, err)
	}
	return fields
}
