// Package files reads the files, folders and globs that a composition names.
package files

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/chart"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine/repository"
	"github.com/typekro/terraform-provider-typekro/internal/source"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// The limits of one composition. document.MaxSize is that of one file.
const (
	MaxFiles = 10_000
	MaxBytes = 128 << 20
	// MaxEntries bounds the names in folders that one glob may look at.
	MaxEntries = 100_000
)

// Reader reads the files of one composition, each of them once. The zero Reader
// is ready. It is not safe for concurrent use.
type Reader struct {
	content map[string][]byte
	bytes   int64
	// charts is by path, or by repository, name and version.
	charts map[string]*chart.Package
}

var _ source.Files = (*Reader)(nil)

// Digests holds the SHA-256 of each file's text, by its path with forward slashes.
type Digests map[string]string

// Digests returns those of the files that have been read. The encoding and the
// line ends do not count, so that two checkouts of one commit agree.
func (r *Reader) Digests() Digests {
	digests := Digests{}
	for path, data := range r.content {
		// A kustomization may read binary files.
		if text, problems := document.Text(data, diag.Place{}); !problems.HasErrors() {
			data = []byte(text)
		}
		digest := sha256.Sum256(data)
		digests[filepath.ToSlash(path)] = hex.EncodeToString(digest[:])
	}
	for key, loaded := range r.charts {
		digests[key] = loaded.Digest()
	}
	return digests
}

// IsMissing reports whether nothing exists at a key of Digests. A chart from a repository is missing if it is not in the cache.
func IsMissing(path string) bool {
	if strings.Contains(path, "://") {
		return !repository.IsCached(path)
	}
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

// Read returns one file.
func (r *Reader) Read(folder, path string) (source.File, error) { return r.read(resolve(folder, path)) }

func resolve(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}

func (r *Reader) read(path string) (source.File, error) {
	if data, known := r.content[path]; known {
		return source.File{Path: path, Data: data}, nil
	}
	err := r.check(path)
	if err != nil {
		return source.File{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return source.File{}, unreadable(path, err)
	}
	defer file.Close()
	// The file may have grown since it was checked.
	data, err := io.ReadAll(io.LimitReader(file, document.MaxSize+1))
	if err != nil {
		return source.File{}, unreadable(path, err)
	}
	if r.content == nil {
		r.content = map[string][]byte{}
	}
	r.content[path], r.bytes = data, r.bytes+int64(len(data))
	return source.File{Path: path, Data: data}, nil
}

// check refuses a file before it is opened: opening a pipe would block.
func (r *Reader) check(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return unreadable(path, err)
	case info.IsDir():
		return diag.Errorf(diag.UnreadableFile, "%s is a folder, not a file", path).
			Fix("Name one file. For a folder of manifests, use an entry of resources with files.")
	case !info.Mode().IsRegular():
		return diag.Errorf(diag.UnreadableFile, "%s is not a regular file", path).Fix("Save its content in a file, and name that.")
	case info.Size() > document.MaxSize:
		return diag.Errorf(diag.LimitExceeded, "%s has %d bytes, and the limit is %d MiB", path, info.Size(), document.MaxSize>>20).
			Fix("Split it over several compositions.")
	case len(r.content) == MaxFiles:
		return tooManyFiles()
	case r.bytes+info.Size() > MaxBytes:
		return diag.Errorf(diag.LimitExceeded, "with %s, the composition's files add up to more than the limit of %d MiB", path, MaxBytes>>20).
			Fix("Split them over several compositions.")
	default:
		return nil
	}
}

func tooManyFiles() error {
	return diag.Errorf(diag.LimitExceeded, "the composition names more than the limit of %d files", MaxFiles).Fix("Name fewer, or split them over several compositions.")
}

func unreadable(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return notFound("%s does not exist", path)
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return diag.Errorf(diag.UnreadableFile, "cannot read %s: %s", path, err).Fix("Check the path and its permissions.")
}

func notFound(format, path string) error {
	return diag.Errorf(diag.FileNotFound, format, path).
		Fix("A relative path starts at the folder of the file that it is written in or, in a .tf file, at the working directory. In a module, start it with ${path.module}/.")
}
