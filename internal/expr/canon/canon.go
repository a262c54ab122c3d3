// Package canon is the canonical JSON of every document and digest: keys
// sorted at every depth, no white space, no HTML escaping, UTF-8.
package canon

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"

	strictjson "sigs.k8s.io/json"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Marshal encodes v canonically. It fails on what JSON cannot hold, such as
// NaN or an unknown value.
func Marshal(v any) ([]byte, error) {
	// Only maps are written in key order, so structs are first converted to maps.
	first, err := json.Marshal(v)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(first))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	return MarshalTree(tree)
}

// MarshalTree is Marshal for a tree that holds only maps, lists and scalars.
func MarshalTree(tree any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(tree); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), nil
}

// Digest is the SHA-256, in hex, of payload in an envelope that names its
// domain, so that equal payloads of two domains have different digests.
func Digest(domain string, payload any) (string, error) {
	encoded, err := Marshal(struct {
		Domain  string `json:"domain"`
		Payload any    `json:"payload"`
		Version int    `json:"version"`
	}{"typekro." + domain, payload, 1})
	if err != nil {
		return "", fmt.Errorf("digest of %s: %w", domain, err)
	}
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:]), nil
}

// Unmarshal decodes strictly: an unknown or repeated key is an error, case
// matters, and whole numbers stay integers.
func Unmarshal(data []byte, into any) error {
	violations, err := strictjson.UnmarshalStrict(data, into)
	if err != nil {
		return err
	}
	return errors.Join(violations...)
}

// UnmarshalVersioned is Unmarshal for a document with a "version" field. It
// looks at that first, so that a newer document is not reported as malformed.
// Its error is a diag.Diagnostic that calls the document what.
func UnmarshalVersioned(data []byte, what string, version int, into any) error {
	var header struct {
		Version int `json:"version"`
	}
	err := json.Unmarshal(data, &header)
	switch {
	case err == nil && header.Version > version:
		return diag.Errorf(diag.UnsupportedVersion, "the %s has format version %d, and this release reads up to version %d", what, header.Version, version).
			Fix("Upgrade typekro. Nothing was changed.")
	case err == nil && header.Version != version:
		err = errors.New("it has no format version")
	case err == nil:
		err = Unmarshal(data, into)
	}
	if err != nil {
		return diag.Errorf(diag.InvalidDocument, "the %s cannot be read: %s", what, err)
	}
	return nil
}

// OrEmpty makes an absent list [] in JSON, and not null.
func OrEmpty[S ~[]E, E any](list S) S {
	if list == nil {
		return S{}
	}
	return list
}
