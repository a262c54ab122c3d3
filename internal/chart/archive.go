package chart

import (
	"bytes"
	"compress/gzip"
	"io"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

var packedSubchart = regexp.MustCompile(`^(charts/[^/]+/)*charts/[^/._][^/]*\.tgz$`)

// withSubchartsUnpacked opens nested archives under one limit. Helm gives each a limit of its own.
func withSubchartsUnpacked(files []File) ([]File, error) {
	var plain []File
	size, count := 0, 0
	for pending := slices.Clone(files); len(pending) > 0; pending = pending[1:] {
		file := pending[0]
		size, count = size+len(file.Data), count+1
		if size > MaxSize || count > MaxFiles {
			return nil, TooLarge()
		}
		if !packedSubchart.MatchString(file.Name) {
			plain = append(plain, file)
			continue
		}
		inner, err := unpack(file.Data, file.Name+".unpacked/")
		if err != nil {
			return nil, err
		}
		pending = slices.Insert(pending, 1, inner...)
	}
	return plain, nil
}

func unpack(data []byte, prefix string) ([]File, error) {
	if isOversized(data) {
		return nil, TooLarge()
	}
	unpacked, err := archive.LoadArchiveFiles(bytes.NewReader(data))
	switch {
	case err != nil && strings.Contains(err.Error(), "larger than the maximum"):
		return nil, diag.Errorf(diag.LimitExceeded, "%s", err).Fix("Helm has the same limit. Leave large files out of the chart.")
	case err != nil:
		return nil, invalid(err)
	}
	files := make([]File, len(unpacked))
	for i, file := range unpacked {
		files[i] = File{prefix + file.Name, file.Data}
	}
	return files, nil
}

// isOversized measures a whole archive. Helm counts only the contents, and so would take any number of empty files.
func isOversized(data []byte) bool {
	const limit = MaxSize + MaxFiles*2048 // A header and its padding take less than that.
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return false // Helm says what the file is instead.
	}
	size, _ := io.Copy(io.Discard, io.LimitReader(unpacked, limit+1))
	return size > limit
}

// TooLarge is the error for a chart past the limits.
func TooLarge() error {
	return diag.Errorf(diag.LimitExceeded, "the chart is past the limits of %d MiB as an archive, %d MiB unpacked and %d files", MaxArchive>>20, MaxSize>>20, MaxFiles).
		Fix("Check that it is the right one, and list what it does not need in .helmignore.")
}
