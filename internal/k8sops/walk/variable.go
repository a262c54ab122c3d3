package walk

import (
	"context"
	"time"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/evaluate"
	"github.com/typekro/terraform-provider-typekro/internal/expr"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/cluster"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/retry"
	"github.com/typekro/terraform-provider-typekro/internal/kinds"
)

// Variable gives objects as expressions see them: typed, and without our labels and annotations.
func Variable(objects []cluster.Object, collection bool, schema *spec.Schema) expr.Variable {
	views := make([]cluster.Object, len(objects))
	for i, object := range objects {
		views[i] = artifact.WithoutOurKeys(object)
	}
	return evaluate.Variable(views, collection, schema)
}

// Schemas types live objects by their kinds' schemas.
type Schemas struct {
	Client *cluster.Client
	// Timeout is how long the server gets to publish the schema of a new kind.
	Timeout time.Duration
}

// Variable is the function Variable, with the schema of the objects' kind.
func (s Schemas) Variable(ctx context.Context, objects []cluster.Object, collection bool) (expr.Variable, error) {
	if len(objects) == 0 || artifact.RefOf(objects[0]).Kind == "" { // a singleton's status has no kind
		return Variable(objects, collection, nil), nil
	}
	gvk := artifact.RefOf(objects[0]).GroupVersionKind()
	if builtIn := kinds.Schema(gvk); builtIn != nil {
		return Variable(objects, collection, builtIn), nil
	}
	var published *spec.Schema
	err := retry.While(ctx, s.Timeout, cluster.IsTransient, func() (err error) {
		published, err = s.Client.Schema(ctx, gvk.GroupVersion().String(), gvk.Kind)
		return err
	})
	if cluster.Is(err, cluster.Forbidden, cluster.Unavailable) {
		err = ctx.Err() // without a schema, the fields are untyped
	}
	return Variable(objects, collection, published), err
}
