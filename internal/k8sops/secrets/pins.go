// Package secrets knows which of a plan's values are secret, and keeps the Secret
// that pins an instance's sensitive inputs.
package secrets

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/fields"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/inventory"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

// Pins are the values of an instance's sensitive inputs during one run.
type Pins struct {
	// Values lacks an input that is neither given nor pinned.
	Values   map[string]string
	Versions artifact.SecretVersions
	// Lost has an error for each input whose pinned value is gone.
	Lost diag.List

	bindings []artifact.SecretBinding
}

// pinned is what the cluster knows of an instance's sensitive inputs.
type pinned struct {
	ref  artifact.Ref
	live cluster.Object
	// values are those of the pinned Secret, and versions says of which version
	// each is, or was before it got lost. It is nil if nothing tells.
	values, versions map[string]string
	// inUse holds the versions that the last finished apply brought to the objects.
	inUse map[string]string
	last  artifact.Written
}

// Pin chooses the value of each sensitive input. While its version is unchanged
// the pinned value wins, so that a password that is generated on each run never
// changes under a database. If that value is lost, no other will do.
func Pin(ctx context.Context, client *cluster.Client, plan *artifact.Plan, given map[string]string, earlier artifact.Inventory, reporter *report.Reporter) (Pins, error) {
	pins := Pins{Values: map[string]string{}, bindings: plan.Bindings.Secrets}
	for _, value := range given {
		reporter.Secrets.Source(value)
	}
	for _, resource := range plan.Resources {
		if len(resource.SensitivePaths) > 0 {
			reporter.Secrets.Variable(resource.ID)
		}
	}
	if len(pins.bindings) == 0 {
		return pins, nil
	}
	live, err := client.Get(ctx, plan.Owner.SecretsRef())
	if err != nil {
		return pins, err
	}
	reporter.LearnSource(live)
	p := readPinned(plan.Owner.SecretsRef(), live, earlier)
	pins.Versions = artifact.SecretVersions{Wanted: map[string]string{}, InUse: p.inUse}
	for _, binding := range pins.bindings {
		pins.choose(binding, p, given)
	}
	if len(pins.Lost) == 0 {
		reporter.Add(p.warnings(pins.bindings, earlier)...)
	}
	return pins, nil
}

// choose settles the value and the version of one input.
func (p *Pins) choose(binding artifact.SecretBinding, stored pinned, given map[string]string) {
	p.Versions.Wanted[binding.Name] = binding.Version
	value, isPinned := stored.values[binding.Name]
	givenValue, isGiven := given[binding.Name]
	isLost := hasVersion(stored.versions, binding) || hasVersion(stored.inUse, binding)
	switch {
	case isPinned && (stored.versions == nil || hasVersion(stored.versions, binding)):
		p.Values[binding.Name] = value
	case isGiven && !isLost:
		p.Values[binding.Name] = givenValue
	case binding.Unread:
		p.leaveAsItIs(binding.Name, stored)
	case isLost:
		p.Lost.Add(stored.lost(binding))
	}
}

// leaveAsItIs keeps what is stored of an input that nothing reads, until something does.
func (p *Pins) leaveAsItIs(name string, stored pinned) {
	delete(p.Versions.Wanted, name)
	if version, listed := stored.versions[name]; listed {
		p.Versions.Wanted[name] = version
	}
	if value, isPinned := stored.values[name]; isPinned {
		p.Values[name] = value
	}
}

func readPinned(ref artifact.Ref, live cluster.Object, earlier artifact.Inventory) pinned {
	p := pinned{ref: ref, live: live, values: report.SecretData(live), last: inventory.Index(earlier.Entries)[ref.Key()].Written}
	if p.last.UID != "" {
		p.versions, p.inUse = earlier.Secrets.Wanted, earlier.Secrets.InUse
	}
	if live != nil && p.inUse != nil {
		p.versions = p.inUse
	}
	var annotated map[string]string
	if json.Unmarshal([]byte(cluster.Meta(live).GetAnnotations()[artifact.SecretVersionsAnnotation]), &annotated) == nil {
		p.versions = annotated
	}
	return p
}

