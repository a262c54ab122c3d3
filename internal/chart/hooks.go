package chart

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"text/template"

	release "helm.sh/helm/v4/pkg/release/v1"
	releaseutil "helm.sh/helm/v4/pkg/release/v1/util"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/plan"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// hookEvents are those that are run. Tests and rollback hooks are not.
var hookEvents = []policy.HookEvent{
	policy.PreInstall, policy.PostInstall, policy.PreUpgrade, policy.PostUpgrade, policy.PreDelete, policy.PostDelete,
}

// hook is what the annotations of a hook say.
type hook struct {
	events         []policy.HookEvent
	deletePolicies []string
	weight         int
}

func hookOf(parsed *release.Hook) *hook {
	described := &hook{weight: parsed.Weight}
	for _, event := range hookEvents {
		if slices.Contains(parsed.Events, release.HookEvent(event)) {
			described.events = append(described.events, event)
		}
	}
	for _, deletion := range parsed.DeletePolicies {
		described.deletePolicies = append(described.deletePolicies, deletion.String())
	}
	return described
}

// withName names a hook that has only a generateName, so that a plan can show it.
func withName(hook object) object {
	if prefix := hook.text("metadata", "generateName"); prefix != "" && hook.text("metadata", "name") == "" {
		name := expr.String(prefix + shortDigest(hook.value.Place.File)[:5])
		hook.value = hook.value.WithPath(name, "metadata", "name").WithPath(nil, "metadata", "generateName")
	}
	return hook
}

// upgradeHooksMayDiffer reports whether the chart has upgrade hooks, and tells an upgrade from an install.
func (p *Package) upgradeHooksMayDiffer() bool {
	return (p.mentions(string(policy.PreUpgrade)) || p.mentions(string(policy.PostUpgrade))) && (p.mentions(".IsUpgrade") || p.mentions(".IsInstall"))
}

// checksOfHooksOnly makes fail and required do nothing outside the files of hooks. Many
// charts refuse an upgrade in which lookup finds no password, and only its hooks are wanted.
func checksOfHooksOnly(made *calls, sources map[string]string) template.FuncMap {
	refuse := func(message string) error {
		if strings.Contains(sources[made.files[0].name], policy.HelmHookAnnotation) {
			return errors.New(message)
		}
		return nil
	}
	return template.FuncMap{
		"fail": func(message string) (string, error) { return "", refuse(message) },
		"required": func(message string, value any) (any, error) {
			if text, isText := value.(string); value == nil || isText && text == "" {
				return "", refuse(message)
			}
			return value, nil
		},
	}
}

// withUpgradeHooks gives the objects of an install, with the upgrade hooks as an upgrade renders them.
func withUpgradeHooks(install, upgrade []object) []object {
	isAmong := func(objects []object, wanted object) bool {
		return slices.ContainsFunc(objects, func(other object) bool { return other.hook != nil && other.value.Equal(wanted.value) })
	}
	var objects []object
	for _, object := range install {
		if object.hook != nil && !isAmong(upgrade, object) {
			object = withoutEvents(object, policy.HookEvent.IsUpgrade)
		}
		objects = append(objects, object)
	}
	for _, object := range upgrade {
		if object.hook != nil && !isAmong(install, object) {
			objects = append(objects, withoutEvents(object, func(event policy.HookEvent) bool { return !event.IsUpgrade() }))
		}
	}
	return slices.DeleteFunc(objects, func(object object) bool { return object.hook != nil && len(object.hook.events) == 0 })
}

func withoutEvents(o object, unwanted func(policy.HookEvent) bool) object {
	narrowed := *o.hook
	narrowed.events = slices.DeleteFunc(slices.Clone(narrowed.events), unwanted)
	o.hook = &narrowed
	return o
}

// orderedHooks gives the hooks among the objects in the order in which Helm runs them.
func orderedHooks(objects []object) []plan.RenderedHook {
	kindRank := func(o object) int {
		if rank := slices.Index(releaseutil.InstallOrder, o.text("kind")); rank >= 0 {
			return rank
		}
		return len(releaseutil.InstallOrder)
	}
	hooks := slices.DeleteFunc(slices.Clone(objects), func(o object) bool { return o.hook == nil })
	slices.SortStableFunc(hooks, func(a, b object) int {
		return cmp.Or(cmp.Compare(a.hook.weight, b.hook.weight), cmp.Compare(a.text("metadata", "name"), b.text("metadata", "name")), cmp.Compare(kindRank(a), kindRank(b)))
	})
	ordered := make([]plan.RenderedHook, len(hooks))
	for i, o := range hooks {
		ordered[i] = plan.RenderedHook{Object: o.value, HelmHook: policy.HelmHook{Events: o.hook.events, DeletePolicies: o.hook.deletePolicies, Position: i}}
	}
	return ordered
}
