package bench

import (
	"strings"
	"testing"
)

func TestTheBundleIsAsLargeAsItIsSaidToBe(t *testing.T) {
	text := Workload{Kind: "App", Namespace: "bench", Apps: bundleApps}.bundle("1")[bundleFileName]
	if size, lines := len(text), strings.Count(text, "\n"); size < 1_900_000 || lines < 34_000 {
		t.Errorf("it has %d bytes in %d lines", size, lines)
	}
}
