package provider

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"sync"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// shelf keeps instances' compositions out of the framework, which would decode
// and walk each several times for every instance. The framework sees a ticket
// in its place. That is safe because the argument is write-only: no answer holds it.
type shelf struct {
	engine *engine.Engine
	// byTicket holds a func() given for each composition.
	byTicket sync.Map
}

// given is the argument composition of an instance.
type given struct {
	// loaded is nil if there are errors, or too little is known.
	loaded   *engine.Composition
	form     lifecycle.Form
	problems diag.List
}

// put takes the composition out of an instance's encoded attributes.
func (s *shelf) put(typeName string, attributes *tfprotov6.DynamicValue) *tfprotov6.DynamicValue {
	if typeName != providerName+"_"+(instance{}).name() {
		return attributes
	}
	return tfvalue.Substitute(attributes, "composition", func(encoded tfprotov6.DynamicValue) string {
		digest := sha256.Sum256(encoded.MsgPack)
		ticket := hex.EncodeToString(digest[:])
		if _, shelved := s.byTicket.Load(ticket); !shelved {
			encoded.MsgPack = bytes.Clone(encoded.MsgPack)
			s.byTicket.LoadOrStore(ticket, sync.OnceValue(func() given { return s.decode(encoded) }))
		}
		return ticket
	})
}

// get returns the composition that an instance's attributes have a ticket for.
func (s *shelf) get(config tfvalue.Attributes) given {
	shelved, _ := s.byTicket.Load(config.Text("composition"))
	load, ok := shelved.(func() given)
	if !ok {
		return s.load(config["composition"])
	}
	composition := load()
	composition.problems = slices.Clone(composition.problems)
	return composition
}

func (s *shelf) decode(encoded tfprotov6.DynamicValue) given {
	value, err := encoded.Unmarshal(tftypes.DynamicPseudoType)
	if err != nil {
		return given{problems: diag.From(err, diag.InvalidDocument)}
	}
	return s.load(value)
}

func (s *shelf) load(value tftypes.Value) given {
	loaded, problems := loadComposition(s.engine, value, diag.Argument("composition"))
	return given{loaded: loaded, form: formOf(loaded, tfvalue.AttributesOf(value)), problems: problems}
}

// shelvingServer stands before the framework in the calls that carry a configuration.
type shelvingServer struct {
	tfprotov6.ProviderServer
	shelf *shelf
}

func (s shelvingServer) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	req.Config = s.shelf.put(req.TypeName, req.Config)
	return s.ProviderServer.ValidateResourceConfig(ctx, req)
}

func (s shelvingServer) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	req.Config, req.ProposedNewState = s.shelf.put(req.TypeName, req.Config), s.shelf.put(req.TypeName, req.ProposedNewState)
	return s.ProviderServer.PlanResourceChange(ctx, req)
}

func (s shelvingServer) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	req.Config = s.shelf.put(req.TypeName, req.Config)
	return s.ProviderServer.ApplyResourceChange(ctx, req)
}
