package report

import (
	"cmp"
	"context"
	"errors"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// MoreTime is the remedy for a timeout.
var MoreTime = diag.Textf("Remove the cause, or allow more time with %s, and run it again.", diag.Text{Provider: "a timeouts block", CLI: "--timeout"})

var requestCodes = map[cluster.Reason]diag.Code{
	cluster.Forbidden:            diag.Forbidden,
	cluster.Invalid:              diag.WriteRefused,
	cluster.AdmissionRefused:     diag.WriteRefused,
	cluster.ReferenceMissing:     diag.WriteRefused,
	cluster.Unsupported:          diag.WriteRefused,
	cluster.NamespaceMissing:     diag.NamespaceMissing,
	cluster.NamespaceTerminating: diag.NamespaceMissing,
	cluster.KindNotServed:        diag.KindMissing,
}

// Describe turns an error into diagnostics, which are about a node unless that is empty.
func Describe(err error, node string) diag.List {
	var list diag.List
	failure, isExpression := errors.AsType[*expr.Error](err)
	refusal, isRequest := errors.AsType[*cluster.Error](err)
	switch {
	case isExpression:
		list.Add(failure.Diagnostic(node))
	case errors.Is(err, context.Canceled):
		return diag.List{diag.Errorf(diag.Interrupted, "the run was cancelled").Fix("Run it again to continue from where it stopped.")}
	case errors.Is(err, context.DeadlineExceeded):
		list.Add(diag.Errorf(diag.TimedOut, "the time ran out: %s", err).Fix("%s", MoreTime))
	case isRequest:
		list.Add(diag.Errorf(cmp.Or(requestCodes[refusal.Reason], diag.RequestFailed), "%s", err).Fix("%s", refusal.Remedy()))
	default:
		list = diag.From(err, diag.RequestFailed)
	}
	for i := range list {
		list[i].Node = cmp.Or(list[i].Node, node)
	}
	return list
}

// Has reports whether an error is, or includes, a diagnostic with the code.
func Has(err error, code diag.Code) bool { return diag.From(err, "").Has(code) }
