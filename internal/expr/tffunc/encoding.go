package tffunc

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"io"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/ianaindex"
)

func digest(newHash func() hash.Hash, encode func([]byte) string) function.Function {
	return ofAnyText(func(text string) string {
		h := newHash()
		h.Write([]byte(text))
		return encode(h.Sum(nil))
	})
}

func asText(decoded []byte, err error) (string, error) {
	if err == nil && !utf8.Valid(decoded) {
		err = errors.New("the decoded text is not UTF-8")
	}
	return string(decoded), err
}

func decodeBase64(encoded string) (string, error) {
	return asText(base64.StdEncoding.DecodeString(encoded))
}

func gzipped(text string) (string, error) {
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := io.WriteString(w, text)
	// Terraform flushes before it closes, which shows in the bytes.
	err = errors.Join(err, w.Flush(), w.Close())
	return base64.StdEncoding.EncodeToString(compressed.Bytes()), err
}

func gunzip(encoded string) (string, error) {
	compressed, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return "", err
	}
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(io.LimitReader(r, maxText+1))
	if len(text) > maxText {
		return "", errTooLong
	}
	return asText(text, err)
}

func characterEncoding(name string) (encoding.Encoding, error) {
	found, _ := ianaindex.IANA.Encoding(name)
	if found == nil {
		return nil, fmt.Errorf("%q is not a supported IANA name of a character encoding", name)
	}
	return found, nil
}

func encodeText(texts []string) (cty.Value, error) {
	charset, err := characterEncoding(texts[1])
	if err != nil {
		return cty.NilVal, err
	}
	encoded, err := charset.NewEncoder().Bytes([]byte(texts[0]))
	return cty.StringVal(base64.StdEncoding.EncodeToString(encoded)), err
}

func decodeText(texts []string) (cty.Value, error) {
	charset, err := characterEncoding(texts[1])
	if err != nil {
		return cty.NilVal, err
	}
	encoded, err := base64.StdEncoding.DecodeString(texts[0])
	if err != nil {
		return cty.NilVal, err
	}
	decoded, err := charset.NewDecoder().Bytes(encoded)
	if err != nil || bytes.ContainsRune(decoded, utf8.RuneError) {
		return cty.NilVal, fmt.Errorf("the text is not valid %s", texts[1])
	}
	return cty.StringVal(string(decoded)), nil
}

var uuidNamespaces = map[string]uuid.UUID{"dns": uuid.NameSpaceDNS, "url": uuid.NameSpaceURL, "oid": uuid.NameSpaceOID, "x500": uuid.NameSpaceX500}

func uuidV5(texts []string) (cty.Value, error) {
	namespace, named := uuidNamespaces[texts[0]]
	if !named {
		var err error
		if namespace, err = uuid.Parse(texts[0]); err != nil {
			return cty.NilVal, errors.New("the namespace must be dns, url, oid, x500 or a UUID")
		}
	}
	return cty.StringVal(uuid.NewSHA1(namespace, []byte(texts[1])).String()), nil
}
