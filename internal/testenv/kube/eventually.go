package kube

import (
	"testing"
	"time"
)

// eventuallyTimeout covers the garbage collector, which looks for new kinds every 30 seconds, on a loaded machine.
const eventuallyTimeout = 90 * time.Second

// Eventually polls until check returns nil, and otherwise fails the test with its last error.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(eventuallyTimeout)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 400*time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("after %s: %v", eventuallyTimeout, err)
		}
		time.Sleep(pause)
	}
}
