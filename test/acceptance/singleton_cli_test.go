package acceptance

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
)

// The cache itself shares a singleton, whose scope is the cluster.
const cacheUserFile = `
name: shop_SUFFIX_
kind: Shop_SUFFIX_
revision: "1"
target: _TARGET_
schema: {cached: boolean | default=true, key: string | default=cache}
status: {size: "${cache.status.size}"}
resources:
  client:
    template:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: "${schema.metadata.name}"}
      data: '${{schema.spec.key: cache.status.uid, "size": cache.status.size, "port": string(cache.status.port)}}'
  cache:
    singleton: main
    spec: {size: small}
    include_when: ["${schema.spec.cached}"]
    ready_when: ["${cache.status.size != ''}"]
    composition:
      name: cache_SUFFIX_
      kind: Cache_SUFFIX_
      revision: "1"
      schema: {size: string}
      status: {uid: "${store.metadata.uid}", size: "${store.data.size}", port: 6379}
      resources:
        store:
          template:
            apiVersion: v1
            kind: ConfigMap
            metadata: {name: store-main, namespace: _NAMESPACE_}
            data: {size: "${schema.spec.size}", disk: "${disk.status.name}"}
        disk:
          singleton: main
          composition:
            name: disk_SUFFIX_
            kind: Disk_SUFFIX_
            revision: "1"
            scope: Cluster
            status: {name: "${volume.metadata.name}"}
            resources:
              volume:
                template: {apiVersion: v1, kind: ConfigMap, metadata: {name: disk, namespace: _NAMESPACE_}}
`

// newCLICache deploys the composition's shared objects, so that each consumer can be a process of its own.
func newCLICache(t *testing.T, target policy.Target, k *kube.Client) sharedCache {
	t.Helper()
	s := newSharedCache(t, target, k)
	s.ConnectAmbient(cluster.Shared(t).Config())
	s.Write("shop.yaml", s.expand(cacheUserFile))
	s.Standalone("deploy", "-f", "shop.yaml", "--side", "definition").MustSucceed()
	t.Cleanup(func() {
		if !t.Failed() {
			k.MustBeGone("ConfigMap", "disk")
		}
	})
	return s
}

func (s sharedCache) command(verb, consumer string, more ...string) []string {
	if verb == "delete" {
		return []string{verb, "shop" + s.suffix + "/" + consumer, "-n", s.k.Namespace}
	}
	return append([]string{verb, "-f", "shop.yaml", "--side", "instance", "--name", consumer, "-n", s.k.Namespace}, more...)
}

// atOnce runs one process for each consumer.
func (s sharedCache) atOnce(verb string, consumers ...string) {
	s.t.Helper()
	var processes []*tfcli.Running
	for _, consumer := range consumers {
		processes = append(processes, s.StartStandalone(s.command(verb, consumer)...))
	}
	for _, process := range processes {
		process.Wait().MustSucceed()
	}
}

func (s sharedCache) deleteDefinition() {
	s.t.Helper()
	s.Standalone("delete", "composition/shop"+s.suffix, "--ignore-not-found").MustSucceed()
	s.k.MustBeGone(rgdKind, "cache"+s.suffix)
}

func TestSingletonConsumersInSeparateProcesses(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		s := newCLICache(t, target, k)
		s.atOnce("deploy", "a", "b", "c", "d", "e")
		uid := s.mustServe("small", "a", "b", "c", "d", "e")
		s.Standalone("delete", "cache"+s.suffix+"/main", "-n", policy.SingletonNamespace).MustFail().MustHaveError(diag.SingletonShared)
		s.atOnce("delete", "a", "b", "c")
		if s.mustServe("small", "d", "e") != uid {
			t.Error("the singleton was recreated")
		}
		s.atOnce("delete", "d", "e")
		s.mustBeGone()
		s.deleteDefinition()
	})
}

func TestSingletonGetsAConsumerWhileTheLastLeaves(t *testing.T) {
	onEachTarget(t, func(t *testing.T, target policy.Target, k *kube.Client) {
		s := newCLICache(t, target, k)
		s.atOnce("deploy", "first")
		for _, turn := range []struct {
			leaver, newcomer string
			killed           bool
		}{{"first", "second", false}, {"second", "third", true}} {
			old := k.Patch("ConfigMap", "store-main", "metadata: {finalizers: [example.com/hold]}").GetUID()
			leaving := s.StartStandalone(s.command("delete", turn.leaver)...)
			kube.Eventually(t, func() error {
				if k.Get("ConfigMap", "store-main").GetDeletionTimestamp() == nil {
					return fmt.Errorf("%s is not deleting the singleton", turn.leaver)
				}
				return nil
			})
			if turn.killed {
				leaving.Kill()
			}
			arriving := s.StartStandalone(s.command("deploy", turn.newcomer)...)
			k.Await("ConfigMap", "typekro-shop"+s.suffix+"-"+turn.newcomer)
			k.Patch("ConfigMap", "store-main", "metadata: {finalizers: []}")
			arriving.Wait().MustSucceed()
			if left := leaving.Wait(); turn.killed {
				s.atOnce("delete", turn.leaver)
			} else {
				left.MustSucceed()
			}
			k.Get("ConfigMap", "disk")
			if s.mustServe("small", turn.newcomer) == string(old) {
				t.Errorf("%s has the singleton that was being deleted", turn.newcomer)
			}
		}
		s.atOnce("delete", "third")
		s.mustBeGone()
		s.deleteDefinition()
	})
}

func TestSingletonInDiffsAndRollbacks(t *testing.T) {
	t.Parallel()
	k := kube.New(t, cluster.Shared(t))
	s := newCLICache(t, policy.Direct, k)
	mustDiff := func(want []string, consumer string, more ...string) {
		t.Helper()
		var diff struct {
			Changes []struct{ Node, Action string }
		}
		s.Standalone(s.command("diff", consumer, append(more, "-o", "json")...)...).Decode(&diff)
		var got []string
		for _, change := range diff.Changes {
			got = append(got, change.Action+" "+change.Node)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("the diff of %s %v:\n%s", consumer, more, diff)
		}
	}
	failing := s.command("deploy", "bad", "--set", "key=no spaces", "--rollback")
	s.Standalone(failing...).MustFail("a valid config key")
	s.mustBeGone()

	mustDiff([]string{"created cache/disk/volume", "created cache/store", "created client"}, "a")
	s.atOnce("deploy", "a")
	s.Standalone(failing...).MustFail("a valid config key")
	s.mustServe("small", "a")
	mustDiff(nil, "a")
	mustDiff([]string{"deleted cache/disk/volume", "deleted cache/store", "deleted client"}, "a", "--set", "cached=false")
	s.atOnce("deploy", "b")
	mustDiff([]string{"released cache", "deleted client"}, "a", "--set", "cached=false")

	t.Log("consumers that were deleted by hand keep it, until it is forced out")
	k.Delete("ConfigMap", "typekro-shop"+s.suffix+"-b")
	s.Standalone(s.command("delete", "a")...).MustSucceed().MustSay(k.Namespace + "/b")
	s.mustServe("small")
	s.Standalone("delete", "cache"+s.suffix+"/main", "-n", policy.SingletonNamespace, "--force").MustSucceed()
	s.mustBeGone()
}
