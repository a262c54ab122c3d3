// Package k8sops runs artifact plans against a cluster, for both targets and
// both hosts. It is the only code that changes a cluster.
//
// Every operation ends within its context's time limit, and a few seconds for
// recording and explaining what happened. Nothing that it returns quotes a secret.
//
// The operations are methods of [Executor], and api.go has their types:
//
//	apply*       Apply: take over, name the objects, write each node, wait, prune
//	dry_run*     DryRun: the same walk, with nothing stored and no waiting
//	diff         Diff: what a dry run of the whole plan would change
//	precheck     Admit, Recorded and Survey: what is read before an apply
//	refresh*     Refresh, Import and List, from the inventory alone
//	delete       Delete, by way of package teardown
//
// They share:
//
//	graph        the nodes of one walk, and how far each has come
//	evaluate     a node's objects, computed from its templates
//	status       the owner's status, computed from live objects
//	inventory_*  the inventory during an apply, and its recovery from marks
//	kro_*        RGDs and their instances: checks, waits, repair and import
//	secrets*     which values are secret, and the Secret that pins them
//	singleton*   joining, reading and leaving a shared instance
//	report       the one way out for diagnostics and events, where they are redacted
package k8sops
