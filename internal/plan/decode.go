package plan

import (
	"errors"
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// DecodePlan reads a plan's JSON strictly: its version, its structure, and its digests.
func DecodePlan(data []byte) (*Plan, error) {
	var p Plan
	if err := canon.UnmarshalVersioned(data, "plan", PlanVersion, &p); err != nil {
		return nil, err
	}
	if err := p.validate(); err != nil {
		return nil, malformed("plan", err)
	}
	return &p, nil
}

// DecodeInspection reads an inspection's JSON strictly.
func DecodeInspection(data []byte) (Inspection, error) {
	var inspection Inspection
	if err := canon.UnmarshalVersioned(data, "inspection", InspectionVersion, &inspection); err != nil {
		return Inspection{}, err
	}
	if err := errors.Join(policy.Validate(inspection), validateSchemas(inspection.SpecSchema, inspection.Status)); err != nil {
		return Inspection{}, malformed("inspection", err)
	}
	return inspection, nil
}

func malformed(what string, err error) error {
	if d, ok := errors.AsType[diag.Diagnostic](err); ok {
		return d
	}
	return diag.Errorf(diag.InvalidDocument, "the %s cannot be read: %s", what, err)
}

func (p *Plan) validate() error {
	if err := errors.Join(policy.Validate(p), validateSchemas(p.Schemas.Spec, p.Status)); err != nil {
		return err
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
