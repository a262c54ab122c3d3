package k8sops

import (
	"context"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/release"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/walk"
	"github.com/typekro/terraform-provider-typekro/internal/policy"
)

// completeSecrets adds the pins and the rendered fields to the chart's Secret.
func (c *chart) completeSecrets(ctx context.Context, secret cluster.Object) (cluster.Object, error) {
	renderer, client := c.secrets.Chart.Renderer, c.op.executor.client
	if renderer == nil {
		return nil, diag.Errorf(diag.InvalidDocument, "a plan that was read from JSON does not hold its chart").Fix("Deploy from the composition.")
	}
	stored, err := client.Get(ctx, artifact.RefOf(secret))
	// A plan may lack the secrets, and the permission to read them.
	if !expr.IsConcrete(secret) || c.op.walker.Mode == walk.DryRun && cluster.Is(err, cluster.Forbidden) {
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
			return c.read(ctx, artifact.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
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
	c.op.reporter.Add(problems...)
	for key, text := range late.Data {
		secret = expr.Keys("stringData", key).Set(secret, text)
	}
	secret = release.WithExpiry(secret, late.Expiry)
	if c.op.walker.Mode == walk.Live {
		c.op.reporter.Add(release.CheckExpiry(secret, time.Now())...)
	}
	return secret, nil
}

func (c *chart) read(ctx context.Context, ref artifact.Ref) (cluster.Object, error) {
	served, err := c.op.executor.client.Resolve(ctx, ref.APIVersion, ref.Kind)
	if cluster.Is(err, cluster.KindNotServed) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if !served.Namespaced {
		ref.Namespace = ""
	}
	return c.op.executor.client.Get(ctx, ref)
}
