package tfvalue

import (
	"bytes"
	"slices"

	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"
)

// Substitute returns an encoded object in which a dynamic attribute's value is
// swapped for the text that substitute gives for it, without decoding either. An
// attribute that is null or unknown stays, as does whatever is not well-formed.
func Substitute(object *tfprotov6.DynamicValue, attribute string, substitute func(tfprotov6.DynamicValue) string) *tfprotov6.DynamicValue {
	if object == nil {
		return nil
	}
	start, end, found := span(object.MsgPack, attribute)
	// A dynamic value that is there is a pair of its type and its content.
	if !found || !msgpcode.IsFixedArray(object.MsgPack[start]) {
		return object
	}
	text := substitute(tfprotov6.DynamicValue{MsgPack: object.MsgPack[start:end]})
	encoded, err := tfprotov6.NewDynamicValue(tftypes.DynamicPseudoType, FromJSON(text))
	if err != nil {
		return object
	}
	return &tfprotov6.DynamicValue{MsgPack: slices.Concat(object.MsgPack[:start], encoded.MsgPack, object.MsgPack[end:])}
}

// span finds the bytes of a key's value in an encoded map.
func span(encoded []byte, key string) (start, end int, found bool) {
	unread := bytes.NewReader(encoded)
	decoder := msgpack.NewDecoder(unread)
	length, err := decoder.DecodeMapLen()
	if err != nil {
		return 0, 0, false
	}
	for range length {
		name, err := decoder.DecodeString()
		start = len(encoded) - unread.Len()
		if err != nil || decoder.Skip() != nil {
			break
		}
		if name == key {
			return start, len(encoded) - unread.Len(), true
		}
	}
	return 0, 0, false
}
