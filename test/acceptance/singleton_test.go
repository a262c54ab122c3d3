package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// sharedCache is a singleton with one ConfigMap, whose names no other test has.
type sharedCache struct {
	*tfcli.Workspace
	t      *testing.T
	k      *kube.Client
	target policy.Target
	// suffix ends the names and kinds of the compositions.
	suffix string
}

func newSharedCache(t *testing.T, target policy.Target, k *kube.Client) sharedCache {
	t.Helper()
	s := sharedCache{tfcli.New(t, tfcli.Tofu), t, k, target, cluster.Unique("")}
	s.Connect(cluster.Shared(t).Config())
	return s
}

func (s sharedCache) expand(text string) string {
	return strings.NewReplacer("_SUFFIX_", s.suffix, "_TARGET_", string(s.target), "_NAMESPACE_", s.k.Namespace).Replace(text)
}

const cacheArguments = `
  name     = "cache_SUFFIX_"
  kind     = "Cache_SUFFIX_"
  revision = "1"
  schema   = { size = "string", zone = "string | default=north" }
  prerequisites = [{ apiVersion = "v1", kind = "ConfigMap", metadata = { name = "licence", namespace = "_NAMESPACE_" } }]
  resources = {
    store = {
      template = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "store-$${schema.metadata.name}", namespace = "_NAMESPACE_" }
        data       = { size = "$${schema.spec.size}", edition = "first" }
      }
    }
  }
  status = { uid = "$${store.metadata.uid}", size = "$${store.data.size}", port = 6379 }
`

// cacheUser is a composition that shares the cache, and its instances.
func cacheUser(name, cache, size string, instances ...string) string {
	var text strings.Builder
	fmt.Fprintf(&text, `
resource "typekro_composition" %[1]q {
  name     = "%[1]s_SUFFIX_"
  kind     = "User%[1]s_SUFFIX_"
  revision = "1"
  target   = "_TARGET_"
  schema   = { cached = "boolean | default=true" }
  resources = {
    cache = { composition = %[2]s, singleton = "main", spec = { size = %[3]q }, include_when = ["$${schema.spec.cached}"] }
    client = {
      template = {
        apiVersion = "v1"
        kind       = "ConfigMap"
        metadata   = { name = "$${schema.metadata.name}" }
        data       = { cache = "$${cache.status.uid}", size = "$${cache.status.size}", port = "$${string(cache.status.port)}" }
      }
    }
  }
  status = { size = "$${cache.status.size}", port = "$${cache.status.port}" }
}`, name, cache, size)
	for _, instance := range instances {
		fmt.Fprintf(&text, `
resource "typekro_instance" %[1]q {
  composition = typekro_composition.%[2]s
  name        = %[1]q
  namespace   = "_NAMESPACE_"
  # %[1]s
}`, instance, name)
	}
	return text.String()
}

func (s sharedCache) configure(text string, oldNew ...string) {
	s.t.Helper()
	s.Config(s.expand(replaced(s.t, text, oldNew...)))
}

func (s sharedCache) applyWithoutWarning() {
	s.t.Helper()
	mustNotWarn(s.t, s.Apply())
}

func (s sharedCache) inventory() (*kube.Client, string) {
	return s.k.In(policy.SingletonNamespace), "typekro-cache" + s.suffix + "-main"
}

// mustServe requires one cache of the size, which each of the consumers has read.
func (s sharedCache) mustServe(size string, consumers ...string) string {
	s.t.Helper()
	uid := s.k.Get("ConfigMap", "store-main").MustHave(".data.size", size).Field(".metadata.uid")
	for _, consumer := range consumers {
		s.k.Get("ConfigMap", consumer).MustHave(".data.cache", uid).MustHave(".data.size", size).MustHave(".data.port", "6379")
	}
	return uid
}

func (s sharedCache) mustBeGone() {
	s.t.Helper()
	s.k.MustBeGone("ConfigMap", "store-main")
	client, name := s.inventory()
	client.MustBeGone("ConfigMap", name)
}

const localCache = "locals {\n cache = {" + cacheArguments + "}\n}"

