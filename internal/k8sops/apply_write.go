package k8sops

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/teardown"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// request describes the write of one object of a node.
func (r *run) request(n *node, desired cluster.Object) write.Request {
	var applyPolicy policy.Apply
	if n.Apply != nil {
		applyPolicy = *n.Apply
	}
	if n.Operation == artifact.Pin {
		desired = r.withPinnedValues(desired)
		if r.book.earlier[r.plan.Owner.SecretsRef().Key()].Written.UID != "" {
			applyPolicy.ExistingResource = policy.ExistingPatch // a lost one may have been restored by hand
		}
	}
	declared := declare(n.Resource, desired)
	r.secrets.Derived(declared.Secrets())
	if covered := r.inlineSecretPaths(n); covered != nil {
		declared = declare(n.Resource, desired, covered...)
	}
	_, listed := r.book.earlier[declared.Ref().Key()]
	return write.Request{
		Owner: r.plan.Owner, Token: r.token, Entry: r.entryOf(n, declared.Ref()), Listed: listed,
		Declared: declared, Policy: applyPolicy.Effective(),
		Unannounced: r.Changing != nil && !slices.Contains(r.Changing, n.ID) && !expr.List(n.Inputs()...).HasComputed(),
	}
}

func (r *run) writeObject(ctx context.Context, n *node, desired cluster.Object) (cluster.Object, error) {
	request, err := r.withImport(ctx, r.request(n, desired))
	if err != nil {
		return nil, err
	}
	request.Before = func() error {
		if err := r.vet(ctx, n); err != nil {
			return err
		}
		return r.writeAhead()
	}
	request.Remove = func() error { return r.removeForRecreate(request.Entry) }
	var outcome write.Outcome
	attempt := func() (err error) {
		if err := r.requireKRO(ctx, n); err != nil {
			return err
		}
		select {
		case r.slots <- struct{}{}:
			defer func() { <-r.slots }()
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		outcome, err = r.send(request)
		return err
	}
	err = r.outwaitMaker(ctx, n, request.Listed, func() error { return r.patiently(ctx, n, request.Entry.Ref, attempt) })
	r.saw(outcome.Before)
	if err != nil {
		return nil, err
	}
	return outcome.After, r.record(n, request, outcome)
}

// send writes an object, and notes in the book a failure that may have gone through.
func (r *run) send(request write.Request) (write.Outcome, error) {
	outcome, err := write.Object(r.lasting, r.client, request)
	if err != nil && outcome.MayHaveWritten {
		r.book.settleUnsure(outcome.Entry, outcome.MayHaveCreated && !request.Listed && r.Token == "")
	}
	return outcome, err
}

// record notes a write in the book.
func (r *run) record(n *node, request write.Request, outcome write.Outcome) error {
	for _, warning := range outcome.Warnings {
		r.add(warning.On(n.ID, ""))
	}
	r.saw(outcome.After)
	r.emit(Event{Node: n.ID, Ref: outcome.Entry.Ref, Action: Action(outcome.Effect)})
	if outcome.Resumed {
		r.noteResumed()
	}
	if outcome.Effect == write.Skipped {
		r.book.drop(outcome.Entry.Ref)
		return nil
	}
	var err error
	outcome.Entry.Written.Secrets, outcome.Entry.Written.Readings = secretSources(n), readings(n)
	if n.Role == artifact.RoleInstance {
		r.book.settleChildren()
		if err = checkAdmitted(request, outcome.After); err != nil {
			// What the server dropped has to be sent again next time.
			outcome.Entry.Written.Fields = request.Entry.Written.Fields
		}
	}
	r.book.settle(outcome.Entry, outcome.Effect == write.Created)
	return err
}

// writeAhead comes before every write of an object.
func (r *run) writeAhead() error {
	return r.book.writeAhead(r.lasting, func(cause error) error {
		if !cluster.Is(cause, cluster.NamespaceMissing) || r.home == nil {
			return cause
		}
		request := r.request(r.home, r.homeObject)
		request.Before = func() error { return nil }
		outcome, err := r.send(request)
		if err != nil {
			return err
		}
		return r.record(r.home, request, outcome)
	})
}

func (r *run) removeForRecreate(entry artifact.Entry) error {
	others := slices.DeleteFunc(r.book.inventory(false).Entries, func(other artifact.Entry) bool { return other.Key() == entry.Key() })
	entry.Lifecycle = policy.Owned()
	return teardown.Run(r.lasting, r.client, teardown.Request{
		Owner: r.plan.Owner, Target: r.plan.Compiler.Target, Token: r.token, Entries: []artifact.Entry{entry}, Staying: others,
	}).Diagnostics().Err()
}

// patiently repeats an attempt for as long as it fails for a reason that passes.
func (r *run) patiently(ctx context.Context, n *node, ref artifact.Ref, attempt func() error) error {
	for attempts := 0; ; attempts++ {
		namespaceComing := r.isNamespaceComing(n)
		err := attempt()
		if !passes(err) && (!namespaceComing || !cluster.Is(err, cluster.NamespaceMissing)) {
			return err
		}
		if attempts == 0 {
			r.emit(Event{Node: n.ID, Ref: ref, Action: Waiting, Detail: err.Error()})
		}
		if ended := pause(ctx, attempts); ended != nil {
			stalled := &stall{node: n.ID, what: err.Error(), cause: ended}
			if errors.Is(err, write.ErrTerminating) {
				stalled.what = ref.String() + " cannot be made: " + stalled.what
			} else if cluster.Is(err, cluster.KindNotServed) {
				stalled.code = diag.KindMissing
				stalled.remedy = "Install the kind's CustomResourceDefinition, or use a version that the cluster serves."
			}
			return stalled
		}
	}
}

// passes reports whether the cluster may well get over an error by itself.
func passes(err error) bool {
	return errors.Is(err, write.ErrTerminating) || cluster.Is(err, cluster.KindNotServed, cluster.WebhookNotReady) ||
		// A new namespace gets its default service account a moment later.
		(cluster.Is(err, cluster.AdmissionRefused) && strings.Contains(err.Error(), `serviceaccount "default" not found`))
}

// isNamespaceComing reports whether a Namespace of the plan that does not wait
// for n is still to be written. Its name may be one that no edge could foresee.
func (r *run) isNamespaceComing(n *node) bool {
	return slices.ContainsFunc(r.namespaces, func(namespace *node) bool {
		return !namespace.isPublished() && !namespace.follows(n, map[*node]bool{})
	})
}

func (n *node) follows(other *node, seen map[*node]bool) bool {
	if n == other || seen[n] {
		return n == other
	}
	seen[n] = true
	for producer := range n.needs {
		if producer.follows(other, seen) {
			return true
		}
	}
	return false
}
