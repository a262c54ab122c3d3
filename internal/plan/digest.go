package plan

import (
	"errors"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

// Digests tell plans apart, and say why they differ.
type Digests struct {
	Input  string `json:"inputDigest"`
	Aspect string `json:"aspectDigest"`
	// SemanticContent covers what is declared: the graph, the inputs and the instance.
	SemanticContent string `json:"semanticContentDigest"`
	// PlanIdentity covers that, and who declared it.
	PlanIdentity string `json:"planIdentityDigest"`
}

// digester takes several digests, and keeps the first error.
type digester struct{ err error }

func (d *digester) of(domain string, payload any) string {
	digest, err := canon.Digest(domain, payload)
	if d.err == nil {
		d.err = err
	}
	return digest
}

// setDigests gives the composition its digests, unless it holds an unknown value.
func (c *Composition) setDigests() error {
	var d digester
	c.Schemas = schemasOf(&d, c.Schemas.Spec, c.Status)
	digest := definitionDigest(&d, c.Graph, c.Inputs)
	if errors.Is(d.err, expr.ErrUnknown) {
		return nil
	}
	c.Digest = digest
	if c.Identity.Stability == PreviewUnstable {
		c.Identity.DiagnosticSourceDigest = digest
	}
	return d.err
}

func schemasOf(d *digester, spec SchemaIR, status StatusContract) Schemas {
	return Schemas{expr.IRVersion, spec, d.of("schema", spec), d.of("schema", status.PersistedSchema), d.of("schema", status.HydratedSchema)}
}

// definitionDigest covers the part of the semantic content that all instances
// share. It is taken once, so that each instance digests only what is its own.
func definitionDigest(d *digester, graph Graph, inputs []Input) string {
	declared := slices.Clone(inputs)
	for i := range declared {
		declared[i].Binding, declared[i].Version = "", ""
	}
	// A singleton counts by its digest, which leaves its diagnostics out.
	singletons := map[string]string{}
	graph.Nodes = slices.Clone(graph.Nodes)
	for i, node := range graph.Nodes {
		if node.Singleton == nil {
			continue
		}
		if !node.Singleton.Known() && d.err == nil {
			d.err = expr.ErrUnknown
		}
		singletons[node.ID], graph.Nodes[i].Singleton = node.Singleton.SemanticContent, nil
	}
	return d.of("definition", struct {
		Graph
		Inputs     []Input           `json:"inputs"`
		Singletons map[string]string `json:"singletons"`
	}{graph, declared, singletons})
}

func (p *Plan) digests(definition string) (Digests, error) {
	var d digester
	digests := Digests{Input: d.of("inputs", p.Inputs), Aspect: d.of("aspects", p.Aspects)}
	digests.SemanticContent = d.of("semantic-content", struct {
		Definition string           `json:"definitionDigest"`
		Input      string           `json:"inputDigest"`
		Instance   InstanceIdentity `json:"instance"`
		Spec       *expr.Value      `json:"spec"`
	}{definition, digests.Input, p.Instance, p.Spec})
	digests.PlanIdentity = d.of("plan-identity", struct {
		Composition     CompositionIdentity `json:"composition"`
		SemanticContent string              `json:"semanticContentDigest"`
	}{p.Composition, digests.SemanticContent})
	return digests, d.err
}

// verify computes every digest of a decoded plan again, and compares.
func (p *Plan) verify() error {
	var d digester
	schemas := schemasOf(&d, p.Schemas.Spec, p.Status)
	digests, err := p.digests(definitionDigest(&d, p.Graph, p.Inputs))
	if d.err != nil || err != nil {
		return errors.Join(d.err, err)
	}
	if digests != p.Digests || schemas != p.Schemas {
		return altered("its digests")
	}
	// What follows from the digested content is worked out again.
	scope, err := p.scope()
	switch stable := p.Composition.Stability == Stable; {
	case err != nil:
		return err
	case !slices.Equal(p.RequiredCapabilities, p.requiredCapabilities(p.potentialCapabilities(p.Inputs), scope)):
		return altered("its required capabilities")
	case p.Durability.CacheEligible != stable || p.Durability.ProvenanceEligible != stable:
		return altered("its durability")
	default:
		return nil
	}
}

func altered(what string) error {
	return diag.Errorf(diag.InvalidDocument, "the plan does not match %s", what).Fix("It was changed after it was made. Plan again.")
}
