package diag

// Problems with Helm charts and Kustomize folders.
var (
	InvalidChart        = define("INVALID_CHART", "Chart cannot be used", "A chart cannot be loaded, or is not the one that its digest names.")
	ChartTemplate       = define("CHART_TEMPLATE", "Chart cannot be rendered", "A template of a chart failed, or did not give Kubernetes objects.")
	ChartValues         = define("CHART_VALUES", "Values do not fit the chart", "The values do not fit the chart's `values.schema.json`.")
	ChartSecret         = define("CHART_SECRET", "Chart's secret value", "A secret, a generated value or live data is used by a chart in a way that a plan cannot show, or cannot be kept as it is.")
	ChartHook           = define("CHART_HOOK", "Helm hook", "Hooks of a chart will run or are left out, or a literal manifest has a hook annotation, which does nothing there.")
	ChartCapabilities   = define("CHART_CAPABILITIES", "Chart is rendered for another cluster", "The cluster's version or APIs would give other objects than the plan has.")
	HelmRelease         = define("HELM_RELEASE", "Takeover of a Helm release", "An apply takes over a release of Helm and hides its record from the helm CLI, or a moved release is not taken over.")
	KustomizationFailed = define("KUSTOMIZATION_FAILED", "Kustomization cannot be built", "Kustomize refused the folder, or the folder needs the network or a plugin.")
)
