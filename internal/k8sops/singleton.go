package k8sops

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/roster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// makerPatience is how long a consumer that was edited waits for the maker to
// make the same edit. One apply often holds both, in no particular order.
const makerPatience = 15 * time.Second

// forSingleton is a consumer's say over the singleton itself, whichever host made that.
func forSingleton(host policy.Host, token string) Caller {
	return Caller{Host: host, Token: token, Override: true, consumer: true}
}

// admitSingleton keeps everyone but its consumers from a singleton. It also
// stops a consumer whose terms were replaced since it joined: the inventory's
// precondition then keeps it from undoing the maker's change.
func (c Caller) admitSingleton(stored *ledger.Stored) error {
	listed, err := roster.Of(stored)
	switch {
	case err != nil:
		return err
	case c.terms != "" && (listed == nil || listed.Closed() || listed.Terms.Digest != c.terms || stored.Token != c.Token):
		return diag.Errorf(diag.InventoryChanged, "another run has changed the singleton")
	case listed != nil && !c.consumer:
		return diag.Errorf(diag.SingletonShared, "%s is a singleton, and its consumers are: %s", stored.Owner, cmp.Or(strings.Join(listed.IDs(), ", "), "none")).
			Fix("Change it through the composition %s. It goes with its last consumer; if they are all gone, `typekro delete --force` removes it.", listed.Maker)
	}
	return nil
}

// share makes sure of a singleton, and gives the one object that stands for it in expressions.
func (r *run) share(ctx context.Context, n *node) ([]cluster.Object, error) {
	entry := r.singletonEntry(n)
	// Two nodes may share one singleton. The first has the entry.
	entry.Node = r.book.expect(entry, true)
	r.book.setSource(n.ID, &artifact.Source{Singleton: true, Refs: []artifact.Ref{entry.Ref}})
	if err := r.writeAhead(); err != nil {
		return nil, err
	}
	terms, err := roster.TermsOf(n.Singleton, hasInlineSecret(n.Singleton))
	if err != nil {
		return nil, err
	}
	_, listed := r.book.earlier[entry.Key()]
	for attempt := 0; ; attempt++ {
		var token string
		err := r.outwaitMaker(ctx, n, listed, func() (err error) {
			token, err = r.join(ctx, n.Singleton, entry.Node, terms)
			return err
		})
		if _, refused := errors.AsType[diag.Diagnostic](err); !refused {
			r.book.settle(entry, !listed)
		}
		if err != nil {
			return nil, err
		}
		status, err := r.applySingleton(ctx, n, token, terms)
		switch {
		case err == nil:
			return r.awaitReadyWhen(ctx, n, statusObject(status))
		case !diag.From(err, diag.RequestFailed).Has(diag.InventoryChanged) || pause(ctx, attempt) != nil:
			return nil, err
		}
	}
}

// singletonEntry gives the entry by which a consumer finds its singleton again.
func (r *run) singletonEntry(n *node) artifact.Entry {
	entry := r.entryOf(n, n.Singleton.Owner.Ref())
	for _, twin := range r.graph.order {
		if twin != n && twin.Singleton != nil && twin.Singleton.Owner.ID() == n.Singleton.Owner.ID() {
			entry.DeleteAfter = slices.Compact(slices.Sorted(slices.Values(slices.Concat(entry.DeleteAfter, r.deleteAfter[twin.ID]))))
		}
	}
	return entry
}

// outwaitMaker repeats an attempt for a while, if it fails as the maker has not made the same edit.
func (r *run) outwaitMaker(ctx context.Context, n *node, edited bool, attempt func() error) error {
	for attempts, start := 0, time.Now(); ; attempts++ {
		err := attempt()
		problem, _ := errors.AsType[diag.Diagnostic](err)
		if problem.Code != diag.SingletonMismatch || !edited || time.Since(start) > makerPatience {
			return err
		}
		if attempts == 0 {
			r.emit(Event{Node: n.ID, Action: Waiting, Detail: problem.Message})
		}
		if pause(ctx, attempts) != nil {
			return err
		}
	}
}

// join puts the run's owner on a singleton's roster, and gives the singleton's token.
func (r *run) join(ctx context.Context, singleton *artifact.Plan, id string, terms roster.Terms) (string, error) {
	for {
		listed, stored, err := roster.Amend(ctx, r.client, singleton.Owner, func(listed *roster.Roster) error {
			return r.enrol(ctx, listed, singleton, id, terms)
		})
		switch {
		case err != nil:
			return "", err
		case stored == nil:
			err = r.found(ctx, singleton, id, terms)
		case listed == nil:
			err = notASingleton(stored.Owner)
		case listed.Closed():
			err = r.dissolve(ctx, stored, id, r.reporter)
		default:
			return stored.Token, nil
		}
		if err != nil && !ledger.IsChanged(err) {
			return "", err
		}
	}
}

func notASingleton(owner artifact.Owner) error {
	return diag.Errorf(diag.SingletonShared, "%s was deployed as an instance of its own, so it cannot be a singleton", owner).
		Fix("Delete that instance, or give the singleton another key.")
}

