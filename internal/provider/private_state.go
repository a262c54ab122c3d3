package provider

import (
	"context"
	"slices"

	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
	"github.com/typekro/terraform-provider-typekro/internal/provider/lifecycle"
)

// The keys in private state. Each holds a JSON document with its own format version.
const (
	privateKey        = "typekro"
	lastConnectionKey = "typekro_connection"
	helmReleaseKey    = "typekro_helm_release"
	originsKey        = "typekro-status"
)

// privateState is the framework's private state, whose own type is internal.
type privateState interface {
	GetKey(ctx context.Context, key string) ([]byte, tfdiag.Diagnostics)
	SetKey(ctx context.Context, key string, value []byte) tfdiag.Diagnostics
}

func loadPrivate(ctx context.Context, stored privateState) (lifecycle.Private, diag.List) {
	data, _ := stored.GetKey(ctx, privateKey) // only a reserved key is refused
	private, problems := lifecycle.DecodePrivate(data)
	data, _ = stored.GetKey(ctx, lastConnectionKey)
	last, found := lifecycle.DecodeLastConnection(data)
	problems.Add(found...)
	data, _ = stored.GetKey(ctx, helmReleaseKey)
	release, found := lifecycle.DecodeHelmRelease(data)
	private.LastConnection, private.HelmRelease = last, release
	return private, append(problems, found...)
}

func storePrivate(ctx context.Context, stored privateState, private lifecycle.Private) diag.List {
	return slices.Concat(
		storeKey(ctx, stored, privateKey, private.Encode),
		storeKey(ctx, stored, lastConnectionKey, private.LastConnection.Encode),
		storeKey(ctx, stored, helmReleaseKey, private.EncodeHelmRelease),
	)
}

// storeKey removes the key if encode gives no data.
func storeKey(ctx context.Context, stored privateState, key string, encode func() ([]byte, error)) diag.List {
	data, err := encode()
	if err != nil {
		return diag.From(err, diag.InvalidDocument)
	}
	var problems diag.List
	for _, failure := range stored.SetKey(ctx, key, data).Errors() {
		problems.Add(diag.Errorf(diag.InvalidDocument, "cannot store the private state: %s", failure.Detail()))
	}
	return problems
}
