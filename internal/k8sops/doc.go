// Package k8sops runs artifact plans against a cluster, for both targets and
// both hosts. It is the only code that changes a cluster.
//
// Every operation ends within its context's time limit, and a few seconds for
// recording and explaining what happened. Nothing that it returns or logs quotes
// a secret. It logs to the logr.Logger of the context.
//
// The operations are methods of [Executor], and api.go has their types. The
// subpackages are described in docs/guides/architecture.md.
package k8sops
