package chart

import (
	"maps"
	"regexp"
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// This file finds generated values that have no pin in the live objects: after a takeover from Helm, or when the pins are lost.

// recoverValue reads a value back from the objects, or gives nil.
func (p *pinning) recoverValue(c call) []string {
	signer, _ := signerOf(c)
	anchors := p.anchors[c.Site]
	// A hash may be that of another password, and a certificate must follow its CA.
	if len(anchors) == 0 || len(anchors[0]) == 0 || slices.Contains(saltedFunctions, c.Function) || p.fresh[signer.Cert] && p.isAnchored(signer) {
		return nil
	}
	parts := make([]string, len(anchors))
	for i := range anchors {
		parts[i] = p.recoverPart(anchors[i])
		if parts[i] == "" && len(anchors[i]) > 0 {
			return nil
		}
	}
	return parts
}

// isAnchored reports whether some object holds a certificate that this render has pinned.
func (p *pinning) isAnchored(certificate Certificate) bool {
	return slices.ContainsFunc(p.next.Values, func(made pin) bool { return string(made.Parts[0]) == certificate.Cert && len(made.Anchors) > 0 })
}

func (p *pinning) recoverPart(anchors []anchor) string {
	var unreadable []field
	for _, anchor := range anchors {
		field := p.late.fields[anchor.field]
		text := p.liveText(field)
		if value, fits := anchor.extract(text); fits {
			return value
		}
		if text != "" && p.late.planned[field.object].isSecret() {
			unreadable = append(unreadable, field)
		}
	}
	if len(unreadable) > 0 && p.recovers {
		p.problems.Add(diag.Errorf(diag.ChartSecret, "%s holds a generated value, and the text around it differs from the chart's, so the value cannot be kept", p.late.describe(unreadable[0])).
			Fix("Take the release over with the chart version and the values that it has, and change them afterwards. To get a new value, delete that key first."))
	}
	return ""
}

func (p *pinning) liveText(f field) string {
	text, err := p.live.text(f)
	p.problems.Add(diag.From(err, diag.ChartSecret)...)
	return text
}

// keepLive keeps the live text of the fields that are computed from generated values which cannot be
// read back. Helm renders a checksum from values that it throws away, and a new one would restart the Pods.
func (p *pinning) keepLive(texts map[string]string) {
	readBack := p.fieldsReadBack()
	checksums, contentChanged := map[string]string{}, false
	for _, key := range slices.Sorted(maps.Keys(p.late.fields)) {
		field := p.late.fields[key]
		if p.late.planned[field.object].hook != nil {
			continue
		}
		_, isGenerated := p.generated[key]
		switch live := p.liveText(field); {
		case live == "" || live == texts[key]:
		case isGenerated && !readBack[key] && isChecksum(field, live):
			checksums[key] = live
		case isGenerated && !readBack[key] && p.madeAny:
			texts[key] = live
			p.problems.Add(diag.Warningf(diag.ChartSecret, "%s is made of generated values that cannot be read back, so it keeps the text that it has in the cluster", p.late.describe(field)).
				Fix("It is rendered again, with other values, once the chart or its values change it."))
		default:
			contentChanged = true
		}
	}
	// If the user has changed a secret, its Pods must restart.
	if !contentChanged {
		maps.Copy(texts, checksums)
	}
}

// fieldsReadBack holds the keys of the fields from which recoverValue can read a value.
func (p *pinning) fieldsReadBack() map[string]bool {
	keys := map[string]bool{}
	for _, made := range p.next.Values {
		for _, key := range made.Anchors {
			keys[key] = keys[key] || !slices.Contains(saltedFunctions, made.Function)
		}
	}
	return keys
}

var hexDigest = regexp.MustCompile(`^[0-9a-f]{40,}$`)

// isChecksum reports whether a field is one of a workload's whose only use is to restart its Pods.
func isChecksum(f field, text string) bool {
	isMetadata := slices.ContainsFunc(f.path, func(step expr.Step) bool { return step.Key == "annotations" || step.Key == "labels" })
	return f.path.HasPrefix(expr.Keys("spec")) && (isMetadata || hexDigest.MatchString(text))
}
