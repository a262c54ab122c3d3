package release

import (
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
)

// expiryAnnotation, on a chart's pinned Secret, says when the first of its certificates expires.
const expiryAnnotation = "charts.typekro.io/certificate-expiry"

// expiryNotice is how long before that each refresh warns.
const expiryNotice = 30 * 24 * time.Hour

// withExpiry annotates a chart's pinned Secret, unless expiry is zero.
func withExpiry(secret cluster.Object, expiry time.Time) cluster.Object {
	if expiry.IsZero() {
		return secret
	}
	return expr.Keys("metadata", "annotations", expiryAnnotation).Set(secret, expiry.UTC().Format(time.RFC3339))
}

// CheckExpiry warns if an object pins a certificate that expires soon.
func CheckExpiry(object cluster.Object, now time.Time) diag.List {
	annotation, _ := expr.Keys("metadata", "annotations", expiryAnnotation).Get(object)
	text, _ := annotation.(string)
	expiry, err := time.Parse(time.RFC3339, text)
	if err != nil || expiry.Sub(now) > expiryNotice {
		return nil
	}
	return diag.List{diag.Warningf(diag.ChartSecret, "%s pins a certificate of a chart that is valid only until %s", artifact.RefOf(object), expiry.Format(time.DateOnly)).
		Fix("Change %s, which replaces all generated passwords and certificates of the instance's charts.", diag.Option("chart_secrets_version"))}
}
