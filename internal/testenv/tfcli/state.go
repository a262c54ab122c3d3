package tfcli

import (
	"encoding/json"
	"strings"
)

// StateFile is the name of the workspace's state, for [Workspace.Read] and [Workspace.Write].
const StateFile = "terraform.tfstate"

// Resource is one resource instance as state holds it.
type Resource struct {
	// Attributes are plain JSON values, dynamic ones too.
	Attributes map[string]any
	// Status is "tainted", or empty.
	Status string
	// Private is the provider's private state.
	Private []byte
}

// state is the part of the state file that tests read. Reading it costs no run of the CLI.
type state struct {
	Outputs   map[string]struct{ Value any }
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []struct {
			Resource
			IndexKey json.RawMessage `json:"index_key"`
			Deposed  string
		}
	}
}

func (w *Workspace) state() state {
	w.t.Helper()
	var s state
	w.check(json.Unmarshal([]byte(w.Read(StateFile)), &s))
	return s
}

// Output returns an output's value as JSON decodes it. The output must be in state.
func (w *Workspace) Output(name string) any {
	w.t.Helper()
	output, ok := w.state().Outputs[name]
	if !ok {
		w.t.Fatalf("want the output %q in state", name)
	}
	return output.Value
}

// Resources returns all that is in state, by address.
func (w *Workspace) Resources() map[string]Resource {
	w.t.Helper()
	resources := map[string]Resource{}
	for _, block := range w.state().Resources {
		address := block.Type + "." + block.Name
		if block.Mode == "data" {
			address = "data." + address
		}
		address = strings.TrimPrefix(block.Module+"."+address, ".")
		for _, instance := range block.Instances {
			key := address
			if instance.IndexKey != nil {
				key += "[" + string(instance.IndexKey) + "]"
			}
			if instance.Deposed != "" {
				key += " (deposed " + instance.Deposed + ")"
			}
			for name, value := range instance.Attributes {
				instance.Attributes[name] = untyped(value)
			}
			resources[key] = instance.Resource
		}
	}
	return resources
}

// Resource returns a resource that must be in state.
func (w *Workspace) Resource(address string) Resource {
	w.t.Helper()
	resource, ok := w.Resources()[address]
	if !ok {
		w.t.Fatalf("want %s in state", address)
	}
	return resource
}

// untyped drops the type that state stores beside a dynamic attribute's value.
func untyped(attribute any) any {
	if pair, ok := attribute.(map[string]any); ok && len(pair) == 2 && pair["type"] != nil {
		if value, ok := pair["value"]; ok {
			return value
		}
	}
	return attribute
}
