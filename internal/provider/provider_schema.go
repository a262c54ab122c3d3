package provider

import (
	"regexp"

	"github.com/hashicorp/terraform-plugin-framework-validators/float64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework-validators/listvalidator"
	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

func providerSchema() schema.Schema {
	setting := func(description, variable string) schema.StringAttribute {
		return schema.StringAttribute{Optional: true, MarkdownDescription: description + " Defaults to `" + variable + "`."}
	}
	credential := func(description, variable string) schema.StringAttribute {
		attribute := setting(description, variable)
		attribute.Sensitive = true
		return attribute
	}
	configPath := setting("Path of a kubeconfig file.", "KUBE_CONFIG_PATH")
	configPath.Validators = []validator.String{stringvalidator.ConflictsWith(path.MatchRoot("config_paths"))}

	return schema.Schema{
		MarkdownDescription: "Deploys typed compositions of Kubernetes objects, directly or through the KRO controller. " +
			"With no argument and no `KUBE_*` variable set, the provider loads kubeconfig as kubectl does. " +
			"It connects on first need, and plans offline while an argument is unknown.",
		Attributes: map[string]schema.Attribute{
			"host":                     setting("Address of the API server.", "KUBE_HOST"),
			"username":                 setting("User name for basic authentication.", "KUBE_USER"),
			"password":                 credential("Password for basic authentication.", "KUBE_PASSWORD"),
			"token":                    credential("Bearer token.", "KUBE_TOKEN"),
			"tls_server_name":          setting("Name against which the server's certificate is checked.", "KUBE_TLS_SERVER_NAME"),
			"client_certificate":       setting("Client certificate, as PEM text.", "KUBE_CLIENT_CERT_DATA"),
			"client_key":               credential("Key of the client certificate, as PEM text.", "KUBE_CLIENT_KEY_DATA"),
			"cluster_ca_certificate":   setting("Certificates of the cluster's authority, as PEM text.", "KUBE_CLUSTER_CA_CERT_DATA"),
			"config_path":              configPath,
			"config_context":           setting("The kubeconfig context to use instead of the current one.", "KUBE_CTX"),
			"config_context_auth_info": setting("The kubeconfig user to use instead of the context's.", "KUBE_CTX_AUTH_INFO"),
			"config_context_cluster":   setting("The kubeconfig cluster to use instead of the context's.", "KUBE_CTX_CLUSTER"),
			"proxy_url":                setting("An `http`, `https` or `socks5` proxy for all requests.", "KUBE_PROXY_URL"),
			"config_paths": schema.ListAttribute{
				Optional: true, ElementType: types.StringType,
				MarkdownDescription: "Paths of kubeconfig files, merged as kubectl merges them. Defaults to `KUBE_CONFIG_PATHS`.",
				Validators:          []validator.List{listvalidator.NoNullValues()},
			},
			"insecure": schema.BoolAttribute{
				Optional:            true,
				MarkdownDescription: "Skip the check of the server's certificate. Defaults to `KUBE_INSECURE`.",
			},
			"qps": schema.Float64Attribute{
				Optional:            true,
				MarkdownDescription: "Most requests a second. By default there is no limit, and the server's flow control sets the pace.",
				Validators:          []validator.Float64{float64validator.AtLeast(0)},
			},
			"burst": schema.Int64Attribute{
				Optional:            true,
				MarkdownDescription: "Most requests at once above `qps`. Defaults to twice `qps`.",
				Validators:          []validator.Int64{int64validator.AtLeast(1), int64validator.AlsoRequires(path.MatchRoot("qps"))},
			},
			"inventory_namespace": schema.StringAttribute{
				Optional: true,
				MarkdownDescription: "The namespace in which compositions keep their inventories. It must exist, or be one of their prerequisites. " +
					"The next apply moves an inventory that is elsewhere. Defaults to `default`.",
				Validators: []validator.String{stringvalidator.RegexMatches(regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$`), "must be the name of a namespace")},
			},
			"namespace_defaults": schema.ListNestedAttribute{
				Optional:            true,
				MarkdownDescription: "More objects that the cluster puts in every Namespace, and that do not keep one from being deleted.",
				Validators:          []validator.List{listvalidator.NoNullValues()},
				NestedObject: schema.NestedAttributeObject{Attributes: map[string]schema.Attribute{
					"kind": schema.StringAttribute{Required: true, MarkdownDescription: "The kind, as `Kind` or `Kind.group`."},
					"name": schema.StringAttribute{Required: true, MarkdownDescription: "The name, in which `*` stands for any text and `?` for one character."},
				}},
			},
			"dry_run": schema.BoolAttribute{
				Optional: true,
				MarkdownDescription: "Try each changing object on the server while planning, to report admission refusals and " +
					"what an adoption will change. It only adds diagnostics, and never alters the preview. Defaults to `true`.",
			},
		},
		Blocks: map[string]schema.Block{"exec": execSchema()},
	}
}

func execSchema() schema.Block {
	return schema.ListNestedBlock{
		MarkdownDescription: "A program that prints credentials. It is run again when they expire. At most one.",
		Validators:          []validator.List{listvalidator.SizeAtMost(1)},
		NestedObject: schema.NestedBlockObject{Attributes: map[string]schema.Attribute{
			"api_version": schema.StringAttribute{Required: true, MarkdownDescription: "Version of the credentials that it prints, such as `client.authentication.k8s.io/v1`."},
			"command":     schema.StringAttribute{Required: true, MarkdownDescription: "The program."},
			"args":        schema.ListAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Its arguments."},
			"env":         schema.MapAttribute{Optional: true, ElementType: types.StringType, MarkdownDescription: "Variables to add to its environment."},
		}},
	}
}
