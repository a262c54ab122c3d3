package walk

import (
	"errors"
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// Judge gives the test of a node's objects for a level. A terminal failure is an error at any level.
func (n *Node) Judge(level Level) Judge {
	return func(object cluster.Object) (string, error) {
		verdict, err := n.builtInVerdict(object)
		if err != nil || (level == Ready && verdict.State == readiness.Pending) {
			return verdict.Reason, err
		}
		return n.checkReadyWhen(object)
	}
}

func (n *Node) checkReadyWhen(object cluster.Object) (string, error) {
	view := expr.Variable{Data: artifact.WithoutOurKeys(object)}
	scope := expr.Scope{n.ID: view, expr.EachRoot: view}
	for _, condition := range n.Readiness.ReadyWhen {
		holds, err := expr.All([]*expr.Value{condition}, scope)
		failure, _ := errors.AsType[*expr.Error](err)
		switch {
		case err != nil && failure.Pending:
			return "its ready_when lacks data: " + failure.Error(), nil
		case err != nil:
			return "", failure.Diagnostic(n.ID)
		case holds != true:
			return "its ready_when " + expr.Abbreviate(condition.Interpolation()) + " is false", nil
		}
	}
	return "", nil
}

func (n *Node) builtInVerdict(object cluster.Object) (readiness.Result, error) {
	if n.Readiness.Strategy == (policy.Strategy{}) {
		return readiness.Result{State: readiness.Ready}, nil
	}
	verdict := readiness.Check(n.Readiness.Strategy, object)
	switch {
	case verdict.State == readiness.Failed:
		return verdict, &WaitError{Node: n.ID, Message: fmt.Sprintf("%s has failed: %s", artifact.RefOf(object), verdict.Reason), Object: object}
	case verdict.State == readiness.Pending && verdict.Reason == "":
		verdict.Reason = "its controller has not reported on it"
	}
	return verdict, nil
}
