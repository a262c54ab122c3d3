package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	testcluster "github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

// awaitValue starts a wait, and returns once that has had its first look. The
// function that it gives waits for the end.
func (f *fixture) awaitValue(ref artifact.Ref, want string) func() {
	ctx, cancel := context.WithTimeout(f.t.Context(), time.Minute)
	looked, done := make(chan struct{}), make(chan error, 1)
	first := sync.OnceFunc(func() { close(looked) })
	go func() {
		defer first()
		done <- f.Await(ctx, ref, func(object Object) (bool, error) {
			first()
			return valueOf(object) == want, nil
		})
	}()
	<-looked
	return func() {
		f.t.Helper()
		defer cancel()
		must(0, <-done)(f.t)
	}
}

func (f *fixture) setFromOutside(name, value string) {
	f.kube.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {value: %s}}", name, value))
}

func TestWaitersShareOneWatch(t *testing.T) {
	f := newFixture(t)
	var waits []func()
	for i := range 20 {
		waits = append(waits, f.awaitValue(f.ref(fmt.Sprint("config-", i)), "ready"))
	}
	for i, wait := range waits {
		f.setFromOutside(fmt.Sprint("config-", i), "ready")
		wait()
	}
	if requests := f.proxy.Requests(faultproxy.Resource("configmaps")); len(requests) != 2 {
		t.Errorf("sent %v, want a list and a watch", requests)
	}
}

func TestSelectionsShareOneListHoweverBusyTheServerIs(t *testing.T) {
	f := newFixture(t)
	f.put("alpha", "ready")
	f.timing.CacheSyncTimeout = 10 * time.Millisecond
	f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("list"), Fault: faultproxy.Before(func() { time.Sleep(time.Second) })})
	// As if a wide deletion had taken every place in the queue.
	queue := must(f.transport())(t).inFlight
	for range cap(queue) {
		queue <- struct{}{}
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var waiters sync.WaitGroup
	for range 20 {
		waiters.Go(func() {
			if err := f.AwaitSelection(ctx, f.configMaps(), func(objects []Object) (bool, error) { return len(objects) == 1, nil }); err != nil {
				t.Error(err)
			}
		})
	}
	waiters.Wait()
	if lists := f.proxy.Requests(faultproxy.Verb("list")); len(lists) != 1 {
		t.Errorf("sent %v, want one list", lists)
	}
}

func TestAWaitSurvivesBrokenWatches(t *testing.T) {
	for name, rule := range map[string]faultproxy.Rule{
		"cut":           {Match: faultproxy.Verb("watch"), Fault: faultproxy.CutAfter(20 * time.Millisecond)},
		"expired":       {Match: faultproxy.Verb("watch"), Fault: faultproxy.Expired},
		"not allowed":   {Match: faultproxy.Verb("watch"), Fault: faultproxy.Forbidden},
		"a long outage": {Match: faultproxy.Resource("configmaps"), Times: 30, Fault: faultproxy.Unavailable},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			wait := f.awaitValue(f.ref("alpha"), "ready")
			injection := f.proxy.Inject(rule)
			kube.Eventually(t, func() error {
				if f.proxy.CutWatches(); injection.Hits() == 0 {
					return errors.New("the fault has not happened")
				}
				return nil
			})
			f.setFromOutside("alpha", "ready")
			wait()
		})
	}
}

func TestThePermissionToGetIsEnough(t *testing.T) {
	f := newFixture(t, testcluster.Grant{Verbs: []string{"get"}})
	wait := f.awaitValue(f.ref("alpha"), "ready")
	f.setFromOutside("alpha", "ready")
	wait()
	for range 10 {
		if got := valueOf(must(f.GetManaged(t.Context(), f.ref("alpha")))(t)); got != "ready" {
			t.Fatalf("got %s", got)
		}
	}
	if lists := f.proxy.Requests(faultproxy.Verb("list")); len(lists) != 2 {
		t.Errorf("sent %v, want one try for the wait and one for the reads", lists)
	}
}

func TestAWaitOutlastsAMissingKindAndEndsWithItsContext(t *testing.T) {
	f := newFixture(t)
	widget := kube.NewWidget()
	ref := artifact.Ref{APIVersion: widget.APIVersion, Kind: widget.Kind, Namespace: f.kube.Namespace, Name: "w1"}
	wait := f.awaitValue(ref, "")
	f.kube.Apply(widget.CRD)
	defer f.kube.Delete("CustomResourceDefinition", widget.CRDName)
	f.kube.Apply(fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: w1}}", widget.APIVersion, widget.Kind))
	wait()

	ctx, cancel := context.WithCancel(t.Context())
	err := f.Await(ctx, ref, func(Object) (bool, error) {
		cancel()
		return false, nil
	})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// silenceWatches makes the running watch caches deaf, like watches that lag far behind.
