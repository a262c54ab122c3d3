package document

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// MaxSize is the most bytes that a text may have.
const MaxSize = 64 << 20

const byteOrderMark = "\ufeff"

// Text returns a file's content as UTF-8 with plain line ends and no byte
// order marks. The file is UTF-8 or UTF-16.
func Text(data []byte, origin diag.Place) (string, diag.List) {
	if len(data) > MaxSize {
		return "", diag.List{diag.Errorf(diag.LimitExceeded, "the text has %d bytes, and the limit is %d MiB", len(data), MaxSize>>20).
			At(origin).Fix("Split it over several compositions.")}
	}
	var err error
	if wide := utf16Of(data); wide != nil {
		data, err = wide.NewDecoder().Bytes(data)
	}
	if at := firstNonText(data); err != nil || at >= 0 {
		line := 1 + bytes.Count(data[:max(at, 0)], []byte("\n"))
		return "", diag.List{diag.Errorf(diag.InvalidText, "the text is neither UTF-8 nor UTF-16").
			At(position(origin, line, 0)).Fix("Save the file as UTF-8.")}
	}
	// Files that were joined with cat have a mark at the start of each.
	text := strings.ReplaceAll(strings.TrimPrefix(string(data), byteOrderMark), "\n"+byteOrderMark, "\n")
	return strings.ReplaceAll(text, "\r\n", "\n"), nil
}

// utf16Of tells UTF-16 by its mark, or by the zero byte of its first character.
func utf16Of(data []byte) encoding.Encoding {
	switch {
	case len(data) < 2:
		return nil
	case data[0] == 0xff && data[1] == 0xfe, data[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	default:
		return nil
	}
}

// firstNonText returns the offset of the first zero byte or broken character, or -1.
func firstNonText(data []byte) int {
	for at := 0; at < len(data); {
		r, size := utf8.DecodeRune(data[at:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			return at
		}
		at += size
	}
	return -1
}
