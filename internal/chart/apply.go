package chart

import (
	"cmp"
	"crypto/x509"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// pinsKey is the key of the Secret's data that holds the pins.
const pinsKey = "pins"

// pinsVersion is the format version of pins.
const pinsVersion = 1

// pins are the generated values of a release.
type pins struct {
	Version int `json:"version"`
	// SecretsVersion is the chart_secrets_version under which they were made.
	SecretsVersion string `json:"secretsVersion"`
	Values         []pin  `json:"values"`
	// Shapes holds, by the key of a field, a digest of all that it is made of, other than chance.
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

// Keys implements policy.LateRenderer.
func (l *lateFields) Keys() []string { return append(slices.Sorted(maps.Keys(l.fields)), pinsKey) }

// Render implements policy.LateRenderer.
func (l *lateFields) Render(request policy.LateRequest) (policy.LateResult, diag.List) {
	p := pinning{lateFields: l, request: request, live: map[int]map[string]any{}, fresh: map[string]bool{}}
	p.next = pins{Version: pinsVersion, SecretsVersion: request.Version}
	if stored, exists := request.Stored[pinsKey]; exists {
		err := canon.UnmarshalVersioned([]byte(stored), "chart's pinned values", pinsVersion, &p.earlier)
		if err != nil {
			return policy.LateResult{}, diag.List{diag.Errorf(diag.ChartSecret, "the pinned values of the chart are damaged, or from a newer release").
				Fix("Upgrade the provider, or delete the chart's Secret: the values are then read back from the objects.")}
		}
		// A command that leaves the version out must not replace a password.
		p.next.SecretsVersion = cmp.Or(request.Version, p.earlier.SecretsVersion)
		p.rotates = p.next.SecretsVersion != p.earlier.SecretsVersion
	}
	if p.rotates {
		p.earlier = pins{}
	}
	problems := p.analyze()
	if problems.HasErrors() {
		return policy.LateResult{}, problems
	}
	data, _, problems := p.renderWith(p.generate)
	if p.problems.HasErrors() {
		return policy.LateResult{}, p.problems
	}
	if problems.HasErrors() {
		return policy.LateResult{}, problems
	}
	p.keepUnchanged(data)
	if p.isRecovering() {
		p.keepLive(data)
	}
	encoded, _ := json.Marshal(p.next) // Strings and bytes always encode.
	data[pinsKey] = string(encoded)
	return policy.LateResult{Data: data, Expiry: p.next.firstExpiry()}, p.problems
}

// renderWith gives the late fields as they are with the real inputs.
func (p *pinning) renderWith(generate generator) (map[string]string, *calls, diag.List) {
	rendered, problems := p.chart.render(p.lateFields.request, p.request.Inputs, generate)
	if rendered == nil {
		return nil, nil, withoutSecrets(problems)
	}
	texts, problems := p.textsOf(rendered)
	return texts, rendered.calls, problems
}

// analyze finds the fields that depend on generated values, where those values stand, and each field's shape.
func (p *pinning) analyze() diag.List {
	p.generated = map[string][2]string{}
	if len(p.standIns[0].made) == 0 {
		return nil
	}
	for key, field := range p.fields {
		p.generated[key] = field.texts
	}
	made := p.standIns
	if len(p.request.Inputs) > 0 {
		// The plan's two renders differ in the inputs too.
		for _, set := range []standIns{firstSet, secondSet} {
			texts, calls, problems := p.renderWith(set.generate)
			if problems.HasErrors() {
				return problems
			}
			made[set] = calls
			for key, pair := range p.generated {
				pair[set] = texts[key]
				p.generated[key] = pair
			}
		}
	}
	maps.DeleteFunc(p.generated, func(_ string, pair [2]string) bool { return pair[0] == pair[1] })
	p.anchors = findAnchors(p.generated, made[0], made[1])

	// A chart may refuse equal stand-ins. Its fields then have no shapes, and follow their pins alone.
	shapes, _, problems := p.renderWith(func(c call) ([]string, error) {
		c.Site = c.Function + c.argumentsDigest() // It is the same wherever the call stands.
		return firstSet.generate(c)
	})
	if !problems.HasErrors() {
		p.next.Shapes = map[string]string{}
		for key := range p.generated {
			p.next.Shapes[key] = shortDigest(shapes[key])
		}
	}
	return nil
}

// keepUnchanged gives each field whose shape has not changed the text that it has had. So a
// password that is derived from random values stays, even if their calls cannot be told apart after a move.
func (p *pinning) keepUnchanged(texts map[string]string) {
	for key, shape := range p.next.Shapes {
		if stored, exists := p.request.Stored[key]; exists && p.earlier.Shapes[key] == shape {
			texts[key] = stored
		}
	}
}

// withoutSecrets keeps the place of each error. Its message may quote a secret in any encoding.
func withoutSecrets(problems diag.List) diag.List {
	var safe diag.List
	for _, problem := range problems {
		if problem.Severity == diag.SeverityError {
			safe.Add(diag.Errorf(problem.Code, "the chart refuses the real values of its secrets, and as the cause may quote them it is not shown").
				On("", problem.Path).At(problem.Place).Fix("Check the sensitive inputs and the live data in its values, also for characters that break YAML."))
		}
	}
	return safe
}

// textsOf gives the late fields of the real render, in which nothing else may differ from the plan.
func (l *lateFields) textsOf(rendered *rendering) (map[string]string, diag.List) {
	differing, problems := compare(l.planned, rendered.objects, l.request.Place)
	texts := map[string]string{}
	for key, field := range l.fields {
		texts[key] = field.texts[0]
	}
	for _, key := range slices.Sorted(maps.Keys(differing)) {
		field := differing[key]
		if _, isLate := l.fields[key]; !isLate {
			problems.Add(diag.Errorf(diag.ChartSecret, "with the real values of its secrets, the chart renders %s differently from the plan", l.describe(field)).
				At(l.planned[field.object].value.Place).Fix("The chart tests a secret's content or length. Make it use a Secret that exists."))
		}
		texts[key] = field.texts[1]
	}
	return texts, problems
}

func (l *lateFields) describe(f field) string {
	object := l.planned[f.object]
	return fmt.Sprintf("%s of the %s %q", f.path, object.text("kind"), object.text("metadata", "name"))
}

// pinning is one render with real values.
type pinning struct {
	*lateFields
	request       policy.LateRequest
	earlier, next pins
	// rotates says that chart_secrets_version has changed.
	rotates bool
	// generated has the texts, with each set of stand-ins, of the fields that depend on generated values.
	generated map[string][2]string
	// anchors says, by site, where each part of a call's result stands in the objects.
	anchors map[string][][]anchor
	// live caches the objects that have been read, by their index.
	live map[int]map[string]any
	// fresh holds the certificates that are new, and missed says that some value was not found in the objects.
	fresh    map[string]bool
	missed   bool
	problems diag.List
}

// generate prefers the pinned value, then the one that the objects have, and only then makes one.
func (p *pinning) generate(c call) ([]string, error) {
	next := pin{Site: c.Site, Function: c.Function, Arguments: c.argumentsDigest(), Anchors: p.anchorKeys(c.Site)}
	var parts []string
	earlier, isPinned := p.pinned(next)
	switch {
	case isPinned && (earlier.Arguments == next.Arguments || slices.Contains(randomFunctions, c.Function)):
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
		p.problems.Add(diag.Errorf(diag.ChartSecret, "the chart needs a new certificate, and the key of its CA was not kept in any object").
			Fix("Change %s, which replaces all generated passwords and certificates of the instance's charts.", diag.Option("chart_secrets_version")))
		return nil, p.problems.Err()
	}
	parts, err := generateReal(c)
	if err != nil {
		return nil, err
	}
	p.fresh[parts[0]], p.missed = true, true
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

func (p *pinning) anchorKeys(site string) []string {
	var keys []string
	for _, anchor := range slices.Concat(p.anchors[site]...) {
		keys = append(keys, anchor.field)
	}
	return keys
}

// pinned finds a call's pin by a field that holds its value or else, if no other call has it so, by its site.
func (p *pinning) pinned(wanted pin) (pin, bool) {
	overlaps := func(earlier pin, keys []string) bool {
		return slices.ContainsFunc(earlier.Anchors, func(key string) bool { return slices.Contains(keys, key) })
	}
	index := slices.IndexFunc(p.earlier.Values, func(earlier pin) bool {
		return earlier.Function == wanted.Function && overlaps(earlier, wanted.Anchors)
	})
	if index < 0 {
		index = slices.IndexFunc(p.earlier.Values, func(earlier pin) bool {
			return earlier.Site == wanted.Site &&
				!slices.ContainsFunc(slices.Collect(maps.Keys(p.anchors)), func(site string) bool { return overlaps(earlier, p.anchorKeys(site)) })
		})
	}
	if index < 0 {
		return pin{}, false
	}
	return p.earlier.Values[index], true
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