func (f *fixture) silenceWatches() {
	f.caches.mu.Lock()
	defer f.caches.mu.Unlock()
	for key, live := range f.caches.byKey {
		deaf := &watchCache{key: key, stop: live.stop, listeners: map[string]chan struct{}{}}
		live.mu.Lock()
		var items []*item
		for _, i := range live.items {
			items = append(items, i)
		}
		deaf.reset(live.state, items, live.version)
		live.mu.Unlock()
		f.caches.byKey[key] = deaf
	}
}

// mustShow requires that every way of reading shows the value at its first look.
func (f *fixture) mustShow(name, want string) {
	f.t.Helper()
	ctx, got := f.t.Context(), map[string]string{}
	must(0, f.AwaitSelection(ctx, f.configMaps(), func(objects []Object) (bool, error) {
		got["AwaitSelection"] = valueOf(append(objects, nil)[0])
		return true, nil
	}))(f.t)
	must(0, f.Await(ctx, f.ref(name), func(object Object) (bool, error) {
		got["Await"] = valueOf(object)
		return true, nil
	}))(f.t)
	for i := range readsBeforeSharing + 1 {
		got[fmt.Sprint("GetManaged ", i)] = valueOf(must(f.GetManaged(ctx, f.ref(name)))(f.t))
	}
	for reader, value := range got {
		if value != want {
			f.t.Errorf("%s shows %s, want %s", reader, value, want)
		}
	}
}

func TestNoReadIsOlderThanOurOwnWrite(t *testing.T) {
	for want, write := range map[string]func(*fixture){
		"changed": func(f *fixture) { f.put("alpha", "changed") },
		"absent":  func(f *fixture) { must(f.Delete(f.t.Context(), f.ref("alpha"), DeleteOptions{}))(f.t) },
		"unanswered": func(f *fixture) {
			f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Writes, Fault: faultproxy.LostReply})
			_, err := f.Apply(f.t.Context(), f.configMap("alpha", "unanswered"), WriteOptions{})
			mustFail(f.t, err, Unreachable)
		},
	} {
		t.Run(want, func(t *testing.T) {
			f := newFixture(t)
			f.put("alpha", "first")
			f.mustShow("alpha", "first")
			f.silenceWatches()
			write(f)
			f.mustShow("alpha", want)
		})
	}
}

func TestManyReadsCostAFewRequestsAndHideNoDrift(t *testing.T) {
	f := newFixture(t)
	const count = 40
	for i := range count {
		f.put(fmt.Sprint("config-", i), "a")
	}
	f.proxy.Reset()
	reader := newTestClient(t, f.proxy.Config())
	read := func(name string) string { return valueOf(must(reader.GetManaged(t.Context(), f.ref(name)))(t)) }
	var reading sync.WaitGroup
	for i := range count {
		reading.Go(func() {
			if object, err := reader.GetManaged(t.Context(), f.ref(fmt.Sprint("config-", i))); valueOf(object) != "a" {
				t.Error(object, err)
			}
		})
	}
	reading.Wait()
	read("config-0") // it waits for the watch
	if requests := f.proxy.Requests(); len(requests) != 2+readsBeforeSharing {
		t.Errorf("sent %v, want the first reads, a list and a watch", requests)
	}

	f.kube.Patch("ConfigMap", "config-0", "{metadata: {labels: null}, data: {value: unlabelled}}")
	f.kube.Delete("ConfigMap", "config-1")
	f.kube.Patch("ConfigMap", "config-2", "data: {value: edited}")
	kube.Eventually(t, func() error {
		if got := read("config-0") + " " + read("config-1") + " " + read("config-2"); got != "unlabelled absent edited" {
			return errors.New(got)
		}
		return nil
	})

	reader.Close()
	f.kube.Patch("ConfigMap", "config-3", "data: {value: later}")
	if got := read("config-3"); got != "later" {
		t.Errorf("with the watch closed the value is %s", got)
	}
}

func TestAListIsPagedAndStartsOverWhenItExpires(t *testing.T) {
	f := newFixture(t)
	f.pageSize = 2
	for i := range 5 {
		f.put(fmt.Sprint("config-", i), fmt.Sprint(i))
	}
	expiry := f.proxy.Inject(faultproxy.Rule{Match: faultproxy.Verb("list"), Skip: 1, Times: 1, Fault: faultproxy.Expired})
	var got []string
	for _, object := range must(f.List(t.Context(), f.configMaps()))(t) {
		got = append(got, valueOf(object))
	}
	if fmt.Sprint(got) != "[0 1 2 3 4]" || expiry.Hits() != 1 {
		t.Errorf("listed %q, with %d expiries", got, expiry.Hits())
	}
	first := must(f.ListMetadata(t.Context(), f.configMaps()))(t)[0]
	if artifact.RefOf(first) != f.ref("config-0") || first["data"] != nil {
		t.Errorf("the metadata are %v", first)
	}
}
