// Package kinds holds what is known of each Kubernetes kind without asking a
// cluster: its scope and schema, where its Pod template lies, which of its
// fields are immutable, and how the API server normalizes it.
package kinds

import "k8s.io/apimachinery/pkg/runtime/schema"

// The kinds that get special treatment.
var (
	ConfigMap     = schema.GroupKind{Kind: "ConfigMap"}
	Secret        = schema.GroupKind{Kind: "Secret"}
	Namespace     = schema.GroupKind{Kind: "Namespace"}
	Pod           = schema.GroupKind{Kind: "Pod"}
	Service       = schema.GroupKind{Kind: "Service"}
	PVC           = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	PV            = schema.GroupKind{Kind: "PersistentVolume"}
	Deployment    = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	StatefulSet   = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	DaemonSet     = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	ReplicaSet    = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	Job           = schema.GroupKind{Group: "batch", Kind: "Job"}
	CronJob       = schema.GroupKind{Group: "batch", Kind: "CronJob"}
	NetworkPolicy = schema.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}
	CRD           = schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}
	RGD           = schema.GroupKind{Group: "kro.run", Kind: "ResourceGraphDefinition"}
)

// IsSecret reports whether gk is the core Secret.
func IsSecret(gk schema.GroupKind) bool { return gk == Secret }

// IsNamespace reports whether gk is the core Namespace.
func IsNamespace(gk schema.GroupKind) bool { return gk == Namespace }

// IsCRD reports whether gk is CustomResourceDefinition.
func IsCRD(gk schema.GroupKind) bool { return gk == CRD }

const (
	rbacGroup    = "rbac.authorization.k8s.io"
	storageGroup = "storage.k8s.io"
)
