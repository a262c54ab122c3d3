// Package guard is the label-propagation guard: an admission policy that lets
// nobody but KRO put KRO's ownership labels on an object.
//
// Many operators copy the labels of a custom resource to the children that they
// make for it. If KRO made that resource, it takes the children for its own,
// and prunes them at every reconcile.
package guard

import (
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

// The guard's two objects.
const (
	Name        = "typekro-kro-label-propagation-guard"
	PolicyKind  = "MutatingAdmissionPolicy"
	BindingKind = "MutatingAdmissionPolicyBinding"
)

// APIVersions lists the versions in which a cluster may serve the guard's kinds, the preferred one first.
func APIVersions() []string {
	return []string{"admissionregistration.k8s.io/v1", "admissionregistration.k8s.io/v1beta1"}
}

// OwnershipLabels lists the labels by which KRO knows its objects. It leaves out
// app.kubernetes.io/managed-by, which other tools set for themselves.
func OwnershipLabels() []string {
	return []string{
		"applyset.kubernetes.io/part-of",
		"applyset.kubernetes.io/id",
		"kro.run/owned",
		"kro.run/node-id",
		"kro.run/kro-version",
	}
}

type (
	object = map[string]any
	list   = []any
)

// Policy returns the policy, which lets one user through.
func Policy(apiVersion, exemptUser string) *expr.Value {
	return named(apiVersion, PolicyKind, object{
		// A guard that cannot be evaluated must not block a write.
		"failurePolicy":      "Ignore",
		"reinvocationPolicy": "IfNeeded",
		"matchConstraints": object{"resourceRules": list{
			writesTo("", "services", "configmaps", "secrets", "persistentvolumeclaims"),
			writesTo("apps", "statefulsets", "deployments"),
			writesTo("policy", "poddisruptionbudgets"),
		}},
		"matchConditions": list{object{"name": "exempt-kro-controller", "expression": fmt.Sprintf("request.userInfo.username != '%s'", exemptUser)}},
		"variables":       list{object{"name": "guarded", "expression": "['" + strings.Join(OwnershipLabels(), "', '") + "']"}},
		// Selectors lose what the Pods lose, so that they still match.
		"mutations": list{
			strip("metadata", "labels"),
			strip("spec", "selector"),
			strip("spec", "selector", "matchLabels"),
			strip("spec", "template", "metadata", "labels"),
		},
	})
}

// Binding returns the binding that puts the policy in force in the whole cluster.
func Binding(apiVersion string) *expr.Value {
	return named(apiVersion, BindingKind, object{"policyName": Name})
}

func named(apiVersion, kind string, spec object) *expr.Value {
	return expr.FromJSON(object{
		"apiVersion": apiVersion, "kind": kind, "spec": spec,
		"metadata": object{"name": Name, "labels": object{
			"app.kubernetes.io/name":       "kro-label-propagation-guard",
			"app.kubernetes.io/part-of":    "typekro",
			"app.kubernetes.io/managed-by": "typekro",
		}},
	})
}

func writesTo(group string, resources ...any) object {
	return object{"apiGroups": list{group}, "apiVersions": list{"v1"}, "operations": list{"CREATE", "UPDATE"}, "resources": resources}
}

// strip removes from a map of labels each guarded key that the old object lacks there.
func strip(path ...string) object {
	const patches = "variables.guarded" +
		".filter(key, object.?%[1]s[?key].hasValue() && (oldObject == null || !oldObject.?%[1]s[?key].hasValue()))" +
		".map(key, JSONPatch{op: 'remove', path: '/%[2]s/' + jsonpatch.escapeKey(key)})"
	return object{
		"patchType": "JSONPatch",
		"jsonPatch": object{"expression": fmt.Sprintf(patches, strings.Join(path, ".?"), strings.Join(path, "/"))},
	}
}
