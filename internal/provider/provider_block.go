package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/typekro/terraform-provider-typekro/internal/engine"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/connection"
)

// providerBlock is the block's content, once all of it is known.
type providerBlock struct {
	Host                  types.String       `tfsdk:"host"`
	Username              types.String       `tfsdk:"username"`
	Password              types.String       `tfsdk:"password"`
	Token                 types.String       `tfsdk:"token"`
	Insecure              *bool              `tfsdk:"insecure"`
	TLSServerName         types.String       `tfsdk:"tls_server_name"`
	ClientCertificate     types.String       `tfsdk:"client_certificate"`
	ClientKey             types.String       `tfsdk:"client_key"`
	ClusterCACertificate  types.String       `tfsdk:"cluster_ca_certificate"`
	ConfigPath            types.String       `tfsdk:"config_path"`
	ConfigPaths           []string           `tfsdk:"config_paths"`
	ConfigContext         types.String       `tfsdk:"config_context"`
	ConfigContextAuthInfo types.String       `tfsdk:"config_context_auth_info"`
	ConfigContextCluster  types.String       `tfsdk:"config_context_cluster"`
	ProxyURL              types.String       `tfsdk:"proxy_url"`
	Exec                  []execBlock        `tfsdk:"exec"`
	QPS                   types.Float64      `tfsdk:"qps"`
	Burst                 types.Int64        `tfsdk:"burst"`
	DryRun                *bool              `tfsdk:"dry_run"`
	InventoryNamespace    types.String       `tfsdk:"inventory_namespace"`
	NamespaceDefaults     []namespaceDefault `tfsdk:"namespace_defaults"`
}

type namespaceDefault struct {
	Kind string `tfsdk:"kind"`
	Name string `tfsdk:"name"`
}

func (b providerBlock) executorSettings() k8sops.Settings {
	settings := k8sops.Settings{InventoryNamespace: engine.InventoryNamespaceOrDefault(b.InventoryNamespace.ValueString())}
	for _, given := range b.NamespaceDefaults {
		settings.NamespaceDefaults = append(settings.NamespaceDefaults, k8sops.NamespaceDefault(given))
	}
	return settings
}

type execBlock struct {
	APIVersion string             `tfsdk:"api_version"`
	Command    string             `tfsdk:"command"`
	Args       []types.String     `tfsdk:"args"`
	Env        map[string]*string `tfsdk:"env"`
}

// exec reads nulls as hashicorp/kubernetes does: an argument is empty, and a variable is not set.
func (b execBlock) exec() *connection.Exec {
	exec := &connection.Exec{APIVersion: b.APIVersion, Command: b.Command, Env: map[string]string{}}
	for _, arg := range b.Args {
		exec.Args = append(exec.Args, arg.ValueString())
	}
	for name, value := range b.Env {
		if value != nil {
			exec.Env[name] = *value
		}
	}
	return exec
}

func (b providerBlock) settings(version string) connection.Settings {
	settings := connection.Settings{
		Host:                  b.Host.ValueString(),
		Username:              b.Username.ValueString(),
		Password:              b.Password.ValueString(),
		Token:                 b.Token.ValueString(),
		Insecure:              b.Insecure,
		TLSServerName:         b.TLSServerName.ValueString(),
		ClientCertificate:     b.ClientCertificate.ValueString(),
		ClientKey:             b.ClientKey.ValueString(),
		ClusterCACertificate:  b.ClusterCACertificate.ValueString(),
		ConfigPath:            b.ConfigPath.ValueString(),
		ConfigPaths:           b.ConfigPaths,
		ConfigContext:         b.ConfigContext.ValueString(),
		ConfigContextAuthInfo: b.ConfigContextAuthInfo.ValueString(),
		ConfigContextCluster:  b.ConfigContextCluster.ValueString(),
		ProxyURL:              b.ProxyURL.ValueString(),
		QPS:                   b.QPS.ValueFloat64(),
		Burst:                 int(b.Burst.ValueInt64()),
		Blank:                 b.blank(),
		UserAgent:             "terraform-provider-typekro/" + version,
	}
	if len(b.Exec) > 0 {
		settings.Exec = b.Exec[0].exec()
	}
	return settings
}

// blank names an argument that chooses the cluster and is empty, such as the output of a module that has made no cluster.
func (b providerBlock) blank() string {
	empty := types.StringValue("")
	switch {
	case b.Host == empty:
		return "host"
	case b.ConfigPath == empty:
		return "config_path"
	case b.ConfigPaths != nil && len(b.ConfigPaths) == 0:
		return "config_paths"
	case b.ConfigContext == empty:
		return "config_context"
	case b.ConfigContextCluster == empty:
		return "config_context_cluster"
	}
	return ""
}
