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
	"github.com/typekro/terraform-provider-typekro/internal/engine/files"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
	"github.com/typekro/terraform-provider-typekro/internal/provider/tfvalue"
)

// compositionCache keeps instances' compositions out of the framework, which would
// decode and walk each several times for every instance. The framework sees a cache
// key in its place. That is safe because the argument is write-only: no response holds it.
type compositionCache struct {
	engine *engine.Engine
	// byKey holds a func() compositionArgument for each composition.
	byKey sync.Map
}

// compositionArgument is the argument composition of an instance.
type compositionArgument struct {
	// loaded is nil if there are errors, or too little is known.
	loaded *engine.Composition
	form   lifecycle.Form
	// recorded are the files of a typekro_composition, as that was planned or applied.
	recorded files.Digests
	problems diag.List
}

// put replaces the composition in an instance's encoded attributes with its cache key.
func (c *compositionCache) put(typeName string, attributes *tfprotov6.DynamicValue) *tfprotov6.DynamicValue {
	if typeName != providerName+"_"+(instance{}).name() {
		return attributes
	}
	return tfvalue.Substitute(attributes, "composition", func(encoded tfprotov6.DynamicValue) string {
		digest := sha256.Sum256(encoded.MsgPack)
		key := hex.EncodeToString(digest[:])
		if _, cached := c.byKey.Load(key); !cached {
			encoded.MsgPack = bytes.Clone(encoded.MsgPack)
			c.byKey.LoadOrStore(key, sync.OnceValue(func() compositionArgument { return c.decode(encoded) }))
		}
		return key
	})
}

// get returns the composition that an instance's attributes hold the key of.
func (c *compositionCache) get(config tfvalue.Attributes) compositionArgument {
	cached, _ := c.byKey.Load(config.Text("composition"))
	load, ok := cached.(func() compositionArgument)
	if !ok {
		return c.load(config["composition"])
	}
	composition := load()
	composition.problems = slices.Clone(composition.problems)
	return composition
}

func (c *compositionCache) decode(encoded tfprotov6.DynamicValue) compositionArgument {
	value, err := encoded.Unmarshal(tftypes.DynamicPseudoType)
	if err != nil {
		return compositionArgument{problems: diag.From(err, diag.InvalidDocument)}
	}
	return c.load(value)
}

func (c *compositionCache) load(value tftypes.Value) compositionArgument {
	loaded, problems := loadComposition(c.engine, value, diag.Argument("composition"))
	attributes := tfvalue.AttributesOf(value)
	recorded := recordedFiles(attributes)
	problems.Add(changedFiles(recorded, loaded)...)
	return compositionArgument{loaded: loaded, form: formOf(loaded, attributes), recorded: recorded, problems: problems}
}

// cachingServer wraps the framework in the calls that carry a configuration.
type cachingServer struct {
	tfprotov6.ProviderServer
	tfprotov6.ListResourceServer
	compositions *compositionCache
}

func (s cachingServer) ValidateResourceConfig(ctx context.Context, req *tfprotov6.ValidateResourceConfigRequest) (*tfprotov6.ValidateResourceConfigResponse, error) {
	req.Config = s.compositions.put(req.TypeName, req.Config)
	return s.ProviderServer.ValidateResourceConfig(ctx, req)
}

func (s cachingServer) PlanResourceChange(ctx context.Context, req *tfprotov6.PlanResourceChangeRequest) (*tfprotov6.PlanResourceChangeResponse, error) {
	req.Config, req.ProposedNewState = s.compositions.put(req.TypeName, req.Config), s.compositions.put(req.TypeName, req.ProposedNewState)
	return s.ProviderServer.PlanResourceChange(ctx, req)
}

func (s cachingServer) ApplyResourceChange(ctx context.Context, req *tfprotov6.ApplyResourceChangeRequest) (*tfprotov6.ApplyResourceChangeResponse, error) {
	req.Config = s.compositions.put(req.TypeName, req.Config)
	return s.ProviderServer.ApplyResourceChange(ctx, req)
}
