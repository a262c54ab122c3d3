package k8sops

import (
	"context"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/ledger"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/roster"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// leaving gives the step of a teardown that takes a consumer off a singleton, and deletes that after the last.
func (e *Executor) leaving(consumer artifact.Owner, token string, report *reporter) func(context.Context, artifact.Entry) (string, error) {
	return func(ctx context.Context, entry artifact.Entry) (string, error) {
		listed, stored, err := roster.Amend(ctx, e.client, singletonAt(entry.Ref), func(listed *roster.Roster) error {
			listed.Leave(consumer.ID(), token)
			return nil
		})
		switch {
		case err != nil:
			return "", err
		case stored == nil:
			return e.whyUnlisted(ctx, entry, report)
		case listed == nil:
			return "it is now an instance of its own", nil
		case !listed.Closed():
			return "it is still used by " + strings.Join(listed.IDs(), ", "), nil
		}
		return "", e.dissolve(ctx, stored, entry.Node, report)
	}
}

// whyUnlisted tells a singleton that is gone from one whose inventory someone deleted.
func (e *Executor) whyUnlisted(ctx context.Context, entry artifact.Entry, report *reporter) (string, error) {
	singleton := singletonAt(entry.Ref)
	recovered, err := e.recover(ctx, singleton, Caller{}, &reporter{})
	if err != nil || len(recovered.Entries) == 0 {
		return "", err
	}
	report.add(diag.Warningf(diag.InventoryLost, "the singleton %s was kept: its inventory was deleted, so nothing shows who else uses it", singleton).
		On(entry.Node, "").Fix("An apply of any consumer writes it again. If there is none, `typekro delete --force` removes the singleton."))
	return "nothing shows that it is unused", nil
}

// dissolve deletes a singleton whose roster is closed. Several runs may do so at
// once, and late: only what bears that singleton's token goes.
func (e *Executor) dissolve(ctx context.Context, stored *ledger.Stored, id string, report *reporter) error {
	_, problems := e.Delete(ctx, stored.Owner, DeleteOptions{Caller: forSingleton(stored.Host, stored.Token), Progress: report.relay(id)})
	return report.within(id, problems)
}

// restampSingleton gives a consumer's place on a roster the token, if it bears one of the former ones.
func restampSingleton(ctx context.Context, client *cluster.Client, entry artifact.Entry, consumer artifact.Owner, token string, former []string) error {
	_, _, err := roster.Amend(ctx, client, singletonAt(entry.Ref), func(listed *roster.Roster) error {
		if place, found := listed.Consumers[consumer.ID()]; found && slices.Contains(former, place.Token) {
			place.Token = token
			listed.Consumers[consumer.ID()] = place
		}
		return nil
	})
	return err
}

// recoverSingletons finds, for a consumer whose inventory was deleted, the
// singletons that have it on their roster. They go after the given objects.
func (e *Executor) recoverSingletons(ctx context.Context, consumer artifact.Owner, token string, objects []artifact.Entry) ([]artifact.Entry, error) {
	if token == "" || consumer.IsDefinition() {
		return nil, nil
	}
	var nodes []string
	for _, entry := range objects {
		nodes = append(nodes, entry.Node)
	}
	var found []artifact.Entry
	for _, home := range []string{policy.SingletonNamespace, artifact.SystemNamespace} {
		inventories, _, err := e.ledger.List(ctx, home)
		if err != nil && !cluster.Is(err, cluster.Forbidden) { // who may not look there has never joined one
			return nil, err
		}
		for _, stored := range inventories {
			// A roster that cannot be read is its consumers' to report.
			if listed, _ := roster.Of(stored); listed != nil && listed.Consumers[consumer.ID()].Token == token {
				found = append(found, artifact.Entry{
					Ref: stored.Owner.Ref(), Node: listed.Consumers[consumer.ID()].Node, Role: artifact.RoleSingletonOwner,
					Lifecycle: policy.Singleton(stored.Owner.Name), DeleteAfter: slices.Compact(nodes),
				})
			}
		}
	}
	return found, nil
}

// outlivesPrune reports whether an entry is the RGD of a singleton that is still
// there. A composition drops it before its instances have left the singleton, so
// it stays listed until the composition is next applied, or deleted.
func (r *run) outlivesPrune(ctx context.Context, entry artifact.Entry) bool {
	if entry.Role != artifact.RoleGraph || !entry.Lifecycle.DefinesSingleton() {
		return false
	}
	rgd, err := r.client.Get(ctx, entry.Ref)
	consumers, _ := artifact.ParseConsumers(cluster.Meta(rgd).GetAnnotations()[artifact.ConsumersAnnotation])
	if err != nil || len(consumers) != 1 {
		return false // the teardown hands it to the others, or reports the error
	}
	kind := artifact.InstanceKind(rgd)
	instances, _ := r.client.ListMetadata(ctx, cluster.Selection{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind})
	if len(instances) > 0 {
		r.add(diag.Warningf(diag.ObjectRetained, "%s was kept, as its singleton is still there", entry.Ref).On(entry.Node, "").
			Fix("It goes with the next change of the composition, or with the composition."))
	}
	return len(instances) > 0
}
