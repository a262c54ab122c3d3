package kinds

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// LastApplied is where kubectl apply leaves a copy of an object. That of a Secret holds its data.
var LastApplied = expr.Keys("metadata", "annotations", corev1.LastAppliedConfigAnnotation)
