package readiness

// deliveryProjects are those that roll out, scale and run workloads.
func deliveryProjects() []project {
	return []project{
		{"Argo", "argoproj.io", []kindRule{
			rollout(),
			{kinds: "AnalysisRun Experiment", fails: phase("Failed", "Error", "Inconclusive"), ready: phase("Successful")},
			{kinds: "Workflow", idle: flagIs("spec.suspend", true), fails: phase("Failed", "Error"), ready: phase("Succeeded")},
			{kinds: "CronWorkflow", fails: invalidSpec("SpecError"), unless: isTrue("SpecError", "SubmissionError")},
			{
				kinds: "Application", idle: onField("spec.syncPolicy.automated", or(
					not(object.has("spec.syncPolicy.automated")), flagIs("spec.syncPolicy.automated.enabled", false).holds), "is off"),
				ready: allOf(fieldIs("status.health.status", "Healthy", "Suspended"), fieldIs("status.sync.status", "Synced")),
			},
			{kinds: "ApplicationSet", unless: isTrue("ErrorOccurred", "RolloutProgressing"), ready: isTrue("ResourcesUpToDate")},
			{kinds: "EventBus EventSource Sensor", unless: notTrue("Configured", "SourcesProvided", "DependenciesProvided", "TriggersProvided"), ready: isTrue("Deployed")},
			{kinds: "AppProject AnalysisTemplate ClusterAnalysisTemplate WorkflowTemplate ClusterWorkflowTemplate WorkflowEventBinding"},
		}},
		{"Flagger", "flagger.app", []kindRule{
			{kinds: "Canary", idle: flagIs("spec.suspend", true), fails: phase("Failed"), ready: phase("Initialized", "Succeeded")},
			{kinds: "MetricTemplate AlertProvider"},
		}},
		{"Flux", "notification.toolkit.fluxcd.io", []kindRule{{kinds: "Alert Provider"}}},
		{"KEDA", "keda.sh", []kindRule{
			{kinds: "ScaledObject ScaledJob", idle: isTrue("Paused"), unless: isTrue("Fallback"), ready: hasReady},
			{kinds: "TriggerAuthentication ClusterTriggerAuthentication"},
		}},
		{"Knative", "operator.knative.dev serving.knative.dev eventing.knative.dev messaging.knative.dev flows.knative.dev sources.knative.dev", []kindRule{
			{kinds: "EventType"},
			{ready: hasReady},
		}},
		{"KServe", "serving.kserve.io", []kindRule{
			{
				kinds: "InferenceService InferenceGraph LLMInferenceService TrainedModel", idle: isTrue("Stopped"),
				unless: fieldIsNot("status.modelStatus.transitionStatus", "UpToDate"), ready: hasReady,
			},
			{kinds: "ServingRuntime ClusterServingRuntime ClusterStorageContainer"},
		}},
	}
}

func rollout() kindRule {
	podHash := object.text("status.currentPodHash")
	serves := func(path string) check { return onField(path, equal(object.text(path), podHash), "") }
	// Before version 1.0 a Rollout has no phase.
	rolledOut := allOf(
		phase(""), fieldSet("status.currentPodHash"),
		atLeast("status.updatedReplicas", wanted, ""), atLeast("status.availableReplicas", wanted, ""),
		anyOf(
			serves("status.blueGreen.activeSelector"), serves("status.activeSelector"),
			allOf(anyOf(serves("status.stableRS"), serves("status.canary.stableRS")), atLeast("status.updatedReplicas", existing, ""))),
	).described("with no phase, all replicas are of the stable revision and available")

	const workloadPath = "status.workloadObservedGeneration"
	workload := annotation("rollout.argoproj.io/workload-generation")
	workloadChanged := onField(workloadPath, and(not(among(workload, "")), not(equal(object.asText(workloadPath, constant("")), workload))), "is old")

	return kindRule{
		kinds: "Rollout", idle: flagIs("spec.paused", true),
		fails:  anyOf(invalidSpec("InvalidSpec"), falseFor("Progressing", "ProgressDeadlineExceeded", "RolloutAborted")),
		unless: anyOf(isTrue("InvalidSpec"), workloadChanged), ready: anyOf(phase("Healthy"), rolledOut),
	}
}
