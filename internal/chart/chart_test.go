package chart

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func TestAnArchiveOfCountlessEmptyFilesIsRefused(t *testing.T) {
	var member bytes.Buffer
	packed := gzip.NewWriter(&member)
	entries := tar.NewWriter(packed)
	for range 10_000 {
		_ = entries.WriteHeader(&tar.Header{Name: "demo/empty"})
	}
	_ = packed.Close()
	// Gzip streams can be joined, so this has five million files.
	_, err := FromArchive(bytes.Repeat(member.Bytes(), 500))
	if problem, _ := errors.AsType[diag.Diagnostic](err); problem.Code != diag.LimitExceeded {
		t.Errorf("got %v", err)
	}
}