// enrol adds the run's owner to a roster in hand, if the terms allow it.
func (r *run) enrol(ctx context.Context, listed *roster.Roster, singleton *artifact.Plan, id string, terms roster.Terms) error {
	if graph, found := singleton.Resource(artifact.GraphID); found {
		// Whoever may change the singleton's RGD must be able to change the spec with it.
		name, _ := graph.Identity.Name.Text()
		rgd, err := r.client.GetManaged(ctx, artifact.Ref{APIVersion: graph.Identity.APIVersion, Kind: graph.Identity.Kind, Name: name})
		if err != nil && !cluster.Is(err, cluster.KindNotServed) {
			return err
		}
		listed.Prefer(cluster.Meta(rgd).GetAnnotations()[artifact.OwnerAnnotation])
	}
	consumer := roster.Consumer{Composition: r.plan.Owner.Composition, Token: r.token, Node: id}
	if differences := listed.Join(r.plan.Owner.ID(), consumer, terms); differences != nil {
		return artifact.SingletonMismatch(singleton.Owner.String(), listed.Maker, differences)
	}
	return nil
}

// found stores the inventory of a new singleton, with no objects yet and one consumer.
func (r *run) found(ctx context.Context, singleton *artifact.Plan, id string, terms roster.Terms) error {
	var first roster.Roster
	if err := r.enrol(ctx, &first, singleton, id, terms); err != nil {
		return err
	}
	_, err := r.ledger.CreateAnnotated(ctx, artifact.Inventory{
		Owner: singleton.Owner, Target: terms.Target, Host: r.Host, Token: newToken(), Phase: artifact.PhaseIncomplete,
	}, first.Annotations())
	return err
}

// applySingleton applies a singleton's own plan. It always waits: the status is all that consumers have of it.
func (r *run) applySingleton(ctx context.Context, n *node, token string, terms roster.Terms) (map[string]any, error) {
	options := ApplyOptions{Caller: forSingleton(r.Host, token), Wait: true, Changing: keysWithin(n.ID, r.Changing), Progress: r.relay(n.ID)}
	options.terms = terms.Digest
	if r.RunHook != nil {
		options.RunHook = func(ctx context.Context, id string, hook policy.Hook) error {
			return r.RunHook(ctx, artifact.SingletonKey(n.ID, id), hook)
		}
	}
	// Consumers of this process take turns; those of others are found out by the inventory's precondition.
	result, problems := r.Apply(ctx, n.Singleton, options)
	for _, id := range result.Done {
		n.doneWithin = append(n.doneWithin, artifact.SingletonKey(n.ID, id))
	}
	if result.Resumed {
		problems.Add(describe(r.recallConsumers(ctx, n.Singleton.Owner), "")...)
	}
	if problems.Has(diag.Interrupted) {
		return nil, context.Canceled
	}
	return result.Status, r.within(n.ID, problems)
}

// recallConsumers mends a roster that was made anew because someone deleted the
// inventory. Without the others on it, the singleton could go before they do.
func (r *run) recallConsumers(ctx context.Context, singleton artifact.Owner) error {
	ctx, cancel := afterwards(ctx, recordingTime)
	defer cancel()
	inventories, _, err := r.ledger.List(ctx, "")
	if err != nil {
		return err
	}
	_, _, err = roster.Amend(ctx, r.client, singleton, func(listed *roster.Roster) error {
		for _, stored := range inventories {
			entry := entriesOf(stored.Entries)[singleton.Ref().Key()]
			if _, known := listed.Consumers[stored.Owner.ID()]; !known && isSingleton(entry) {
				listed.Consumers[stored.Owner.ID()] = roster.Consumer{Composition: stored.Owner.Composition, Token: stored.Token, Node: entry.Node}
			}
		}
		return nil
	})
	return err
}

func isSingleton(entry artifact.Entry) bool { return entry.Role == artifact.RoleSingletonOwner }

// singletonAt gives the owner that the Ref of a singleton's entry stands for.
func singletonAt(ref artifact.Ref) artifact.Owner {
	return artifact.Owner{APIVersion: ref.APIVersion, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name}
}

// keysWithin gives the ids that a consumer's keys have inside its singleton. It keeps nil.
func keysWithin(singleton string, keys []string) []string {
	ids := keys[:0:0]
	for _, key := range keys {
		if id, inside := strings.CutPrefix(key, artifact.SingletonKey(singleton, "")); inside {
			ids = append(ids, id)
		}
	}
	return ids
}

// relay passes on the events of a singleton, under the consumer's keys.
func (r *reporter) relay(singleton string) func(Event) {
	return func(event Event) {
		event.Node = artifact.SingletonKey(singleton, event.Node)
		r.emit(event)
	}
}

// within reports a singleton's warnings under the consumer's keys, and returns its errors likewise.
func (r *reporter) within(singleton string, problems diag.List) error {
	for i, problem := range problems {
		problems[i].Node = strings.TrimSuffix(artifact.SingletonKey(singleton, problem.Node), "/")
		if problem.Severity != diag.SeverityError {
			r.add(problems[i])
		}
	}
	return problems.Err()
}
