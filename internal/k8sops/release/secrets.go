package release

import (
	"context"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// CompleteSecrets adds the pins and the rendered fields to the Secret of a node's chart.
func (charts Charts) CompleteSecrets(ctx context.Context, n *walk.Node, secret cluster.Object) (cluster.Object, error) {
	c := charts.of(n)
	renderer, client := c.secrets.Chart.Renderer, c.Walker.Client
	if renderer == nil {
		return nil, diag.Errorf(diag.InvalidDocument, "a plan that was read from JSON does not hold its chart").Fix("Deploy from the composition.")
	}
	stored, err := client.Get(ctx, artifact.RefOf(secret))
	// A plan may lack the secrets, and the permission to read them.
	if !expr.IsConcrete(secret) || c.Walker.Mode == walk.DryRun && cluster.Is(err, cluster.Forbidden) {
		for _, key := range renderer.Keys() {
			secret = expr.Keys("stringData", key).Set(secret, expr.Masked{})
		}
		return secret, nil
	}
	if err != nil {
		return nil, err
	}
	request := policy.LateRequest{
		Inputs: map[string]string{}, Stored: report.SecretData(stored), Version: cluster.Meta(secret).GetAnnotations()[policy.ChartSecretsVersionAnnotation],
		NoneGenerated: c.wasInstalled() && !c.wasWritten(c.secrets),
		Live: func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			return lookup(ctx, client, artifact.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
		},
	}
	inputs, _ := secret["stringData"].(map[string]any)
	for key, input := range inputs {
		text, isText := input.(string)
		if !isText {
			return nil, diag.Errorf(diag.ChartSecret, "live data in the chart's values is %s, which the plan could not tell", expr.TypeName(input)).
				Fix("Convert it with string(), int() or bool().")
		}
		request.Inputs[key] = text
	}
	late, problems := renderer.Render(request)
	if problems.HasErrors() {
		return nil, problems.Err()
	}
	c.Walker.Reporter.Add(problems...)
	for key, text := range late.Data {
		secret = expr.Keys("stringData", key).Set(secret, text)
	}
	secret = withExpiry(secret, late.Expiry)
	if c.Walker.Mode == walk.Live {
		c.Walker.Reporter.Add(CheckExpiry(secret, time.Now())...)
	}
	return secret, nil
}

func lookup(ctx context.Context, client *cluster.Client, ref artifact.Ref) (cluster.Object, error) {
	served, err := client.Resolve(ctx, ref.APIVersion, ref.Kind)
	if cluster.Is(err, cluster.KindNotServed) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !served.Namespaced {
		ref.Namespace = ""
	}
	return client.Get(ctx, ref)
}