func hasVersion(versions map[string]string, binding artifact.SecretBinding) bool {
	version, listed := versions[binding.Name]
	return listed && version == binding.Version
}

// lost reports that a version which objects may hold has no value any more.
func (p pinned) lost(binding artifact.SecretBinding) diag.Diagnostic {
	rotate := diag.Textf("To use the value given now, give %q a new version %s.", binding.Name, diag.Text{Provider: "in secret_versions", CLI: "with --secret-version"})
	if _, replaced := p.values[binding.Name]; replaced {
		return diag.Errorf(diag.PinnedSecret, "an unfinished rotation of %q to version %q has replaced the value of version %q in %s, and the value given now may be another",
			binding.Name, p.versions[binding.Name], binding.Version, p.ref).
			Fix("To finish the rotation, set the version to %q again. %s", p.versions[binding.Name], rotate)
	}
	return diag.Errorf(diag.PinnedSecret, "the pinned value of %q is gone from %s, and the value given now may be another", binding.Name, p.ref).
		Fix("To keep the old value, put it back in that Secret under the key %q. %s", binding.Name, rotate)
}

// warnings tell where a run goes on with values that may not be the expected ones.
func (p pinned) warnings(bindings []artifact.SecretBinding, earlier artifact.Inventory) diag.List {
	switch {
	case p.live == nil && earlier.IsRecovered() && len(earlier.Entries) > 0:
		return diag.List{diag.Warningf(diag.PinnedSecret, "neither the inventory nor %s is there, so the values given now are pinned, whatever the objects hold", p.ref)}
	case p.live != nil && p.versions == nil:
		return diag.List{diag.Warningf(diag.PinnedSecret, "%s does not say which versions it holds, so its values are kept", p.ref).
			Fix("To replace a value, change its version after this apply.")}
	case p.live != nil && p.last.UID == cluster.UID(p.live) && p.keepsEdit(bindings):
		return diag.List{diag.Warningf(diag.PinnedSecret, "%s was edited in the cluster: its values are now the pinned ones, and go to all objects that use them", p.ref).
			Fix("To replace them with the values given, change their versions.")}
	}
	return nil
}

// keepsEdit reports whether someone else has written a value that stays pinned.
func (p pinned) keepsEdit(bindings []artifact.SecretBinding) bool {
	return slices.ContainsFunc(fields.Drift(p.last, p.live, false), func(drift artifact.FieldDrift) bool {
		return slices.ContainsFunc(bindings, func(binding artifact.SecretBinding) bool {
			return hasVersion(p.versions, binding) && drift.Path.Overlaps(expr.Keys("stringData", binding.Name))
		})
	})
}

// Require refuses an apply that has no value for a sensitive input.
func (p Pins) Require() error {
	if len(p.Lost) > 0 {
		return p.Lost.Err()
	}
	var unbound []string
	for _, binding := range p.bindings {
		if _, bound := p.Values[binding.Name]; !bound && !binding.Unread {
			unbound = append(unbound, binding.Name)
		}
	}
	if len(unbound) == 0 {
		return nil
	}
	return diag.Errorf(diag.UnboundInput, "no value is given or pinned for the sensitive inputs %s", diag.Quoted(unbound))
}

// Fill completes the pinned Secret. The versions are in the same write as the
// values, so that the two always match.
func (p Pins) Fill(secret cluster.Object) cluster.Object {
	values := map[string]any{}
	for _, binding := range p.bindings {
		if value, bound := p.Values[binding.Name]; bound {
			values[binding.Name] = value
		} else if !binding.Unread {
			values[binding.Name] = expr.Masked{}
		}
	}
	versions, _ := json.Marshal(p.Versions.Wanted) // a map of strings always encodes
	secret = expr.Keys("metadata", "annotations", artifact.SecretVersionsAnnotation).Set(secret, string(versions))
	delete(secret, "data")
	secret["stringData"] = values
	return secret
}
