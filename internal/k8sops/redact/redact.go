// Package redact takes secrets out of messages that others wrote.
package redact

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

const (
	// shortest is the length below which a secret counts only as a word of its
	// own. Masking each "a" of a message would tell more than it hides.
	shortest = 4
	// fragment is the length from which a part of a secret counts.
	fragment = 8
)

// Redactor knows some secrets. The zero value knows none. It is safe for concurrent use.
type Redactor struct {
	mu sync.Mutex
	// unread holds the secrets whose spellings are not worked out yet, and
	// whether each is a source. Most operations never have a message to redact.
	unread map[string]bool
	// spellings holds each way in which a message may quote a secret, in lower case.
	spellings map[string]bool
	// sources holds the spellings of which parts count too.
	sources map[string]bool
	// variables names the nodes of a graph that hold secrets.
	variables []string
}

// Source adds a secret from which others are derived. Parts of it are masked as
// well, since an expression may have cut it.
func (r *Redactor) Source(secret string) { r.add(secret, true) }

// Derived adds the values in a JSON tree. They are masked only as a whole, as
// they may hold ordinary text around a secret.
func (r *Redactor) Derived(tree any) {
	switch tree := tree.(type) {
	case string:
		r.add(tree, false)
		if decoded, err := base64.StdEncoding.DecodeString(tree); err == nil {
			r.add(string(decoded), false)
		}
	case int64, float64:
		r.add(fmt.Sprint(tree), false)
	default:
		for _, field := range (expr.Path{}).Each().Find(tree) {
			r.Derived(field.Value)
		}
	}
}

func (r *Redactor) add(secret string, source bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.unread == nil {
		r.unread, r.spellings, r.sources = map[string]bool{}, map[string]bool{}, map[string]bool{}
	}
	r.unread[secret] = r.unread[secret] || source
}

// catchUp needs the lock.
func (r *Redactor) catchUp() {
	for secret, source := range r.unread {
		for _, spelling := range spellingsOf(secret) {
			if spelling = lower(spelling); spelling != "" {
				r.spellings[spelling] = true
			}
			if source && len(spelling) > fragment {
				r.sources[spelling] = true
			}
		}
	}
	clear(r.unread)
}

func spellingsOf(secret string) []string {
	if secret == "" {
		return nil
	}
	data := []byte(secret)
	asJSON, _ := json.Marshal(secret) // a string always encodes
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	quoted := inner(strconv.Quote(secret))
	spellings := []string{
		secret, strings.TrimSpace(secret), quoted, inner(strconv.Quote(quoted)), inner(string(asJSON)),
		url.QueryEscape(secret), base64.StdEncoding.EncodeToString(data), base64.RawURLEncoding.EncodeToString(data),
	}
	if len(secret) < shortest {
		return spellings
	}
	// Within a longer text, a secret has one of three encodings, by where it starts.
	for skip := range 3 {
		if aligned := data[skip : skip+(len(data)-skip)/3*3]; len(aligned) >= 6 {
			spellings = append(spellings, base64.StdEncoding.EncodeToString(aligned))
		}
	}
	return append(spellings, hex.EncodeToString(data), strings.TrimPrefix(fmt.Sprintf("%#v", data), "[]byte"), fmt.Sprintf("%d", data))
}

// lower folds only ASCII, so that positions stay as they are.
func lower(text string) string {
	folded := []byte(text)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

// Text returns a message with expr.MaskText for each secret in it.
func (r *Redactor) Text(message string) string {
	message = r.withoutCauses(message)
	hidden := r.find(lower(message))
	var out strings.Builder
	for i := range len(message) {
		if !hidden[i] {
			out.WriteByte(message[i])
		} else if i == 0 || !hidden[i-1] {
			out.WriteString(expr.MaskText)
		}
	}
	return out.String()
}

// Covers reports whether a text is a secret, or more than a few characters of one.
func (r *Redactor) Covers(text string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.catchUp()
	text = lower(text)
	for spelling := range r.spellings {
		if spelling == text || (len(text) >= shortest && strings.Contains(spelling, text)) {
			return true
		}
	}
	return false
}

// Tree returns a copy of a JSON tree with each of its strings put through Text.
func (r *Redactor) Tree(tree any) any {
	if text, ok := tree.(string); ok {
		return r.Text(text)
	}
	return expr.Path{}.Each().Replace(tree, func(field any) (any, bool) { return r.Tree(field), true })
}

// find tells for each byte of a message whether it is part of a secret.
func (r *Redactor) find(message string) []bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.catchUp()
	hidden := make([]bool, len(message))
	hide := func(start, end int) {
		for i := start; i < end; i++ {
			hidden[i] = true
		}
	}
	for spelling := range r.spellings {
		for start := 0; ; start++ {
			offset := strings.Index(message[start:], spelling)
			if offset < 0 {
				break
			}
			start += offset
			if end := start + len(spelling); len(spelling) >= shortest || (!inWord(message, start-1) && !inWord(message, end)) {
				hide(start, end)
			}
		}
	}
	if len(r.sources) == 0 {
		return hidden
	}
	starts := map[string][]int{}
	for i := 0; i+fragment <= len(message); i++ {
		starts[message[i:i+fragment]] = append(starts[message[i:i+fragment]], i)
	}
	for source := range r.sources {
		for i := 0; i+fragment <= len(source) && len(starts) > 0; i++ {
			for _, start := range starts[source[i:i+fragment]] {
				hide(start, start+fragment)
			}
			delete(starts, source[i:i+fragment])
		}
	}
	return hidden
}

func inWord(message string, i int) bool {
	if i < 0 || i >= len(message) {
		return false
	}
	c := message[i]
	return ('a' <= c && c <= 'z') || ('0' <= c && c <= '9')
}
