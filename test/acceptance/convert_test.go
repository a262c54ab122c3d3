package acceptance

import (
	"testing"

	"github.com/typekro/terraform-provider-typekro/internal/testenv/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/kube"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/tfcli"
	"github.com/typekro/terraform-provider-typekro/internal/testenv/toolchain"
)

func TestWhatRunsIsConvertedAdoptedAndCopied(t *testing.T) {
	t.Parallel()
	const password = "correct-horse-battery"
	c := cluster.Shared(t)
	w, original, copied := tfcli.New(t, tfcli.Tofu), kube.New(t, c), kube.New(t, c)
	w.ConnectAmbient(c.Config())
	w.Setenv("FROM", original.Namespace)
	w.Setenv("TO", copied.Namespace)
	w.Setenv("PASSWORD", password)
	w.Write("shop.yaml", `
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: `+password+`}}
- {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: nginx, args: ["${HOME}"]}]}}}
- apiVersion: batch/v1
  kind: Job
  metadata: {name: seed}
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: seed, image: busybox}]}}}`)

	w.Shell(`set -e
kubectl apply -n $FROM -f shop.yaml
kubectl rollout status -n $FROM deployment/web
kubectl get secrets,services,deployments,replicasets,jobs,pods -n $FROM -o yaml | typekro convert -f - --name shop >shop.hcl
! grep -e "$PASSWORD" -e "$(printf %s "$PASSWORD" | base64)" shop.hcl || exit 1
sed "s/$FROM/$TO/" shop.hcl >copy.hcl
typekro deploy -f shop.hcl --name shop -n $FROM --secret-env dbPassword=PASSWORD --existing-resource patch
typekro deploy -f copy.hcl --name shop -n $TO --secret-env dbPassword=PASSWORD`, toolchain.Kubectl).MustSucceed().MustSay("NOT_CONVERTED").MustNotSay(password)

	original.Get("Deployment", "web").MustHave(".metadata.annotations.deployment\\.kubernetes\\.io/revision", "1")
	copied.Get("Deployment", "web").MustHave(mainContainer+".args[0]", "${HOME}")
	copied.Get("Secret", "db").MustHave(".data.password", original.Get("Secret", "db").Field(".data.password"))
}
