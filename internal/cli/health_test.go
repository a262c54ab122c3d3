package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type judged struct{ Name, Health, Reason string }

func judge(t *testing.T, stdin string, file string) []judged {
	t.Helper()
	code, stdout, stderr := execute(t, stdin, "health", "-f", file, "-o", "json")
	var answer struct{ Items []judged }
	if err := json.Unmarshal([]byte(stdout), &answer); err != nil || code != 0 {
		t.Fatalf("%s: exit code %d, %v\n%s", file, code, err, stderr)
	}
	return answer.Items
}

func TestHealthJudgesObjectsInTheOrderGiven(t *testing.T) {
	const objects = "\ufeff# saved from a cluster\r\n---\r\n" + `apiVersion: v1
kind: List
items:
  - {apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: new}}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: broken}, status: {conditions: [{type: Failed, status: "True"}]}}
---
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: no-generation}
status: {observedGeneration: 4, replicas: 1, updatedReplicas: 1, availableReplicas: 1}
`
	var got []string
	for _, item := range judge(t, objects, "-") {
		got = append(got, item.Name+" "+item.Health)
		if item.Health != "ready" && item.Reason == "" {
			t.Errorf("%s has no reason", item.Name)
		}
	}
	if diff := cmp.Diff([]string{"new progressing", "broken failed", "no-generation ready"}, got); diff != "" {
		t.Error(diff)
	}
	if code, stdout, _ := execute(t, objects, "health", "-f", "-"); code != 0 || strings.Count(stdout, "\n") != 4 {
		t.Errorf("exit code %d, and no table of three rows:\n%s", code, stdout)
	}
}

func TestHealthRefusesWhatIsNoObject(t *testing.T) {
	for stdin, want := range map[string]string{"": "INVALID_ARGUMENT", "name: web": "INVALID_TEXT", "text": "INVALID_TEXT", "a: [": "INVALID_TEXT"} {
		if code, _, stderr := execute(t, stdin, "health", "-f", "-"); code != 1 || !strings.Contains(stderr, want) {
			t.Errorf("%q: exit code %d, want %s in %s", stdin, code, want, stderr)
		}
	}
	if code, _, stderr := execute(t, "", "health"); code != 1 || !strings.Contains(stderr, "USAGE") {
		t.Errorf("with no file: exit code %d, %s", code, stderr)
	}
}

// A corpus is a folder of objects, whose EXPECTED.tsv has for each file its path and Healthy, Progressing or Degraded.
// TYPEKRO_TEST_HEALTH_CORPUS names a further one. A disagreement fails the test, unless it is explained here.
var explainedDisagreements = map[string]string{
	"kafka.strimzi.io/KafkaConnect/healthy.yaml": "it has a deletionTimestamp, and an object that is being deleted is never ready",
}

func TestHealthAgreesWithLabelledObjects(t *testing.T) {
	corpora := []string{"testdata/health"}
	if further := os.Getenv("TYPEKRO_TEST_HEALTH_CORPUS"); further != "" {
		corpora = append(corpora, further)
	}
	for _, corpus := range corpora {
		labels, err := os.ReadFile(filepath.Join(corpus, "EXPECTED.tsv"))
		if err != nil {
			t.Fatal(err)
		}
		total, wrong, failed := map[bool]int{}, map[bool]int{}, 0
		for line := range strings.Lines(string(labels)) {
			path, label, _ := strings.Cut(strings.TrimSpace(line), "\t")
			got, healthy := judge(t, "", filepath.Join(corpus, path))[0], label == "Healthy"
			total[healthy]++
			if got.Health == "failed" {
				failed++
			}
			if healthy == (got.Health == "ready") && (got.Health != "failed" || label == "Degraded") {
				continue
			}
			wrong[healthy]++
			if explainedDisagreements[path] == "" {
				t.Errorf("%s is labelled %s, and judged %s: %s", path, label, got.Health, got.Reason)
			}
		}
		t.Logf("%s: disagrees on %d of %d unhealthy objects and %d of %d healthy ones; %d have failed", corpus, wrong[false], total[false], wrong[true], total[true], failed)
		if 100*wrong[false] > 5*total[false] || 100*wrong[true] > 8*total[true] {
			t.Errorf("%s: more than 5%% of the unhealthy objects or 8%% of the healthy ones are misjudged", corpus)
		}
	}
}
