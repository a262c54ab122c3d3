package artifact

import (
	"errors"
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Digest computes the compiled artifact digest. It covers the whole plan, and
// so the plan's identity, the compiler, the policies and the bindings, but not
// the diagnostics. It fails with expr.ErrUnknown while a value is unknown.
func (p *Plan) Digest() (string, error) {
	covered := p.withoutDiagnostics()
	covered.CompiledArtifact = ""
	return canon.Digest("compiled-artifact", covered)
}

func (p *Plan) withoutDiagnostics() *Plan {
	bare := *p
	bare.Diagnostics, bare.Resources = nil, append([]Resource{}, p.Resources...)
	for i, resource := range bare.Resources {
		if resource.Singleton != nil {
			bare.Resources[i].Singleton = resource.Singleton.withoutDiagnostics()
		}
	}
	return &bare
}

// DecodePlan reads an artifact plan's JSON strictly: its version, its structure, and its digest.
func DecodePlan(data []byte) (*Plan, error) {
	var p Plan
	if err := policy.Decode(data, "artifact plan", PlanVersion, &p); err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, policy.Malformed("artifact plan", err)
	}
	return &p, nil
}

func (p *Plan) validate() error {
	ids := make([]string, len(p.Resources))
	for i, r := range p.Resources {
		ids[i] = r.ID
		if (r.Singleton != nil) != (r.Operation == Share) || (r.Hook != nil) != (r.Operation == Run) || (r.Apply != nil) != r.Writes() {
			return fmt.Errorf("the resource %q does not fit its operation", r.ID)
		}
		if r.Singleton == nil {
			continue
		}
		if err := r.Singleton.validate(); err != nil {
			return fmt.Errorf("the singleton %q: %w", r.ID, err)
		}
	}
	if err := policy.ValidateGraph(ids, p.Edges); err != nil {
		return err
	}
	digest, err := p.Digest()
	if err == nil && digest != p.CompiledArtifact {
		err = errors.New("it does not match its digest")
	}
	return err
}
