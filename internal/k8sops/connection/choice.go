package connection

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"k8s.io/client-go/tools/clientcmd/api"
)

// Choice says how a connection's cluster was chosen. From it a host can tell a
// cluster that the user asked for from one that the kubeconfig happens to point to.
type Choice struct {
	// Arguments is a digest of the settings that choose a cluster, without the KUBE_* variables.
	Arguments string
	// Ambient says that no setting and no KUBE_* variable chose the cluster: it
	// is whichever the usual kubeconfig, or the surrounding Pod, points to.
	Ambient bool
	// Context is the name of the kubeconfig context in use, if there is one.
	Context string
	// FollowsCurrentContext says that no host, context or cluster was named, at most a kubeconfig's path.
	FollowsCurrentContext bool
	// OtherServers lists the addresses in the kubeconfig besides the one in use.
	OtherServers []string
}

// choiceOf takes the settings as they were given, and with the variables filled in.
func choiceOf(given, filled Settings, chosen *profile) Choice {
	arguments := append([]string{given.Host, given.ConfigContext, given.ConfigContextCluster, given.ConfigPath}, given.ConfigPaths...)
	return Choice{
		Arguments:             fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q", arguments))),
		Ambient:               !filled.choosesCluster(),
		Context:               chosen.context,
		FollowsCurrentContext: cmp.Or(filled.Host, filled.ConfigContext, filled.ConfigContextCluster) == "",
		OtherServers:          slices.DeleteFunc(chosen.servers, func(server string) bool { return server == chosen.cluster.Server }),
	}
}

// serversOf lists the valid addresses of a kubeconfig, spelled as a connection has them.
func serversOf(config *api.Config) []string {
	var servers []string
	for _, cluster := range config.Clusters {
		if server, err := serverURL(cluster.Server); err == nil {
			servers = append(servers, server)
		}
	}
	slices.Sort(servers)
	return servers
}
