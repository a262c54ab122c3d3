package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// manifestExtensions are those that kubectl reads from a folder.
var manifestExtensions = []string{".json", ".yaml", ".yml"}

// Find returns the manifests of a file, a folder or a glob, sorted by path.
func (r *Reader) Find(folder, pattern string) ([]source.File, error) {
	paths, err := expand(folder, pattern)
	if err != nil {
		return nil, err
	}
	if len(paths) > MaxFiles {
		return nil, tooManyFiles()
	}
	found := make([]source.File, len(paths))
	for i, path := range paths {
		found[i], err = r.read(path)
		if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// expand returns the paths that a pattern stands for. The name of an existing file or folder is never read as a glob.
func expand(folder, pattern string) ([]string, error) {
	path := resolve(folder, pattern)
	info, err := os.Stat(path)
	switch {
	case err == nil && info.IsDir():
		paths, err := glob(path, "*")
		if err == nil && len(paths) == 0 {
			err = diag.Errorf(diag.FileNotFound, "the folder %s has no .yaml, .yml or .json file", path).
				Fix("To take the files of its subfolders too, write %s/**.", strings.TrimSuffix(pattern, "/"))
		}
		return paths, err
	case err == nil || !strings.ContainsAny(pattern, "*?[{"):
		return []string{path}, nil
	}
	base, rest := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(pattern)))
	paths, err := glob(resolve(folder, base), rest)
	if err == nil && len(paths) == 0 {
		err = notFound("no file matches %s", path)
	}
	return paths, err
}

// glob skips hidden files and folders, and follows no link to a folder. Where
// the pattern leaves the extension open, it takes only those of manifests.
func glob(base, pattern string) ([]string, error) {
	matches, err := doublestar.Glob(&boundedFS{FS: os.DirFS(base)}, pattern,
		doublestar.WithFilesOnly(), doublestar.WithNoFollow(), doublestar.WithNoHidden(), doublestar.WithFailOnIOErrors())
	switch whole := filepath.Join(base, pattern); {
	case errors.Is(err, doublestar.ErrBadPattern):
		return nil, diag.Errorf(diag.InvalidArgument, "%s is not a valid glob", whole).Fix("Close each [ and {.")
	case errors.Is(err, errTooManyEntries):
		return nil, diag.Errorf(diag.LimitExceeded, "%s searches more than the limit of %d files and folders", whole, MaxEntries).Fix("Start it in a deeper folder.")
	case err != nil:
		return nil, unreadable(whole, err)
	}
	slices.Sort(matches)
	var paths []string
	for _, match := range matches {
		if !strings.HasSuffix(pattern, "*") || slices.Contains(manifestExtensions, filepath.Ext(match)) {
			paths = append(paths, filepath.Join(base, match))
		}
	}
	return paths, nil
}

var errTooManyEntries = errors.New("too many entries")

// boundedFS ends a search that has seen MaxEntries names.
type boundedFS struct {
	fs.FS
	listed  map[string]bool
	entries int
}

func (b *boundedFS) Stat(name string) (fs.FileInfo, error) { return fs.Stat(b.FS, name) }

func (b *boundedFS) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(b.FS, name)
	if b.listed == nil {
		b.listed = map[string]bool{}
	}
	if !b.listed[name] {
		b.listed[name], b.entries = true, b.entries+len(entries)
	}
	if b.entries > MaxEntries {
		return nil, errTooManyEntries
	}
	return entries, err
}
