package cluster

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
)

// Identity tells clusters apart. It holds no credential and may be stored.
// Compare with Match, as the parts that are known depend on the user's RBAC permissions.
type Identity struct {
	// UID is that of the namespace kube-system, if the user may read it.
	UID string `json:"uid,omitempty"`
	// Authorities holds digests of the public keys of the trusted CAs.
	Authorities []string `json:"ca,omitempty"`
	// Address is a digest of the server's address.
	Address string `json:"address,omitempty"`
}

// Match is the evidence that two identities are of one cluster.
type Match int

// The matches, from weakest to strongest.
const (
	Different Match = iota
	// SameAuthority is a cluster with a new address, or another cluster behind the same CA.
	SameAuthority
	// SameAddress is nearly always one cluster, but a proxy may route to several.
	SameAddress
	SameUID
)

// Match compares two identities by the strongest part that both have.
func (i Identity) Match(other Identity) Match {
	hasUIDs := i.UID != "" && other.UID != ""
	hasAuthorities := len(i.Authorities) > 0 && len(other.Authorities) > 0
	// During a rotation the bundle holds the old authority and the new.
	sharesAuthority := slices.ContainsFunc(i.Authorities, func(key string) bool { return slices.Contains(other.Authorities, key) })
	switch {
	case hasUIDs && i.UID == other.UID:
		return SameUID
	case hasUIDs, hasAuthorities && !sharesAuthority:
		return Different
	case i.Address == other.Address:
		return SameAddress
	case sharesAuthority:
		return SameAuthority
	default:
		return Different
	}
}

// HasAddress reports whether the cluster was reached at the address.
func (i Identity) HasAddress(server string) bool { return i.Address == shortDigest([]byte(server)) }

// ID identifies the cluster. It needs no permission, but does need an answer.
func (c *Client) ID(ctx context.Context) (Identity, error) {
	return c.identity.get(ctx, anyTime, func() (Identity, error) {
		connection, err := c.connection()
		if err != nil {
			return Identity{}, err
		}
		system, err := c.Get(ctx, artifact.Ref{APIVersion: "v1", Kind: "Namespace", Name: "kube-system"})
		if err != nil && !Is(err, Forbidden) {
			return Identity{}, err
		}
		return Identity{
			UID:         UID(system),
			Authorities: authorities(connection.Config),
			Address:     shortDigest([]byte(connection.Config.Host)),
		}, nil
	})
}

// maxAuthorities tells a cluster's own bundle from a general one, which many
// clusters share and which identifies none.
const maxAuthorities = 4

func authorities(config *rest.Config) []string {
	bundle := config.CAData
	if len(bundle) == 0 && config.CAFile != "" {
		bundle, _ = os.ReadFile(config.CAFile) // if it is gone by now, the other parts remain
	}
	certificates, err := cert.ParseCertsPEM(bundle)
	if err != nil || len(certificates) > maxAuthorities {
		return nil
	}
	var keys []string
	for _, certificate := range certificates {
		keys = append(keys, shortDigest(certificate.RawSubjectPublicKeyInfo))
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

func shortDigest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// ServerVersion asks the server for its version, such as "v1.34.3-eks-1".
func (c *Client) ServerVersion(ctx context.Context) (string, error) {
	r := &request{method: http.MethodGet, path: "/version", verb: "read", resource: "the server's version"}
	var info version.Info
	err := c.fetch(ctx, r, &info)
	if err == nil && info.GitVersion == "" {
		return "", r.unexpectedResponse()
	}
	return info.GitVersion, err
}
