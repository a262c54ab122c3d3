package policy

// Feature names something that not every target, host or output form can do.
type Feature string

// The features.
const (
	FeatureHook            Feature = "typekro.hook"
	FeatureLiveReference   Feature = "typekro.live-reference"
	FeatureReadyEdge       Feature = "typekro.ready-edge"
	FeatureConditionalEdge Feature = "typekro.conditional-edge"
	FeatureDeletionOrder   Feature = "typekro.deletion-order"
	FeatureLifecycle       Feature = "typekro.lifecycle"
	FeatureIgnoreFields    Feature = "typekro.ignore-fields"
	FeatureSingleton       Feature = "typekro.singleton"
	FeatureSensitiveInput  Feature = "typekro.sensitive-input"
	FeatureArtifactInput   Feature = "typekro.artifact-input"
	FeatureStatusRelay     Feature = "typekro.status-relay"
	FeatureStoredInstance  Feature = "kro.stored-instance"
)

// Capability records that one node, or the whole composition, requires a feature.
type Capability struct {
	ID      Feature `json:"id"`
	Version int     `json:"version"`
	Node    string  `json:"node,omitempty"`
	// Detail says what in the node asks for the feature.
	Detail string `json:"detail,omitempty"`
}

// Capabilities maps the features that something supports to their major versions.
type Capabilities map[Feature]int

// Supports reports whether the feature is supported in exactly the required version.
func (c Capabilities) Supports(need Capability) bool {
	version, ok := c[need.ID]
	return ok && version == need.Version
}
