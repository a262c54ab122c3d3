// Package input turns the files, flags and variables of a command line into
// the arguments that the provider would be given, so that the engine sees no difference between the hosts.
package input

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/source/document"
)

// stdinPath stands for standard input.
const stdinPath = "-"

// displayName is what diagnostics call a file.
func displayName(path string) string {
	if path == stdinPath {
		return "<stdin>"
	}
	return path
}

// Files reads the files that flags name.
type Files struct {
	Stdin io.Reader
	// stdinFlag is the flag that has read standard input.
	stdinFlag string
}

// read returns the content of a flag's file. It reads at most one byte past the limit.
// Its errors leave out the path, which may be a secret that was typed in its place.
func (f *Files) read(flag, path string, limit int64) ([]byte, error) {
	from := f.Stdin
	switch {
	case path != stdinPath:
		file, err := os.Open(path)
		if err != nil {
			return nil, withoutPath(err)
		}
		defer file.Close()
		from = file
	case f.stdinFlag != "":
		return nil, errors.New("it can be read only once, and " + f.stdinFlag + " has it")
	default:
		f.stdinFlag = flag
	}
	data, err := io.ReadAll(io.LimitReader(from, limit+1))
	return data, withoutPath(err)
}

func withoutPath(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}

// Source returns the name and the content of a flag's file.
func (f *Files) Source(flag, path string) (string, []byte, diag.List) {
	name := displayName(path)
	data, err := f.read(flag, path, document.MaxSize)
	switch {
	case err != nil:
		return name, nil, diag.List{diag.Errorf(diag.UnreadableFile, "cannot read %s: %s", name, err).At(flagPlace(flag)).
			Fix("Give the path of one file, or - for standard input.")}
	case len(data) > document.MaxSize:
		return name, nil, diag.List{diag.Errorf(diag.LimitExceeded, "%s is over the limit of %d MiB", name, document.MaxSize>>20).At(flagPlace(flag))}
	}
	return name, data, nil
}

func flagPlace(flag string) diag.Place { return diag.Place{File: flag} }

func badFlag(flag, format string, args ...any) diag.Diagnostic {
	return diag.Errorf(diag.Usage, format, args...).At(flagPlace(flag))
}
