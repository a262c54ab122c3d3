package faults

import (
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/faultproxy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
)

var (
	inventoryLost  = fault{name: "inventory-lost", interfere: (*interference).deleteInventory}
	inventoryStale = fault{name: "inventory-stale", interfere: (*interference).restoreInventory, during: []operation{update, destroy}}
	// A stale state is only used once the inventory is gone too.
	stateStale   = fault{name: "state-stale", interfere: (*interference).deleteInventory, during: []operation{destroy}}
	secondApply  = fault{name: "second-apply", interfere: (*interference).applyOtherPlan}
	secondDelete = fault{name: "second-delete", interfere: (*interference).deleteInstance}
)

func TestInterferenceUnderTerraform(t *testing.T) {
	// Two creates of one instance from two states are refused before any write.
	fromCopyOfState := func(f fault) fault {
		f.during = []operation{update, destroy}
		return f
	}
	sweepInterference(t, newExecutorHost, inventoryLost, inventoryStale, stateStale, fromCopyOfState(secondApply), fromCopyOfState(secondDelete))
}

func TestInterferenceUnderTheCLI(t *testing.T) {
	sweepInterference(t, newStandaloneHost, secondApply, secondDelete)
}

func sweepInterference(t *testing.T, newHost func(*fixture) host, faults ...fault) {
	t.Parallel()
	for _, target := range policy.Direct.Values() {
		t.Run(string(target), func(t *testing.T) {
			t.Parallel()
			s := sweep{subject: newVolumes(t, target), host: newHost, sample: 2}
			for _, f := range faults {
				// KRO reconciles one instance at a time, so its cases are slow.
				if target == policy.KRO {
					f.only, s.sample = faultproxy.Writes, 1
				}
				s.faults = append(s.faults, f)
			}
			clean := newInterference(s.newScenario(t)).runAll(faultCase{})
			s.forEachCase(t, clean, func(sc *scenario, c faultCase) { newInterference(sc).runAll(c) })
		})
	}
}

// interference is a scenario in which someone else acts on the instance while one of its requests is held.
type interference struct {
	*scenario
	first *executorHost
	// op is the operation under way.
	op operation
	// earlierInventory and earlierState are as the create left them.
	earlierInventory *kube.Object
	earlierState     hostState
	// protected holds the PVCs that must not be deleted, by name.
	protected map[string]*kube.Object
	// second is the operation of a second run that was green, if there was one.
	second operation
	// failures are those of the proxy's goroutine, which may not end the test.
	failures []error
}

func newInterference(sc *scenario) *interference {
	return &interference{scenario: sc, first: sc.host.(*executorHost), protected: map[string]*kube.Object{}}
}

// runAll goes from create to destroy, and returns the requests of each operation.
func (i *interference) runAll(c faultCase) map[operation]cleanRun {
	runs := map[operation]cleanRun{}
	for _, i.op = range operations {
		if i.op == destroy && c.fault.name == stateStale.name {
			i.first.state = i.earlierState
		}
		i.protectDeclared(i.op)
		at, faulted := c.at[i.op]
		if !faulted || !i.runHeldAt(at, c.fault) {
			i.mustSucceed(i.op)
		}
		runs[i.op] = cleanRun{positions: positionsOf(i.proxy.Requests())}
		i.require(i.checkProtected(), i.checkDone(i.op))
		if i.op == create {
			i.earlierInventory, i.earlierState = i.Find("ConfigMap", i.inventoryName()), i.first.state
			i.makeBackup()
		}
	}
	return runs
}

