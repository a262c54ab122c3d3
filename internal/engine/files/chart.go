package files

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"helm.sh/helm/v4/pkg/ignore"

	"github.com/typekro/terraform-provider-typekro/internal/chart"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/engine/repository"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// Chart reads the chart in a folder or an archive.
func (r *Reader) Chart(folder, name string) (plan.ChartPackage, error) {
	name = resolve(folder, name)
	return r.chart(filepath.ToSlash(name), func() (*chart.Package, error) {
		info, err := os.Stat(name)
		switch {
		case err != nil:
			return nil, unreadable(name, err)
		case info.IsDir():
			return readChartFolder(name)
		}
		data, err := readChartFile(name, info, chart.MaxArchive)
		if err != nil {
			return nil, err
		}
		return chart.FromArchive(data)
	})
}

// RemoteChart downloads a chart, unless it is in the cache.
func (r *Reader) RemoteChart(remote source.RemoteChart) (plan.ChartPackage, error) {
	wanted := repository.Chart(remote)
	return r.chart(wanted.String(), func() (*chart.Package, error) { return repository.Get(wanted) })
}

func (r *Reader) chart(key string, read func() (*chart.Package, error)) (plan.ChartPackage, error) {
	if known := r.charts[key]; known != nil {
		return known, nil
	}
	loaded, err := read()
	if err != nil {
		return nil, err
	}
	if r.charts == nil {
		r.charts = map[string]*chart.Package{}
	}
	r.charts[key] = loaded
	return loaded, nil
}

func readChartFile(name string, info fs.FileInfo, limit int64) ([]byte, error) {
	if !info.Mode().IsRegular() {
		return nil, diag.Errorf(diag.UnreadableFile, "%s is not a regular file", name).Fix("Remove it, or list it in .helmignore.")
	}
	if info.Size() > limit {
		return nil, chart.TooLarge()
	}
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, unreadable(name, err)
	}
	return data, nil
}

// chartFolder collects the files of a chart as Helm does, but follows no link that leads out of it.
type chartFolder struct {
	root    string
	rules   *ignore.Rules
	files   []chart.File
	size    int64
	entries int
}

func readChartFolder(name string) (*chart.Package, error) {
	root, err := filepath.EvalSymlinks(name)
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return nil, unreadable(name, err)
	}
	if IsMissing(filepath.Join(root, "Chart.yaml")) {
		return nil, diag.Errorf(diag.InvalidChart, "%s has no Chart.yaml", name).Fix("Name the chart's own folder.")
	}
	rules, err := ignore.ParseFile(filepath.Join(root, ignore.HelmIgnore))
	if errors.Is(err, fs.ErrNotExist) {
		rules, err = ignore.Empty(), nil
	}
	if err != nil {
		return nil, unreadable(filepath.Join(name, ignore.HelmIgnore), err)
	}
	rules.AddDefaults()
	folder := chartFolder{root: root, rules: rules}
	err = folder.walk("")
	if err != nil {
		return nil, err
	}
	return chart.FromFiles(folder.files)
}

func (f *chartFolder) walk(folder string) error {
	entries, err := os.ReadDir(filepath.Join(f.root, folder))
	if err != nil {
		return unreadable(filepath.Join(f.root, folder), err)
	}
	f.entries += len(entries)
	if f.entries > MaxEntries {
		return chart.TooLarge()
	}
	for _, entry := range entries {
		err = f.add(path.Join(folder, entry.Name()), entry)
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *chartFolder) add(name string, entry fs.DirEntry) error {
	full := filepath.Join(f.root, name)
	info, err := os.Stat(full)
	if err != nil {
		return diag.Errorf(diag.UnreadableFile, "cannot read a file of the chart: %s", err).Fix("Remove it, or correct the link.")
	}
	if f.rules.Ignore(name, info) {
		return nil
	}
	if entry.Type()&fs.ModeSymlink != 0 && !f.contains(full) {
		return diag.Errorf(diag.InvalidChart, "%s is a link that leads out of the chart", full).Fix("Put a copy in its place, or use the archive that helm package makes.")
	}
	if info.IsDir() {
		return f.walk(name)
	}
	data, err := readChartFile(full, info, chart.MaxSize-f.size)
	f.size += int64(len(data))
	f.files = append(f.files, chart.File{Name: name, Data: bytes.TrimPrefix(data, []byte("\uFEFF"))})
	return err
}

func (f *chartFolder) contains(link string) bool {
	target, err := filepath.EvalSymlinks(link)
	if err == nil {
		target, err = filepath.Rel(f.root, target)
	}
	return err == nil && filepath.IsLocal(target)
}
