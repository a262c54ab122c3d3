package files

import "testing"

func TestBinaryFilesHaveDigestsOfTheirOwn(t *testing.T) {
	reader := Reader{content: map[string][]byte{"a.jks": {0xfe, 0xed, 1}, "b.jks": {0xfe, 0xed, 2}}}
	if digests := reader.Digests(); digests["a.jks"] == digests["b.jks"] {
		t.Errorf("got %v", digests)
	}
}