func TestSingletonIsSharedChangedByItsCreatorAndGoesWithItsLastConsumer(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		s := newSharedCache(t, target, k)
		shops := func(size string) string { return localCache + cacheUser("shop", "local.cache", size, "east", "west") }
		s.configure(shops("small"))
		s.applyWithoutWarning()
		uid := s.mustServe("small", "east", "west")

		t.Log("another composition must match")
		s.configure(shops("small") + cacheUser("blog", "local.cache", "large", "news"))
		s.ApplyFails().MustHaveError(diag.SingletonMismatch, "shop"+s.suffix, "spec.size")
		s.mustServe("small")
		k.MustBeGone("ConfigMap", "news")

		t.Log("the creator changes it, in one apply with the other")
		both := shops("large") + cacheUser("blog", "local.cache", "large", "news")
		s.configure(both, "# news", "depends_on = [typekro_instance.east]")
		s.Apply()
		both = strings.ReplaceAll(both, `"large"`, `"huge"`)
		both = replaced(t, both, `"first"`, `"second"`)
		s.configure(both)
		s.Apply()
		if s.mustServe("huge", "east", "west", "news") != uid {
			t.Error("the singleton was recreated")
		}
		k.Get("ConfigMap", "store-main").MustHave(".data.edition", "second")
		if diff := cmp.Diff(map[string]any{"size": "huge", "port": 6379.0}, s.Resource("typekro_instance.news").Attributes["status"]); diff != "" {
			t.Error(diff)
		}
		s.MustBeQuiet()

		t.Log("it outlives its creator, and the other may then change it")
		alone := localCache + cacheUser("blog", "local.cache", "tiny", "news")
		s.configure(alone, `"tiny"`, `"huge"`, `"first"`, `"second"`)
		s.Apply()
		s.configure(alone)
		s.Apply()
		if s.mustServe("tiny", "news") != uid {
			t.Error("the singleton went with its creator")
		}

		t.Log("it goes when its last consumer switches it off")
		s.configure(alone, "# news", "spec = { cached = false }")
		s.Apply()
		s.mustBeGone()
		s.Destroy()
		k.MustBeGone("ConfigMap", "licence")
		k.MustBeGone(rgdKind, "cache"+s.suffix)
	})
}

func TestSingletonDriftIsShownAndRepaired(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		s := newSharedCache(t, target, k)
		s.configure(localCache + cacheUser("shop", "local.cache", "small", "east", "west"))
		s.Apply()
		key, field := "cache/store", "data.size"
		if target == policy.Direct {
			k.Patch("ConfigMap", "store-main", "data: {size: edited}")
		} else {
			key, field = "cache/@instance", "spec.size"
			k.In(policy.SingletonNamespace).Patch("Cache"+s.suffix, "main", "spec: {size: edited}")
		}
		plan := s.Plan()
		change := plan.Change("typekro_instance.east")
		before, _ := change.Before.(map[string]any)["objects"].(map[string]any)[key].(string)
		if plan.Action("typekro_instance.east") != "update" || !strings.Contains(before, `"size":"edited"`) {
			t.Errorf("the plan does not put back %s of %s: %s", field, key, plan.Stdout)
		}
		s.Apply(plan.File)
		s.mustServe("small")

		t.Log("with its inventory deleted, one consumer's apply remembers the other")
		client, name := s.inventory()
		client.Delete("ConfigMap", name)
		s.Apply("-target=typekro_instance.east")
		s.Destroy("-target=typekro_instance.east")
		s.mustServe("small", "west")

		t.Log("a consumer whose own inventory is deleted still leaves")
		k.Delete("ConfigMap", "typekro-usershop"+s.suffix+"-west")
		s.Destroy()
		s.mustBeGone()
	})
}

func TestSingletonWhoseCompositionIsAlsoDeployedForItself(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		s := newSharedCache(t, target, k)
		own := `resource "typekro_composition" "cache" {` + cacheArguments + "target = \"_TARGET_\"\n}"
		user := cacheUser("shop", "typekro_composition.cache", "small", "east")
		s.configure(own + user)
		s.applyWithoutWarning()
		s.configure(own+user, `"first"`, `"second"`)
		s.Apply()
		k.Get("ConfigMap", "store-main").MustHave(".data.edition", "second")
		s.MustBeQuiet()

		t.Log("the singleton cannot be managed as an instance")
		s.configure(own+user+`
resource "typekro_instance" "rival" {
  composition = typekro_composition.cache
  name        = "main"
  namespace   = "typekro-singletons"
  spec        = { size = "large" }
}`, `"first"`, `"second"`)
		s.PlanFails().MustHaveError(diag.SingletonShared, "/east")

		t.Log("its definition stays for the consumers when its own composition goes")
		s.configure(localCache+cacheUser("shop", "local.cache", "small", "east"), `"first"`, `"second"`)
		s.Apply()
		s.mustServe("small", "east")
		k.Get("ConfigMap", "licence")

		t.Log("a composition can drop its singleton")
		s.configure(localCache+cacheUser("shop", "local.cache", "small", "east"), `cache = { composition`, `# `,
			"cache.status.uid", "schema.metadata.name", "cache.status.size", "schema.metadata.name", "cache.status.port", "size(schema.metadata.name)")
		s.Apply()
		s.mustBeGone()
		s.Destroy()
		k.MustBeGone("ConfigMap", "licence")
		k.MustBeGone(rgdKind, "cache"+s.suffix)
	})
}

