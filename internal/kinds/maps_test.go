package kinds

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	smd "sigs.k8s.io/structured-merge-diff/v6/schema"
)

func TestMapTableMatchesClientGo(t *testing.T) {
	typed, err := applyconfigurations.NewTypeConverter(scheme.Scheme).ObjectToTyped(&corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}})
	if err != nil {
		t.Fatal(err)
	}
	isAtomic := func(m *smd.Map) bool { return m != nil && m.ElementRelationship == smd.Atomic }
	var lines []string
	for _, model := range typed.Schema().Types {
		if model.Map == nil || !strings.HasPrefix(model.Name, "io.k8s.") {
			continue
		}
		if isAtomic(model.Map) {
			lines = append(lines, model.Name+" atomic\n")
		}
		for _, field := range model.Fields {
			override := field.Type.ElementRelationship
			if isAtomic(field.Type.Inlined.Map) || (override != nil && *override == smd.Atomic) {
				lines = append(lines, model.Name+"."+field.Name+" atomic\n")
			} else if override != nil && *override == smd.Separable {
				lines = append(lines, model.Name+"."+field.Name+" granular\n")
			}
		}
	}
	slices.Sort(lines)
	want := strings.Join(lines, "")
	if *rewrite {
		if err := os.WriteFile("maps.txt", []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, mapTable); diff != "" {
		t.Errorf("maps.txt is stale; run go generate (-want +got):\n%s", diff)
	}
}
