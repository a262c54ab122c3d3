package chart

import (
	"crypto/x509"
	"encoding/pem"
	"slices"
	"time"
)

// pinsKey is the key of the Secret's data that holds the pins.
const pinsKey = "pins"

// pinsVersion is the format version of pins.
const pinsVersion = 1

// pins are the generated values of a release. They are stored in the chart's Secret, so that each apply renders the same ones.
type pins struct {
	Version int `json:"version"`
	// SecretsVersion is the chart_secrets_version under which they were made.
	SecretsVersion string `json:"secretsVersion"`
	Values         []pin  `json:"values"`
	// Shapes holds, by the key of a field, a digest of its text with fixed stand-ins. It changes with all but the generated values.
	Shapes map[string]string `json:"shapes,omitempty"`
}

type pin struct {
	Site     string `json:"site"`
	Function string `json:"function"`
	// Arguments is a digest.
	Arguments string `json:"arguments"`
	// Anchors are the keys of the fields that hold the value.
	Anchors []string `json:"anchors,omitempty"`
	// Parts are bytes, as a value that was found in a Secret need not be text.
	Parts [][]byte `json:"parts"`
}

// find looks for a call's pin by a field that holds its value. Failing that it takes the pin
// of the same site, unless a field of that pin now holds the value of another call.
func (p pins) find(wanted pin, anchors siteAnchors) (pin, bool) {
	index := slices.IndexFunc(p.Values, func(earlier pin) bool { return earlier.Function == wanted.Function && earlier.isInAny(wanted.Anchors) })
	if index < 0 {
		index = slices.IndexFunc(p.Values, func(earlier pin) bool { return earlier.Site == wanted.Site && !earlier.isInAny(anchors.allFields()) })
	}
	if index < 0 {
		return pin{}, false
	}
	return p.Values[index], true
}

func (p pin) isInAny(fields []string) bool {
	return slices.ContainsFunc(p.Anchors, func(key string) bool { return slices.Contains(fields, key) })
}

// firstExpiry gives the time at which the first certificate that some object holds expires, or zero.
func (p pins) firstExpiry() time.Time {
	var first time.Time
	for _, pin := range p.Values {
		block, _ := pem.Decode(pin.Parts[0])
		if block == nil || len(pin.Anchors) == 0 {
			continue
		}
		certificate, err := x509.ParseCertificate(block.Bytes)
		if err == nil && (first.IsZero() || certificate.NotAfter.Before(first)) {
			first = certificate.NotAfter
		}
	}
	return first
}
