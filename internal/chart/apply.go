package chart

import (
	"cmp"
	"encoding/json"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Render implements policy.LateRenderer.
func (l *lateFields) Render(request policy.LateRequest) (policy.LateResult, diag.List) {
	var earlier pins
	stored, isPinned := request.Stored[pinsKey]
	if isPinned && canon.UnmarshalVersioned([]byte(stored), "chart's pinned values", pinsVersion, &earlier) != nil {
		return policy.LateResult{}, diag.List{diag.Errorf(diag.ChartSecret, "the pinned values of the chart are damaged, or from a newer release").
			Fix("Upgrade the provider, or delete the chart's Secret: the values are then read back from the objects.")}
	}
	analyzed, problems := l.analyze(request.Inputs)
	if problems.HasErrors() {
		return policy.LateResult{}, problems
	}
	// A command that leaves the version out must not replace a password.
	version := cmp.Or(request.Version, earlier.SecretsVersion)
	p := pinning{
		analysis: analyzed, late: l, live: newLiveFields(l, request), fresh: map[string]bool{},
		next:    pins{Version: pinsVersion, SecretsVersion: version, Shapes: analyzed.shapes},
		rotates: isPinned && version != earlier.SecretsVersion, recovers: !isPinned && !request.NoneGenerated,
	}
	if !p.rotates {
		p.earlier = earlier
	}
	data, _, problems := l.renderWith(request.Inputs, p.generate)
	if p.problems.HasErrors() {
		return policy.LateResult{}, p.problems
	}
	if problems.HasErrors() {
		return policy.LateResult{}, problems
	}
	p.keepUnchanged(data, request.Stored)
	if p.recovers {
		p.keepLive(data)
	}
	encoded, _ := json.Marshal(p.next) // Strings and bytes always encode.
	data[pinsKey] = string(encoded)
	return policy.LateResult{Data: data, Expiry: p.next.firstExpiry()}, p.problems
}

// pinning chooses the generated values of one apply.
type pinning struct {
	analysis
	late          *lateFields
	live          liveFields
	earlier, next pins
	// rotates says that chart_secrets_version has changed. recovers says
	// that there are no pins, although the live objects may hold generated values.
	rotates, recovers bool
	// fresh holds the certificates that are new. madeAny says that some value is new.
	fresh    map[string]bool
	madeAny  bool
	problems diag.List
}

// keepUnchanged gives each field whose shape has not changed the text that it has had. So a
// password that is derived from random values stays, even if their calls cannot be told apart after a move.
func (p *pinning) keepUnchanged(texts, stored map[string]string) {
	for key, shape := range p.next.Shapes {
		if text, exists := stored[key]; exists && p.earlier.Shapes[key] == shape {
			texts[key] = text
		}
	}
}

// generate prefers the pinned value, then the one that the objects have, and only then makes one.
func (p *pinning) generate(c call) ([]string, error) {
	next := pin{Site: c.Site, Function: c.Function, Arguments: c.argumentsDigest(), Anchors: p.anchors.fieldsOf(c.Site)}
	var parts []string
	earlier, isPinned := p.earlier.find(next, p.anchors)
	switch {
	case isPinned && (earlier.Arguments == next.Arguments || !c.followsArguments()):
		for _, part := range earlier.Parts {
			parts = append(parts, string(part))
		}
	case !isPinned && !p.rotates:
		parts = p.recoverValue(c)
	}
	if parts == nil {
		var err error
		parts, err = p.generateNew(c)
		if err != nil {
			return nil, err
		}
	}
	for _, part := range parts {
		next.Parts = append(next.Parts, []byte(part))
	}
	p.next.Values = append(p.next.Values, next)
	return parts, nil
}

func (p *pinning) generateNew(c call) ([]string, error) {
	if signer, isSigned := signerOf(c); isSigned && signer.Key == "" {
		problem := diag.Errorf(diag.ChartSecret, "the chart needs a new certificate, and the key of its CA was not kept in any object").
			Fix("Change %s, which replaces all generated passwords and certificates of the instance's charts.", diag.Option("chart_secrets_version"))
		if p.earlier.Version == 0 { // without pins, there is no version to change from
			problem = problem.Fix("Delete the objects that hold the CA's certificate, such as a webhook configuration, and apply again. The chart then gets a new CA.")
		}
		p.problems.Add(problem)
		return nil, p.problems.Err()
	}
	parts, err := generateReal(c)
	if err != nil {
		return nil, err
	}
	p.fresh[parts[0]], p.madeAny = true, true
	return parts, nil
}

func signerOf(c call) (Certificate, bool) {
	for _, arg := range c.Args {
		if signer, isCertificate := arg.(Certificate); isCertificate {
			return signer, true
		}
	}
	return Certificate{}, false
}
