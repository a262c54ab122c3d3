package expr_test

import (
	"encoding/json"
	"errors"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/expr/canon"
)

func TestValueJSON(t *testing.T) {
	value := expr.Object(map[string]*expr.Value{
		"plain": expr.FromJSON(tree(t, `{"big": 9007199254740993, "half": 0.5, "none": null, "text": "<${x}>"}`)),
		"list":  expr.List(expr.Template(expr.String("a-"), parse(t, "x.y"))),
	})
	const want = `{"fields":{"list":{"items":[{"kind":"template","parts":[{"kind":"literal","value":"a-"},` +
		`{"kind":"expression","language":"cel","references":[{"path":"y","root":"x"}],"source":"x.y"}]}],"kind":"array"},` +
		`"plain":{"kind":"literal","value":{"big":9007199254740993,"half":0.5,"none":null,"text":"<${x}>"}}},"kind":"object"}`
	encoded, err := canon.Marshal(value)
	if string(encoded) != want || err != nil {
		t.Fatalf("got %s, %v", encoded, err)
	}
	var decoded expr.Value
	if err := json.Unmarshal(encoded, &decoded); err != nil || !decoded.Equal(value) {
		t.Errorf("it reads back as %v, %v", decoded.JSON(), err)
	}
	if _, err := canon.Marshal(expr.List(expr.UnknownValue())); !errors.Is(err, expr.ErrUnknown) {
		t.Errorf("an unknown value gives %v", err)
	}
}

var malformedValues = []string{
	`1`, `{"kind":"unknown"}`, `{"kind":"literal"}`, `{"kind":"literal","value":1,"more":2}`, `{"kind":"array","items":[]}`,
	`{"kind":"expression","language":"cel","source":"x.y","references":[]}`,
	`{"kind":"expression","language":"cel","source":"x +","references":[]}`,
}

func TestValueDecodingIsStrict(t *testing.T) {
	for _, text := range malformedValues {
		if err := json.Unmarshal([]byte(text), new(expr.Value)); err == nil {
			t.Errorf("%s is accepted", text)
		}
	}
}

func FuzzValueJSON(f *testing.F) {
	for _, seed := range append(malformedValues, `{"kind":"literal","value":[1,{"a":null}]}`) {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var first, second expr.Value
		if json.Unmarshal(data, &first) != nil {
			return
		}
		encoded, err := canon.Marshal(&first)
		if err = errors.Join(err, json.Unmarshal(encoded, &second)); err != nil || !second.Equal(&first) {
			t.Errorf("%s does not survive a round trip: %v", data, err)
		}
	})
}

func path(t *testing.T, text string) expr.Path {
	t.Helper()
	parsed, err := expr.ParsePath(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestPaths(t *testing.T) {
	const text = `{"c": [{"name": "web", "env": [1, 2]}, {"name": "a b", "env": [3]}], "m": {"a.b/c": 4, "d": 5}}`
	subject := tree(t, text)
	for written, want := range map[string]string{
		`c[0].env[1]`: `[2]`, `c[*].env[*]`: `[1, 2, 3]`, `c[name=web].env[0]`: `[1]`, `c[name="a b"].env`: `[[3]]`,
		`m["a.b/c"]`: `[4]`, `m[*]`: `[4, 5]`, `m.absent.deeper`: `[]`, `c[7]`: `[]`,
	} {
		found := []any{}
		for _, field := range path(t, written).Find(subject) {
			found = append(found, field.Value)
		}
		if diff := cmp.Diff(tree(t, want), any(found)); diff != "" || path(t, written).String() != written {
			t.Errorf("%s, printed as %s: %s", written, path(t, written), diff)
		}
	}
	removed := path(t, `c[name=web]`).Remove(path(t, `m[*]`).Remove(subject))
	if diff := cmp.Diff(tree(t, `{"c": [{"name": "a b", "env": [3]}], "m": {}}`), removed); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(tree(t, text), subject); diff != "" {
		t.Errorf("Remove changed its argument: %s", diff)
	}
	for _, malformed := range []string{`a..b`, `a[`, `a[-1]`, `a["b]`, `a b`, `a.*`} {
		if _, err := expr.ParsePath(malformed); err == nil {
			t.Errorf("%s is accepted", malformed)
		}
	}
}

func TestAPathPicksItemsByANumberOrABoolean(t *testing.T) {
	subject := tree(t, `{"ports": [{"port": 80, "tls": true, "n": 1}, {"port": 81, "tls": false, "n": 2}, {"n": 3}]}`)
	for written, want := range map[string]any{`ports[port=81].n`: int64(2), `ports[tls=true].n`: int64(1), `ports[port="<nil>"].n`: nil} {
		if got, _ := path(t, written).Get(subject); got != want {
			t.Errorf("%s is %v, want %v", written, got, want)
		}
	}
}

func FuzzParsePath(f *testing.F) {
	for _, seed := range []string{`a.b`, `["x.y"][0][*]`, `c[name=web]`, `c[name="]"]`, `[""]`, `a[`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := expr.ParsePath(text)
		if err != nil {
			return
		}
		if diff := cmp.Diff(first, path(t, first.String())); diff != "" {
			t.Errorf("%q is printed as %q: %s", text, first, diff)
		}
	})
}
