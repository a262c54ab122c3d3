package cluster

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

const (
	caCertFile      = "ca.crt"
	servingCertFile = "serving.crt"
	servingKeyFile  = "serving.key"
	signingKeyFile  = "service-accounts.key"
	tokenFile       = "tokens.csv"

	controlPlaneUser = "control-plane"
)

// AdminUser is the name of the administrator, whose connection is [Cluster.Config].
const AdminUser = "admin"

// KROUser is the name that the KRO controller has in a real installation, and here.
const KROUser = "system:serviceaccount:kro-system:kro"

// writeCredentials makes the certificates, and a token and a kubeconfig for each built-in user.
func (c *Cluster) writeCredentials(host string) error {
	ca, caKey, err := issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "typekro-test-ca"},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}, nil)
	if err != nil {
		return err
	}
	signingKey, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return err
	}
	files := map[string][]byte{caCertFile: ca, signingKeyFile: signingKey}
	authority, err := tls.X509KeyPair(ca, caKey)
	if err != nil {
		return err
	}
	files[servingCertFile], files[servingKeyFile], err = issue(&x509.Certificate{
		Subject:  pkix.Name{CommonName: "kube-apiserver"},
		DNSNames: []string{"localhost", "kubernetes"}, IPAddresses: []net.IP{net.ParseIP(loopback)},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, &authority)
	if err != nil {
		return err
	}
	for file, user := range map[string]string{AdminUser: AdminUser, controlPlaneUser: controlPlaneUser, "kro": KROUser} {
		config := &rest.Config{Host: host, BearerToken: rand.Text(), TLSClientConfig: rest.TLSClientConfig{CAData: ca}}
		files[tokenFile] = fmt.Appendf(files[tokenFile], "%s,%s,%s,system:masters\n", config.BearerToken, user, file)
		files[file+".kubeconfig"], err = kubeconfigFor(config)
		if err != nil {
			return err
		}
	}
	return c.writeFiles(files)
}

// issue returns a certificate and its new key as PEM. With no authority, it signs itself.
func issue(template *x509.Certificate, authority *tls.Certificate) (certPEM, keyPEM []byte, err error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	if authority == nil {
		authority = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(0, 1, 0)
	der, err := x509.CreateCertificate(rand.Reader, template, authority.Leaf, key.Public(), authority.PrivateKey)
	if err != nil {
		return nil, nil, err
	}
	keyPEM, err = keyutil.MarshalPrivateKeyToPEM(key)
	return pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), keyPEM, err
}

func kubeconfigFor(config *rest.Config) ([]byte, error) {
	const name = "test"
	return clientcmd.Write(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{name: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: config.BearerToken}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	})
}
