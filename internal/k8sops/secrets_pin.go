package k8sops

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
)

// pin is what the cluster knows of an instance's sensitive inputs.
type pin struct {
	ref  artifact.Ref
	live cluster.Object
	// values are those of the pinned Secret, and versions says of which version
	// each is, or was before it got lost. It is nil if nothing tells.
	values, versions map[string]string
	// inUse holds the versions that the last finished apply brought to the objects.
	inUse map[string]string
	last  artifact.Written
}

func (r *run) readPin(ctx context.Context) (pin, error) {
	p := pin{ref: r.plan.Owner.SecretsRef()}
	var err error
	if p.live, err = r.client.Get(ctx, p.ref); err != nil {
		return p, err
	}
	r.sawSource(p.live)
	p.values, p.last = secretData(p.live), r.book.earlier[p.ref.Key()].Written
	if stored := r.book.stored; stored != nil && p.last.UID != "" {
		p.versions, p.inUse = stored.Secrets.Wanted, stored.Secrets.InUse
	}
	if p.live != nil && p.inUse != nil {
		p.versions = p.inUse
	}
	var marked map[string]string
	if json.Unmarshal([]byte(cluster.Meta(p.live).GetAnnotations()[artifact.SecretVersionsAnnotation]), &marked) == nil {
		p.versions = marked
	}
	return p, nil
}

func hasVersion(versions map[string]string, binding artifact.SecretBinding) bool {
	version, listed := versions[binding.Name]
	return listed && version == binding.Version
}

// pinSecrets chooses the value of each sensitive input. While its version is
// unchanged the pinned value wins, so that a password generated afresh on each
// run never changes under a database. If that value is lost, no other will do.
func (r *run) pinSecrets(ctx context.Context) error {
	r.pinned = map[string]string{}
	r.learnSecrets()
	if len(r.plan.Bindings.Secrets) == 0 {
		return nil
	}
	p, err := r.readPin(ctx)
	if err != nil {
		return err
	}
	wanted := map[string]string{}
	for _, binding := range r.plan.Bindings.Secrets {
		wanted[binding.Name] = binding.Version
		value, isPinned := p.values[binding.Name]
		given, isGiven := r.Secrets[binding.Name]
		switch {
		case isPinned && (p.versions == nil || hasVersion(p.versions, binding)):
			r.pinned[binding.Name] = value
		case hasVersion(p.versions, binding) || hasVersion(p.inUse, binding):
			r.lostPins.Add(p.lost(binding))
		case isGiven:
			r.pinned[binding.Name] = given
		}
	}
	r.book.header.Secrets = artifact.SecretVersions{Wanted: wanted, InUse: p.inUse}
	r.warnOfPin(p)
	return nil
}

// lost reports that a version which objects may hold has no value any more.
func (p pin) lost(binding artifact.SecretBinding) diag.Diagnostic {
	const rotate = "To use the value given now, give %q a new version in secret_versions."
	if _, replaced := p.values[binding.Name]; replaced {
		return diag.Errorf(diag.PinnedSecret, "an unfinished rotation of %q to version %q has replaced the value of version %q in %s, and the value given now may be another",
			binding.Name, p.versions[binding.Name], binding.Version, p.ref).
			Fix("To finish the rotation, set the version to %q again. "+rotate, p.versions[binding.Name], binding.Name)
	}
	return diag.Errorf(diag.PinnedSecret, "the pinned value of %q is gone from %s, and the value given now may be another", binding.Name, p.ref).
		Fix("To keep the old value, put it back in that Secret under the key %q. "+rotate, binding.Name, binding.Name)
}

// warnOfPin tells where a run goes on with values that may not be the expected ones.
func (r *run) warnOfPin(p pin) {
	switch {
	case len(r.lostPins) > 0:
	case p.live == nil && r.book.stored == nil && len(r.book.earlier) > 0:
		r.add(diag.Warningf(diag.PinnedSecret, "neither the inventory nor %s is there, so the values given now are pinned, whatever the objects hold", p.ref))
	case p.live != nil && p.versions == nil:
		r.add(diag.Warningf(diag.PinnedSecret, "%s does not say which versions it holds, so its values are kept", p.ref).
			Fix("To replace a value, change its version after this apply."))
	case p.live != nil && p.last.UID == cluster.UID(p.live) && r.keepsEdit(p):
		r.add(diag.Warningf(diag.PinnedSecret, "%s was edited in the cluster: its values are now the pinned ones, and go to all objects that use them", p.ref).
			Fix("To replace them with the values given, change their versions."))
	}
}

// keepsEdit reports whether someone else has written a value that stays pinned.
func (r *run) keepsEdit(p pin) bool {
	return slices.ContainsFunc(fields.Drift(p.last, p.live, false), func(drift artifact.FieldDrift) bool {
		return slices.ContainsFunc(r.plan.Bindings.Secrets, func(binding artifact.SecretBinding) bool {
			return hasVersion(p.versions, binding) && drift.Path.Overlaps(expr.Keys("stringData", binding.Name))
		})
	})
}

// requireSecrets refuses an apply that has no value for a sensitive input.
func (r *run) requireSecrets() error {
	if len(r.lostPins) > 0 {
		return r.lostPins.Err()
	}
	unbound := maps.Clone(r.book.header.Secrets.Wanted)
	maps.DeleteFunc(unbound, func(name, _ string) bool {
		_, bound := r.pinned[name]
		return bound
	})
	if len(unbound) == 0 {
		return nil
	}
	return diag.Errorf(diag.UnboundInput, "no value is given or pinned for the sensitive inputs %s", diag.Quoted(slices.Sorted(maps.Keys(unbound))))
}

// foretellLostPins only warns, as a destroy begins with an ordinary plan.
func (h *rehearsal) foretellLostPins() {
	for _, problem := range h.lostPins {
		problem.Severity, problem.Message = diag.SeverityWarning, "the apply will stop, as "+problem.Message
		h.add(problem)
	}
}

// withPinnedValues fills in the pinned Secret. The versions are in the same
// write as the values, so that the two cannot part.
func (r *run) withPinnedValues(secret cluster.Object) cluster.Object {
	values, versions := map[string]any{}, map[string]string{}
	for _, binding := range r.plan.Bindings.Secrets {
		values[binding.Name], versions[binding.Name] = expr.Masked{}, binding.Version
		if value, bound := r.pinned[binding.Name]; bound {
			values[binding.Name] = value
		}
	}
	encoded, _ := json.Marshal(versions) // a map of strings always encodes
	secret = expr.Keys("metadata", "annotations", artifact.SecretVersionsAnnotation).Set(secret, string(encoded))
	delete(secret, "data")
	secret["stringData"] = values
	return secret
}
