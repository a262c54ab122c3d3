package k8sops

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/write"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// open reads what the cluster has of the owner. It writes nothing.
func (r *run) open(ctx context.Context) error {
	stored, err := r.ledger.Read(ctx, r.plan.Owner)
	if err := cmp.Or(err, r.admitSingleton(stored)); err != nil {
		return err
	}
	var earlier artifact.Inventory
	if stored != nil {
		earlier = stored.Inventory
		err = r.checkEarlier(&earlier)
	} else if r.Token != "" {
		earlier, err = r.recover(ctx, r.plan.Owner, r.Caller, r.reporter)
	}
	if err != nil {
		return err
	}
	if r.token = cmp.Or(r.Token, earlier.Token); r.token == "" || r.creates() {
		r.token = cmp.Or(r.Inherited, newToken())
	}
	r.unlisted = stored == nil && r.Token == ""
	r.book = newBook(r.ledger, stored, r.header(earlier), earlier.Entries)
	if err := r.pinSecrets(ctx); err != nil {
		return err
	}
	r.base, err = r.plan.Bindings.Scope(instanceMetadata(nil, r.book.header.UID), r.pinned)
	return err
}

func (r *run) checkEarlier(earlier *artifact.Inventory) error {
	if err := r.admit(earlier); err != nil {
		return err
	}
	if target := r.plan.Compiler.Target; earlier.Target != target && !r.plan.Owner.IsDefinition() {
		return diag.Errorf(diag.TargetChanged, "%s runs on the target %q, and cannot move to %q while it exists", r.plan.Owner, earlier.Target, target).
			Fix("Delete it first. With Terraform or OpenTofu, switch off create_before_destroy for this change.")
	}
	var problems diag.List
	for _, path := range slices.Sorted(maps.Keys(earlier.ImmutableSpec)) {
		if now := r.plan.ImmutableSpec[path]; now != "" && now != earlier.ImmutableSpec[path] {
			problems.Add(diag.Errorf(diag.ImmutableField, "the schema marks the field immutable, and %s has another value for it", r.plan.Owner).
				On("", path).At(diag.Argument("spec")).Fix("Undo the change, or delete the instance first."))
		}
	}
	return problems.Err()
}

// header gives the inventory of this run, without its entries.
func (r *run) header(earlier artifact.Inventory) artifact.Inventory {
	header := artifact.Inventory{
		Owner: r.plan.Owner, Target: r.plan.Compiler.Target, Host: r.Host, Token: r.token, Phase: artifact.PhaseIncomplete,
		Status: r.plan.Status, Bindings: bindingsOfStatus(r.plan), Sources: map[string]artifact.Source{},
		Supersedes: slices.DeleteFunc(append(slices.Clone(earlier.Supersedes), earlier.Token), func(t string) bool { return t == "" || t == r.token }),
	}
	if earlier.Host == policy.Terraform {
		header.Host = earlier.Host // an override is for one run
	}
	if header.Target == policy.Direct && !header.Owner.IsDefinition() {
		header.UID = cmp.Or(earlier.UID, string(uuid.NewUUID()))
	}
	if !hasInlineSecret(r.plan) {
		header.Digests = r.plan.Digests
	}
	header.ImmutableSpec = r.storableImmutableSpec()
	return header
}

// takeOver gives our token to all that an earlier create of the owner made. It
// comes first, so that a deletion with the earlier token takes nothing.
func (r *run) takeOver(ctx context.Context) error {
	former := r.book.header.Supersedes
	if len(former) == 0 {
		return nil
	}
	r.noteResumed()
	if err := r.writeAhead(); err != nil {
		return err
	}
	if err := restamp(ctx, r.client, r.plan.Owner, r.book.earlier.sorted(), r.token, former); err != nil {
		return err
	}
	r.book.header.Supersedes = nil
	return nil
}

// gatherStrays finds the rest of an earlier create whose inventory was lost too,
// once one of its objects has shown that there was one.
func (r *run) gatherStrays(ctx context.Context) error {
	if !r.resumed || !r.unlisted {
		return nil
	}
	strays, err := r.recover(ctx, r.plan.Owner, Caller{Known: r.Known}, &reporter{})
	if err != nil {
		return err
	}
	for _, entry := range strays.Entries {
		r.book.earlier[entry.Key()] = entry
	}
	_, stale := r.book.partition()
	return restamp(ctx, r.client, r.plan.Owner, stale, r.token, append(strays.Supersedes, strays.Token))
}

func (r *run) noteResumed() {
	r.resumeNotice.Do(func() {
		r.resumed = true
		r.add(diag.Warningf(diag.Resumed, "the cluster has objects of an earlier create of %s, and this run goes on with them", r.plan.Owner).
			Fix("That is expected after a failed or interrupted apply. Otherwise, make sure that no other configuration manages it."))
	})
}

func restamp(ctx context.Context, client *cluster.Client, owner artifact.Owner, listed []artifact.Entry, token string, former []string) error {
	return forEach(ctx, listed, func(ctx context.Context, _ int, entry artifact.Entry) error {
		if entry.WrittenByKRO() {
			return nil
		}
		if isSingleton(entry) {
			return restampSingleton(ctx, client, entry, owner, token, former)
		}
		return write.Restamp(ctx, client, entry, owner, token, former)
	})
}
