package walk

import (
	"fmt"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds/readiness"
)

// Judge gives the test of a node's objects for a level. A failure is an error at any level.
func (n *Node) Judge(level Level) Judge {
	judge := n.tests().Usable
	if level == Ready {
		judge = n.tests().Ready
	}
	return func(object cluster.Object) (string, error) {
		verdict, err := judge(artifact.WithoutOurKeys(object))
		switch {
		case err != nil || verdict.State == readiness.Ready:
			return "", err
		case verdict.State == readiness.Failed:
			return "", n.failed(object, verdict.Reason)
		}
		return verdict.Reason, nil
	}
}

// judgeGeneration is the test that an object's status is of its current generation.
func judgeGeneration(object cluster.Object) (string, error) {
	if readiness.IsOutdated(object) {
		return "its status, which is read, is of an older generation", nil
	}
	return "", nil
}

func (n *Node) tests() readiness.Judge { return readiness.Judge{Node: n.ID, Readiness: n.Readiness} }

// checkFailure gives an error if an object has failed.
func (n *Node) checkFailure(object cluster.Object) error {
	reason, err := n.tests().Failure(artifact.WithoutOurKeys(object))
	if reason == "" {
		return err
	}
	return n.failed(object, reason)
}

func (n *Node) failed(object cluster.Object, reason string) error {
	if n.Singleton != nil {
		return &WaitError{Node: n.ID, Message: fmt.Sprintf("%s has failed: %s", n.Singleton.Owner, reason)}
	}
	return &WaitError{Node: n.ID, Message: fmt.Sprintf("%s has failed: %s", artifact.RefOf(object), reason), Object: object}
}
