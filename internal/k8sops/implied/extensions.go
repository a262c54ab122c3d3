package implied

import (
	"slices"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// operatorsOfCustomResource: only a running operator removes its finalizers. The
// operators of a group are the workloads whose roles let them change its objects.
// If the roles show none, but the kind's CRD is among the objects, any workload may be.
func operatorsOfCustomResource(s *set) func(object) []object {
	workloads := s.where(func(o object) bool { return isWorkload(o) && o.kind != kinds.Job && o.kind != kinds.CronJob })
	bindingsOf := bindingsOfPods(s)
	byGroup := map[string][]object{}
	return func(o object) []object {
		group := o.kind.Group
		if _, known := byGroup[group]; known || !o.isCustom() {
			return byGroup[group]
		}
		byGroup[group] = slices.DeleteFunc(slices.Clone(workloads), func(workload object) bool {
			return !slices.ContainsFunc(bindingsOf(workload), func(binding object) bool { return grantsWrites(s, binding, group) })
		})
		if len(byGroup[group]) == 0 && len(definitionsOf(s, group)) > 0 {
			byGroup[group] = workloads
		}
		return byGroup[group]
	}
}

func definitionsOf(s *set, group string) []object {
	return slices.DeleteFunc(slices.Clone(s.byKind[kinds.CRD]), func(crd object) bool { return text(crd.Value, "spec.group") != group })
}

func grantsWrites(s *set, binding object, group string) bool {
	roles := roleOfBinding(s, binding)
	for _, aggregated := range slices.Clone(roles) {
		roles = append(roles, partsOfAggregatedRole(s, aggregated)...)
	}
	return text(binding.Value, "roleRef.name") == "cluster-admin" || slices.ContainsFunc(roles, func(r object) bool {
		return slices.ContainsFunc(all(r.Value, "rules.*"), func(granted *expr.Value) bool {
			return lists(granted, "apiGroups", group, "*") && lists(granted, "verbs", "update", "patch", "*")
		})
	})
}

func isWebhook(o object) bool {
	return o.kind == admission("ValidatingWebhookConfiguration") || o.kind == admission("MutatingWebhookConfiguration")
}

// backendOfExtension: while it is registered, the API server calls a webhook or an aggregated API.
func backendOfExtension(s *set, o object) []object {
	switch {
	case isWebhook(o):
		return backends(s, all(o.Value, "webhooks.*.clientConfig.service"))
	case o.kind == apiService:
		return backends(s, all(o.Value, "spec.service"))
	}
	return nil
}

// backends returns the Services that are referred to, and the workloads that those select.
func backends(s *set, references []*expr.Value) []object {
	var found []object
	for _, reference := range references {
		for _, service := range s.named(kinds.Service, first(reference, "namespace"), first(reference, "name")) {
			found = append(found, service)
			found = append(found, s.where(func(o object) bool {
				return isWorkload(o) && s.shareNamespace(service, o) && s.maySelect(first(service.Value, "spec.selector"), o.podLabels())
			})...)
		}
	}
	return found
}

// extensionsOfCustomResource returns what serves, converts, defaults or validates the objects of a custom group.
func extensionsOfCustomResource(s *set) func(object) []object {
	byGroup := map[string][]object{}
	return func(o object) []object {
		group := o.kind.Group
		if _, known := byGroup[group]; known || !o.isCustom() {
			return byGroup[group]
		}
		byGroup[group] = s.where(func(extension object) bool {
			return isWebhook(extension) && lists(extension.Value, "webhooks.*.rules.*.apiGroups", group) ||
				extension.kind == apiService && text(extension.Value, "spec.group") == group
		})
		for _, crd := range definitionsOf(s, group) {
			byGroup[group] = append(byGroup[group], backends(s, all(crd.Value, "spec.conversion.webhook.clientConfig.service"))...)
		}
		return byGroup[group]
	}
}

// interceptedByWebhook puts a webhook after the other objects that it would be
// called for, if its backend comes with it: the backend may need them to start.
func interceptedByWebhook(s *set) func(object) []object {
	return func(webhook object) []object {
		if !isWebhook(webhook) || len(backendOfExtension(s, webhook)) == 0 {
			return nil
		}
		webhookRules := all(webhook.Value, "webhooks.*.rules.*")
		return s.where(func(o object) bool {
			return !isWebhook(o) && slices.ContainsFunc(webhookRules, func(r *expr.Value) bool { return intercepts(r, o) })
		})
	}
}

func intercepts(webhookRule *expr.Value, o object) bool {
	return lists(webhookRule, "apiGroups", o.kind.Group, "*") && lists(webhookRule, "resources", o.resource(), "*", "*/*")
}
