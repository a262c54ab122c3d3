package chart

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"
)

// anchor is a field that holds one generated value, with nothing but fixed text around it.
// It identifies the value when a new version of the chart has moved the call, and
// it is where the value is found in the objects of a release that Helm made.
type anchor struct {
	field string
	// encodings is how many times the field is encoded as base64.
	encodings      int
	prefix, suffix string
	isPEM          bool
}

// siteAnchors says, by the site of a call, where each part of its result is in the objects.
type siteAnchors map[string][][]anchor

// fieldsOf lists the keys of the fields that hold a part of one call's result.
func (a siteAnchors) fieldsOf(site string) []string {
	var keys []string
	for _, anchor := range slices.Concat(a[site]...) {
		keys = append(keys, anchor.field)
	}
	return keys
}

func (a siteAnchors) allFields() []string {
	var keys []string
	for site := range a {
		keys = append(keys, a.fieldsOf(site)...)
	}
	return keys
}

// findAnchors takes the texts of fields in two renders that differ only in their generated values.
func findAnchors(texts map[string][2]string, first, second *calls) siteAnchors {
	anchors := siteAnchors{}
	keys := slices.Sorted(maps.Keys(texts))
	for site, parts := range first.results {
		anchors[site] = make([][]anchor, len(parts))
		for i := range min(len(parts), len(second.results[site])) {
			for _, key := range keys {
				if found, isAnchor := anchorOf(texts[key], [2]string{parts[i], second.results[site][i]}); isAnchor {
					found.field = key
					anchors[site][i] = append(anchors[site][i], found)
				}
			}
			slices.SortStableFunc(anchors[site][i], func(a, b anchor) int { return cmp.Compare(len(a.prefix+a.suffix), len(b.prefix+b.suffix)) })
		}
	}
	return anchors
}

// anchorOf takes a field and a value as they are with each set of stand-ins.
func anchorOf(texts, values [2]string) (anchor, bool) {
	const mostEncodings = 2
	for encodings := range mostEncodings + 1 {
		found := anchor{encodings: encodings, isPEM: strings.HasPrefix(values[0], "-----BEGIN")}
		text, isDecoded := found.decode(texts[0])
		var contains bool
		found.prefix, found.suffix, contains = strings.Cut(text, strings.TrimSpace(values[0]))
		if other, fits := found.extract(texts[1]); isDecoded && contains && fits && other == values[1] && other != values[0] {
			return found, true
		}
	}
	return anchor{}, false
}

func (a anchor) decode(text string) (string, bool) {
	for range a.encodings {
		decoded, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return "", false
		}
		text = string(decoded)
	}
	if a.isPEM {
		// Whether it ends in a line break is up to the template's indentation.
		return strings.TrimSpace(text), true
	}
	return text, true
}

// extract gives the value that a text of the field holds.
func (a anchor) extract(text string) (string, bool) {
	text, isDecoded := a.decode(text)
	text, hasPrefix := strings.CutPrefix(text, a.prefix)
	text, hasSuffix := strings.CutSuffix(text, a.suffix)
	fits := isDecoded && hasPrefix && hasSuffix && text != ""
	if a.isPEM {
		return text + "\n", fits && strings.HasPrefix(text, "-----BEGIN")
	}
	return text, fits
}
