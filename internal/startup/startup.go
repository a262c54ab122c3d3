// Package startup holds what must be done before other packages are initialized. Go
// initializes a package as soon as its imports are, so this one imports next to nothing.
package startup

import "syscall"

// IsPlugin reports whether OpenTofu or Terraform has started the program.
func IsPlugin() bool {
	cookie, _ := syscall.Getenv("TF_PLUGIN_MAGIC_COOKIE")
	return cookie != ""
}

// ballast is memory that is never touched, and so never resident. The collector counts
// it as live, and lets that much more garbage gather between two runs. A higher GOGC
// would do the same for a small heap, but multiply a large one. The libraries allocate
// about 15 MB as they are initialized, and Terraform starts the plugin many times.
var ballast = newBallast() //nolint:unused // It only has to be reachable.

func newBallast() []byte { //nolint:unused // Likewise.
	if !IsPlugin() {
		return nil
	}
	return make([]byte, 48<<20)
}
