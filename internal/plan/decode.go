package plan

import (
	"errors"
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// DecodePlan reads a plan's JSON strictly: its version, its structure, and its digests.
func DecodePlan(data []byte) (*Plan, error) {
	var p Plan
	if err := policy.Decode(data, "plan", PlanVersion, &p); err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, policy.Malformed("plan", err)
	}
	return &p, nil
}

// DecodeInspection reads an inspection's JSON strictly.
func DecodeInspection(data []byte) (Inspection, error) {
	var inspection Inspection
	if err := policy.Decode(data, "inspection", InspectionVersion, &inspection); err != nil {
		return Inspection{}, err
	}
	if err := validateSchemas(inspection.SpecSchema, inspection.Status); err != nil {
		return Inspection{}, policy.Malformed("inspection", err)
	}
	return inspection, nil
}

func (p *Plan) validate() error {
	if err := validateSchemas(p.Schemas.Spec, p.Status); err != nil {
		return err
	}
	if p.Version != PlanVersion {
		return fmt.Errorf("a singleton's plan has the format version %d", p.Version)
	}
	ids := make([]string, len(p.Nodes))
	for i, node := range p.Nodes {
		ids[i] = node.ID
		if (node.Singleton != nil) != (node.Kind == SingletonNode) || (node.Hook != nil) != (node.Kind == HookNode) {
			return fmt.Errorf("the node %q does not fit its kind", node.ID)
		}
		if node.Singleton == nil {
			continue
		}
		if err := node.Singleton.validate(); err != nil {
			return err
		}
	}
	if err := policy.ValidateGraph(ids, p.Edges); err != nil {
		return err
	}
	return p.verify()
}

func validateSchemas(spec SchemaIR, status StatusContract) error {
	for _, schema := range []SchemaIR{spec, status.PersistedSchema, status.HydratedSchema} {
		if schema.Version != SchemaIRVersion || schema.OpenAPI == nil {
			return errors.New("a schema is missing, or has an unknown version")
		}
	}
	return nil
}