func TestSingletonExample(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		s := newSharedCache(t, target, k)
		s.Write("versions.tf", "")
		s.configure(exampleFile(t, "singleton/main.tf"), `name     = "cache"`, `name = "cache_SUFFIX_"`, `"Cache"`, `"Cache_SUFFIX_"`,
			`name     = "app"`, `name = "app_SUFFIX_"`, `"App"`, `"App_SUFFIX_"`, `"sessions"`, `"sessions_SUFFIX_"`, `"direct"`, `"_TARGET_"`, `"default"`, `"_NAMESPACE_"`)
		s.applyWithoutWarning()
		for _, name := range []string{"shop", "blog"} {
			k.Get("ConfigMap", name).MustHave(".data.cache", "redis://sessions"+s.suffix+".typekro-singletons")
		}
		s.Destroy()
		k.In(policy.SingletonNamespace).MustBeGone("Service", "sessions"+s.suffix)
	})
}

func TestTheLastConsumerDeletesOfASingletonOnlyWhatItsPlanNamed(t *testing.T) {
	t.Parallel()
	k := kube.New(t, cluster.Shared(t))
	creator := newSharedCache(t, policy.Direct, k)
	last := newSharedCache(t, policy.Direct, k)
	last.suffix = creator.suffix
	cache := replaced(t, localCache, "prerequisites =", "# prerequisites =")
	creator.configure(cache + cacheUser("shop", "local.cache", "small", "east"))
	creator.Apply()
	last.configure(cache + cacheUser("blog", "local.cache", "small", "news"))
	last.Apply()
	creator.configure(cache+cacheUser("shop", "local.cache", "small", "east"), "    store = {",
		`added = { template = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "added", namespace = "_NAMESPACE_" } } }`+"\nstore = {")
	creator.Apply()
	if plan := last.Run("plan"); strings.Contains(plan.String(), "/added") {
		t.Errorf("a consumer that is not the last is told of a deletion: %s", plan)
	}
	creator.Destroy()

	last.StartApply("-destroy", "-refresh=false").Wait().MustFail().MustHaveError(diag.NotInPlan)
	k.Get("ConfigMap", "added")
	last.Destroy().MustSay("ConfigMap " + k.Namespace + "/added may be deleted")
	k.MustBeGone("ConfigMap", "added")
	last.mustBeGone()
}

func TestAnObjectOfASingletonStaysIfItsLastConsumersNowReadIt(t *testing.T) {
	t.Parallel()
	k := kube.New(t, cluster.Shared(t))
	s := newSharedCache(t, policy.Direct, k)
	user := localCache + cacheUser("shop", "local.cache", "small", "east", "west")
	s.configure(user)
	s.Apply()
	uid := s.mustServe("small", "east")

	s.configure(user, "# east", "spec = { cached = false }", "# west", "spec = { cached = false }", "    client = {",
		`kept = { external_ref = { apiVersion = "v1", kind = "ConfigMap", metadata = { name = "store-main" } } }`+"\nclient = {")
	s.Apply()
	s.MustBeQuiet()
	k.Get("ConfigMap", "store-main").MustHave(".metadata.uid", uid)
	client, inventory := s.inventory()
	client.MustBeGone("ConfigMap", inventory)
}

func TestASingletonWhoseObjectsAreGoneIsDestroyed(t *testing.T) {
	t.Parallel()
	k := kube.New(t, cluster.Shared(t))
	s := newSharedCache(t, policy.Direct, k)
	s.configure(localCache + cacheUser("shop", "local.cache", "small", "east"))
	s.Apply()
	k.Delete("ConfigMap", "store-main")
	s.Destroy()
	s.mustBeGone()
}