// runHeldAt runs the operation with the interference at one request. It reports whether the operation is done with that.
func (i *interference) runHeldAt(at position, f fault) bool {
	// The run stands still meanwhile: its requests in flight end first, and later ones wait.
	var pause sync.RWMutex
	i.proxy.Reset()
	held := i.proxy.Inject(faultproxy.Rule{
		Match: func(r faultproxy.Request) bool { return describe(r) == at.what }, Skip: at.earlier, Times: 1,
		Fault: faultproxy.Before(func() {
			pause.Lock()
			defer pause.Unlock()
			f.interfere(i)
		}),
	})
	i.proxy.Inject(faultproxy.Rule{
		Match: func(r faultproxy.Request) bool { return r.Verb != "watch" },
		Fault: faultproxy.Around(func(forward func()) {
			pause.RLock()
			defer pause.RUnlock()
			forward()
		}),
	})
	i.second = ""
	output, green := i.first.start(i.op).wait()

	pause.Lock()
	defer pause.Unlock()
	i.history = append(i.history, fmt.Sprintf("%s with %s at %s: green=%t %s", i.op, f.name, at, green, output))
	i.planned++
	i.met += int64(held.Hits())
	i.require(i.failures...)
	if held.Hits() == 0 && !green {
		i.fail("the %s failed without a fault", i.op)
	}
	if i.second != "" {
		i.checkBothRuns(green)
	}
	i.require(i.checkProtected())
	return green && i.second == ""
}

// checkBothRuns looks at what the first run has made of a second run that was green.
func (i *interference) checkBothRuns(firstGreen bool) {
	switch {
	case firstGreen && i.checkDone(i.op) == nil:
		// The first run had read nothing yet, so in effect it came second.
		i.unprotectUndeclared(i.op)
	case firstGreen, i.second == destroy:
		i.require(i.checkDone(i.second))
	}
	i.require(i.checkProtected(), i.checkNoOrphans())
	// The operation is run again, and may then delete what it does not declare.
	i.unprotectUndeclared(i.op)
}

func (i *interference) require(problems ...error) {
	if err := errors.Join(problems...); err != nil {
		i.fail("%v", err)
	}
}

func (i *interference) inventoryName() string { return i.owner().InventoryRef().Name }

func (i *interference) deleteInventory() {
	err := i.Resource("ConfigMap").Delete(i.t.Context(), i.inventoryName(), metav1.DeleteOptions{})
	if !apierrors.IsNotFound(err) {
		i.failures = append(i.failures, err)
	}
}

// restoreInventory puts back the create's inventory, as a restore from a backup does.
func (i *interference) restoreInventory() {
	i.deleteInventory()
	restored := i.earlierInventory.DeepCopy()
	restored.SetResourceVersion("")
	restored.SetUID("")
	_, err := i.Resource("ConfigMap").Create(i.t.Context(), restored, metav1.CreateOptions{})
	i.failures = append(i.failures, err)
}

// applyOtherPlan declares what the first run deletes, and drops what it creates.
func (i *interference) applyOtherPlan() {
	if i.op == update {
		i.runSecond(create)
	} else {
		i.runSecond(update)
	}
}

func (i *interference) deleteInstance() { i.runSecond(destroy) }

// runSecond runs an operation from another machine, with a copy of the state. It may be refused.
func (i *interference) runSecond(op operation) {
	second := *i.first
	second.connection, second.updates = cluster.Shared(i.t).Config(), true
	i.unprotectUndeclared(op)
	output, green := second.start(op).wait()
	i.history = append(i.history, fmt.Sprintf("second run, with the plan of the %s: green=%t %s", op, green, output))
	if green {
		i.second = op
		i.failures = append(i.failures, i.checkDone(op))
		i.protectDeclared(op)
	}
}

// makeBackup makes a PVC with the labels and annotations of a managed one, as a backup tool does.
func (i *interference) makeBackup() {
	data := i.Get(pvc, "data")
	metadata, err := json.Marshal(map[string]any{"name": backup, "labels": ourKeys(data.GetLabels()), "annotations": ourKeys(data.GetAnnotations())})
	i.require(err)
	i.protected[backup] = i.Apply(fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: %s, spec: %s}", pvc, metadata, pvcSpec))
}
