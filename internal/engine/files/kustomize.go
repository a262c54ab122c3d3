package files

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/source"
)

// kustomizing allows one build at a time, as Kustomize keeps its schema in a global.
var kustomizing sync.Mutex

// Kustomize builds a folder as kustomize build does, from local files and without plugins.
func (r *Reader) Kustomize(folder, path string) (source.File, error) {
	path = resolve(folder, path)
	info, err := os.Stat(path)
	switch {
	case isRemote(strings.Replace(filepath.ToSlash(path), ":/", "://", 1)) && err != nil:
		return source.File{}, notLocal("kustomization")
	case err != nil:
		return source.File{}, unreadable(path, err)
	case !info.IsDir():
		return source.File{}, diag.Errorf(diag.KustomizationFailed, "%s is a file", path).Fix("Name the folder that holds kustomization.yaml.")
	}
	disk := &kustomizeFS{FileSystem: filesys.MakeFsOnDisk(), reader: r, named: path}
	root, _, err := disk.CleanedAbs(path)
	if err != nil {
		return source.File{}, unreadable(path, err)
	}
	disk.root = root.String()
	data, err := disk.build()
	switch {
	case disk.refusal != nil:
		return source.File{}, disk.refusal
	case err != nil:
		return source.File{}, diag.Errorf(diag.KustomizationFailed, "kustomize cannot build %s: %s", path, err).Fix("Correct the folder, so that kustomize build passes without flags.")
	}
	return source.File{Path: path, Data: data}, nil
}

// kustomizeFS passes what Kustomize reads through the Reader, for its limits and digests.
type kustomizeFS struct {
	filesys.FileSystem
	reader *Reader
	// named is the folder as the composition names it, and root is its absolute path, which Kustomize uses.
	named, root string
	// refusal is kept, as Kustomize drops or rewords some errors.
	refusal error
	// ownSchema means that a kustomization has set openapi, which changes Kustomize's global schema.
	ownSchema bool
}

func (k *kustomizeFS) build() ([]byte, error) {
	kustomizing.Lock()
	defer kustomizing.Unlock()
	options := krusty.MakeDefaultOptions()
	options.Reorder = krusty.ReorderOptionUnspecified
	objects, err := krusty.MakeKustomizer(options).Run(k, k.root)
	if k.ownSchema {
		openapi.ResetOpenAPI()
	}
	if err != nil {
		return nil, err
	}
	return objects.AsYaml()
}

// ReadFile implements filesys.FileSystem.
func (k *kustomizeFS) ReadFile(path string) ([]byte, error) {
	if !k.Exists(path) || k.IsDir(path) {
		return k.FileSystem.ReadFile(path) // Kustomize tries each name as a file first.
	}
	// The digests are stored by path, which must not depend on where the checkout is.
	relative, err := filepath.Rel(k.root, path)
	if err == nil && sameFile(filepath.Join(k.named, relative), path) {
		path = filepath.Join(k.named, relative)
	}
	file, err := k.reader.read(path)
	if err == nil {
		err = k.check(path, file.Data, slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path)))
	}
	if err != nil {
		k.refusal = err
		return nil, err
	}
	return file.Data, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// check refuses a kustomization, or the configuration of a built-in plugin, that would
// make Kustomize use the network or run a program. Kustomize has no option for that.
func (k *kustomizeFS) check(path string, data []byte, isKustomization bool) error {
	if !isKustomization && !bytes.Contains(data, []byte("builtin")) {
		return nil
	}
	// Like Kustomize's own, this parser takes the last of a repeated key.
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(data))
	for {
		var document map[string]any
		err := decoder.Decode(&document)
		if err != nil && isKustomization && !errors.Is(err, io.EOF) {
			return diag.Errorf(diag.KustomizationFailed, "%s is not a YAML object: %s", path, err).Fix("Correct it, so that kustomize build passes.")
		}
		if err != nil {
			return nil //nolint:nilerr // It is the end, or not a plugin's configuration.
		}
		if !isKustomization && document["apiVersion"] != "builtin" {
			continue
		}
		k.ownSchema = k.ownSchema || document["openapi"] != nil
		if document["helmCharts"] != nil || document["helmChartInflationGenerator"] != nil {
			return diag.Errorf(diag.KustomizationFailed, "%s has helmCharts, for which Kustomize would run helm", path).Fix("Use an entry with chart, and aspects for the patches.")
		}
		err = k.checkPaths(path, "", document)
		if err != nil {
			return err
		}
	}
}

// pathKeys are the keys under which Kustomize takes a path, and so also a URL.
var pathKeys = []string{
	"resources", "bases", "components", "crds", "configurations", "generators", "transformers", "validators",
	"patches", "patchesstrategicmerge", "path", "paths", "files", "envs", "env", "targetfilepath",
}

func (k *kustomizeFS) checkPaths(file, key string, tree any) (err error) {
	switch tree := tree.(type) {
	case map[string]any:
		for key, field := range tree {
			err = cmp.Or(err, k.checkPaths(file, strings.ToLower(key), field))
		}
	case []any:
		for _, item := range tree {
			err = cmp.Or(err, k.checkPaths(file, key, item))
		}
	case string:
		_, source, _ := strings.Cut(tree, "=") // A generator's file may be KEY=PATH.
		switch {
		case !slices.Contains(pathKeys, key):
		case isRemote(tree) || key == "files" && isRemote(source):
			return notLocal(key + " in " + file)
		default:
			return k.check(file, []byte(tree), false) // It may be a plugin's configuration, written inline.
		}
	}
	return err
}

// remotePath matches what Kustomize takes for a URL or a git repository.
var remotePath = regexp.MustCompile(`(?i)^(git::|[a-z][a-z0-9+.-]+://|github\.com[/:]|[a-z][a-z0-9-]*@)`)

func isRemote(path string) bool { return remotePath.MatchString(path) }

func notLocal(where string) error {
	return diag.Errorf(diag.KustomizationFailed, "%s names a URL or a git repository, and only local files are read", where).
		Fix("Copy it into your repository, as kustomize localize does.")
}
