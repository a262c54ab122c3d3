// Package cache keeps downloads in the user's cache directory. The first line of each file is the checksum of the rest.
package cache

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// Folder is the part of the cache for one sort of download.
type Folder string

func checksum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }

// File is where a download is kept.
func (f Folder) File(key string) (string, error) {
	root, err := os.UserCacheDir()
	return filepath.Join(root, "typekro", string(f), checksum([]byte(key))), err
}

// Read gives nil unless the cache has an intact copy.
func (f Folder) Read(key string) []byte {
	file, err := f.File(key)
	if err != nil {
		return nil
	}
	stored, _ := os.ReadFile(file) // What cannot be read fails the test below.
	recorded, content, _ := bytes.Cut(stored, []byte("\n"))
	if checksum(content) != string(recorded) {
		return nil
	}
	return content
}

// Write stores a download. If it cannot, or is cut short, the next run downloads again.
func (f Folder) Write(key string, content []byte) {
	file, err := f.File(key)
	if err == nil && os.MkdirAll(filepath.Dir(file), 0o700) == nil {
		_ = os.WriteFile(file, append([]byte(checksum(content)+"\n"), content...), 0o600)
	}
}
