package kro

import (
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// instanceRead finds, in the text of expressions, up to two fields after the variable schema. A read
// in any other form matches fewer, and so withholds more.
var instanceRead = regexp.MustCompile(`\bschema\b(?:\.\??(\w+)(?:\.\??(\w+)\b(\()?)?)?`)

// ArgumentsOf gives what a custom resource was given, without what we, KRO and kubectl have added, and without
// the values that a Secret of its RGD reads. If the RGD is nil, any may be such a value.
func ArgumentsOf(instance, rgd cluster.Object) artifact.Arguments {
	given := artifact.SpecPath.Key(artifact.ReservedField).Remove(instance)
	for _, entry := range slices.Concat(artifact.LabelsPath.Each().Find(instance), artifact.AnnotationsPath.Each().Find(instance)) {
		key := entry.Path[len(entry.Path)-1].Key
		if artifact.IsOurKey(key) || artifact.IsAddedByKRO(key, entry.Value) || key == corev1.LastAppliedConfigAnnotation {
			given = entry.Path.Remove(given)
		}
	}
	arguments := artifact.ArgumentsOf(given)
	if rgd == nil {
		return arguments.Withhold(nil)
	}
	for _, found := range expr.Keys("spec", "resources").Each().Find(rgd) {
		resource, _ := found.Value.(cluster.Object)
		template, _ := resource["template"].(cluster.Object)
		if !kinds.IsSecret(artifact.RefOf(template).GroupKind()) {
			continue
		}
		content := expr.FromJSON([]any{expr.Keys("metadata").Remove(template), resource["forEach"]})
		for _, leaf := range content.Leaves() {
			text, _ := leaf.Text()
			for _, path := range pathsReadBy(text) {
				arguments = arguments.Withhold(path)
			}
		}
	}
	return arguments
}

func pathsReadBy(text string) []expr.Path {
	var paths []expr.Path
	for _, match := range instanceRead.FindAllStringSubmatch(text, -1) {
		if match[3] != "" {
			match[2] = "" // that is a method, and no field
		}
		paths = append(paths, expr.Keys(slices.DeleteFunc(match[1:3], func(key string) bool { return key == "" })...))
	}
	return paths
}
