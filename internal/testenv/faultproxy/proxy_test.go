package faultproxy

import (
	"context"
	"errors"
	"io"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

func TestMain(m *testing.M) { cluster.Main(m) }

func secretsThrough(p *Proxy, namespace string) dynamic.ResourceInterface {
	return dynamic.NewForConfigOrDie(p.Config()).Resource(corev1.SchemeGroupVersion.WithResource("secrets")).Namespace(namespace)
}

func setUp(t *testing.T) (*Proxy, *kube.Client, dynamic.ResourceInterface) {
	t.Helper()
	c := cluster.Shared(t)
	p, k := New(t, c.Config()), kube.New(t, c)
	return p, k, secretsThrough(p, k.Namespace)
}

func create(ctx context.Context, secrets dynamic.ResourceInterface, name string) error {
	_, err := secrets.Create(ctx, &unstructured.Unstructured{Object: map[string]any{"metadata": map[string]any{"name": name}}}, metav1.CreateOptions{})
	return err
}

func isCut(err error) bool { return errors.Is(err, io.EOF) }

func TestFaultMeetsTheChosenWriteAlone(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		fault   Fault
		is      func(error) bool
		written bool
	}{
		"401":        {Unauthorized, apierrors.IsUnauthorized, false},
		"403":        {Forbidden, apierrors.IsForbidden, false},
		"409":        {Conflict, apierrors.IsConflict, false},
		"410":        {Expired, apierrors.IsResourceExpired, false},
		"429":        {TooManyRequests, apierrors.IsTooManyRequests, false},
		"500":        {ServerError, apierrors.IsInternalError, false},
		"503":        {Unavailable, apierrors.IsServiceUnavailable, false},
		"504":        {Timeout, apierrors.IsTimeout, false},
		"cut":        {Cut, isCut, false},
		"lost reply": {LostReply, isCut, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p, k, secrets := setUp(t)
			injection := p.Inject(Rule{Match: All(Writes, Resource("secrets")), Skip: 1, Times: 1, Fault: tc.fault})
			first, second, third := create(t.Context(), secrets, "a"), create(t.Context(), secrets, "b"), create(t.Context(), secrets, "c")
			if first != nil || !tc.is(second) || third != nil || injection.Hits() != 1 {
				t.Errorf("errors: %v, %v, %v after %d faults", first, second, third, injection.Hits())
			}
			if written := k.Find("Secret", "b") != nil; written != tc.written {
				t.Errorf("written: %t, want %t", written, tc.written)
			}
			if got := p.Requests(Named("b"), Token(p.Config().BearerToken)); len(got) != 1 || !got[0].Faulted {
				t.Errorf("requests for b: %v, want the faulted one", got)
			}
		})
	}
}

func TestCallbacksRunOnTheirSideOfTheWrite(t *testing.T) {
	t.Parallel()
	p, k, secrets := setUp(t)
	seen := make(chan bool, 3)
	look := func(name string) func() { return func() { seen <- k.Find("Secret", name) != nil } }
	p.Inject(Rule{Match: Named("a"), Fault: Before(look("a"))})
	p.Inject(Rule{Match: Named("b"), Fault: After(look("b"))})
	p.Inject(Rule{Match: Named("c"), Fault: Instead(look("c"))})
	if err := errors.Join(create(t.Context(), secrets, "a"), create(t.Context(), secrets, "b")); err != nil {
		t.Fatal(err)
	}
	if err := create(t.Context(), secrets, "c"); !isCut(err) {
		t.Fatalf("create: %v, want a cut connection", err)
	}
	if got := []bool{<-seen, <-seen, <-seen}; !slices.Equal(got, []bool{false, true, false}) {
		t.Errorf("the callbacks saw their objects: %v", got)
	}
	k.MustBeGone("Secret", "c")
}

func TestWatchesStreamExpireAndAreCut(t *testing.T) {
	t.Parallel()
	p, k, secrets := setUp(t)
	open := func() <-chan watch.Event {
		w, err := secrets.Watch(t.Context(), metav1.ListOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return w.ResultChan()
	}
	events := open()
	k.Apply("{apiVersion: v1, kind: Secret, metadata: {name: a}}")
	if event := <-events; event.Type != watch.Added || p.CutWatches() != 1 {
		t.Fatalf("event: %v, want an addition on one open watch", event)
	}
	if event, more := <-events; more {
		t.Errorf("event after the cut: %v", event)
	}
	p.Inject(Rule{Match: Verb("watch"), Times: 1, Fault: Expired})
	if err := apierrors.FromObject((<-open()).Object); !apierrors.IsResourceExpired(err) {
		t.Errorf("event: %v, want an expired version", err)
	}
	p.Inject(Rule{Fault: CutAfter(200 * time.Millisecond)})
	for event := range open() {
		if event.Type != watch.Added {
			t.Errorf("event before the cut: %v", event)
		}
	}
}

func TestSameSeedTakesTheSameRequests(t *testing.T) {
	t.Parallel()
	p := Unreachable(t)
	secrets := secretsThrough(p, "none")
	pattern := func(seed uint64) (taken []bool) {
		p.Reset()
		p.Inject(Rule{Chance: 0.5, Seed: seed, Fault: ServerError})
		for range 16 {
			taken = append(taken, !isCut(create(t.Context(), secrets, "a")))
		}
		return taken
	}
	if first, again, other := pattern(1), pattern(1), pattern(2); !slices.Equal(first, again) || slices.Equal(first, other) {
		t.Errorf("seed 1: %v, then %v; seed 2: %v", first, again, other)
	}
}

func TestHangLastsUntilTheCallerGivesUp(t *testing.T) {
	t.Parallel()
	p := Unreachable(t)
	p.Inject(Rule{Fault: Hang})
	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	if err := create(ctx, secretsThrough(p, "none"), "a"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("create: %v, want the caller's deadline", err)
	}
}
