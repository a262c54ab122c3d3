package readiness

var waitForAddress = waitWhile(
	not(some("status.loadBalancer.ingress", not(and(item.is("ip", ""), item.is("hostname", ""))))),
	"no load balancer has given it an address yet")

var address = definition{rules: []rule{waitForAddress}}

var service = definition{rules: []rule{readyIf(not(object.is("spec.type", "LoadBalancer")), ""), waitForAddress}}

var (
	claimLost    = object.is("status.phase", "Lost")
	waitForBound = waitWhile(not(object.is("status.phase", "Bound")), "it is not yet bound to a volume")
)

// pvc does not wait for a volume to be provisioned. The storage class may put
// that off until a Pod uses the PVC, and the PVC does not show whether it does.
var pvc = definition{
	rules: []rule{
		readyIf(and(object.is("spec.volumeName", ""), not(claimLost)), "it may wait for a Pod before it is bound"),
		waitForBound,
	},
	diagnose: diagnosePVC,
}

var bound = definition{rules: []rule{waitForBound}, diagnose: diagnosePVC}

func diagnosePVC(in scope, pending Result) Result {
	if claimLost.eval(in) {
		return Result{Failed, "it has lost its volume"}
	}
	return pending
}

var volume = definition{
	rules: []rule{waitWhile(
		not(or(object.is("status.phase", "Available"), or(object.is("status.phase", "Bound"), object.is("status.phase", "Released")))),
		"it is not yet available")},
	diagnose: failedPhase,
}

func failedPhase(in scope, pending Result) Result {
	if !object.is("status.phase", "Failed").eval(in) {
		return pending
	}
	return Result{Failed, explain("it has failed", object.text("status.reason").eval(in), object.text("status.message").eval(in))}
}

var namesRefused = condition("NamesAccepted", "False")

var crd = definition{
	rules: []rule{waitWhile(
		or(anyCondition(namesRefused), not(anyCondition(condition("Established", "True")))),
		"the API server does not serve it yet")},
	diagnose: byConditions(finding{namesRefused, Failed}),
}

var apiService = definition{
	rules:    []rule{waitWhile(not(anyCondition(condition("Available", "True"))), "it is not yet available")},
	diagnose: byConditions(finding{condition("Available", "False"), Pending}),
}

var certificateRequest = definition{
	rules: []rule{
		waitWhile(not(anyCondition(condition("Approved", "True"))), "it has not been approved"),
		waitWhile(not(object.has("status.certificate")), "its signer has not issued the certificate"),
	},
	diagnose: byConditions(finding{or(condition("Denied", "True"), condition("Failed", "True")), Failed}),
}
