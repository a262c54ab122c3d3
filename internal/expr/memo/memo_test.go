package memo

import (
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"
)

func TestResultIsDerivedOnceAndGoesWithItsValue(t *testing.T) {
	var table Table[string, string]
	calls := 0
	upper := func(text *string) string {
		return table.Get(text, func() string { calls++; return strings.ToUpper(*text) })
	}
	a, b := new("a"), new("b")
	if got := upper(a) + upper(b) + upper(a); got != "ABA" || calls != 2 {
		t.Errorf("got %s with %d calls, want ABA with 2", got, calls)
	}

	key := weak.Make(a)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		runtime.GC()
		if _, held := table.entries.Load(key); !held {
			return
		}
	}
	t.Error("the result outlives its value")
}

func TestConcurrentCallersShareOneDerivation(t *testing.T) {
	var table Table[string, int32]
	var calls atomic.Int32
	var running sync.WaitGroup
	from := new("a")
	for range 16 {
		running.Go(func() {
			got := table.Get(from, func() int32 {
				runtime.Gosched() // lets other callers arrive during the derivation
				return calls.Add(1)
			})
			if got != 1 {
				t.Errorf("got the result of derivation %d", got)
			}
		})
	}
	running.Wait()
}
