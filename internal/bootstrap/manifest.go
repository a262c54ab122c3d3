package bootstrap

import (
	"crypto/sha256"
	"encoding/hex"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/bootstrap/flux"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

func releaseURL(version string) string {
	return "https://github.com/fluxcd/flux2/releases/download/" + version + "/install.yaml"
}

// checkURL does not quote the address, which may hold a credential.
func checkURL(address string) string {
	parsed, err := url.Parse(address)
	switch {
	case err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http":
		return "it must start with https:// or http://, and a file's content goes in " + ManifestArgument
	case slices.Contains(strings.Split(parsed.Path, "/"), "latest"):
		return `it must name one release, and not "latest"`
	default:
		return ""
	}
}

// IsProtected reports whether what an address serves cannot be changed in transit: it is HTTPS, or on this machine.
func IsProtected(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // the zero address is not a loopback one
	return parsed.Scheme == "https" || parsed.Hostname() == "localhost" || ip.IsLoopback()
}

// Checksum returns a manifest's SHA-256, as sha256sum prints it.
func Checksum(manifest []byte) string {
	sum := sha256.Sum256(manifest)
	return hex.EncodeToString(sum[:])
}

// readManifest checks that a manifest is the one that the options ask for.
func (o *Options) readManifest(manifest []byte) (flux.Installation, diag.List) {
	if actual := Checksum(manifest); o.Checksum != "" && actual != o.Checksum {
		return flux.Installation{}, diag.List{diag.Errorf(diag.ChecksumMismatch, "the manifest's SHA-256 is %s, and %s was expected", actual, o.Checksum).
			At(diag.Argument(ChecksumArgument)).Fix("Find out why it differs before you accept the new checksum and plan again. Nothing was changed.")}
	}
	installation, problems := flux.Read(manifest, o.Origin, o.Namespace)
	if o.FluxVersion != "" && installation.Version != "" && installation.Version != o.FluxVersion {
		problems.Add(diag.Errorf(diag.ManifestInvalid, "the manifest is that of Flux %s, and %s is %s", installation.Version, diag.Option(FluxVersionArgument), o.FluxVersion).
			At(diag.Argument(FluxVersionArgument)).Fix("Make them agree. With a manifest of your own, %s may be left out.", diag.Option(FluxVersionArgument)))
	}
	return installation, problems
}
