package policy

import (
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// TestedKRO is the release of KRO that the tests run, and whose compiler checks a plan.
const TestedKRO = "0.9.4"

var (
	// oldestUsableKRO is the first release in which a status may read schema, as status.typekro does.
	oldestUsableKRO = version.MajorMinor(0, 9).WithPatch(3)
	// oldestUntestedKRO is the release that rewrote how KRO runs instances.
	oldestUntestedKRO = version.MajorMinor(0, 10)
)

// UpgradeKRO is the remedy for a KRO that is too old.
const UpgradeKRO = "Use KRO " + TestedKRO + ". KRO 0.9.2 and earlier do not let a status read `schema`, as status.typekro does."

// CheckKROVersion warns of a release of KRO that the kro target does not work on, or is
// not tested on. A pre-release counts as its release, and a development build passes.
func CheckKROVersion(text string) diag.List {
	release, err := version.ParseGeneric(text)
	switch {
	case err != nil || release.Major() == 0 && release.Minor() == 0:
		return nil
	case release.LessThan(oldestUsableKRO):
		return diag.List{diag.Warningf(diag.KROVersion, "KRO %s refuses every ResourceGraphDefinition that the kro target writes", text).Fix(UpgradeKRO)}
	case release.AtLeast(oldestUntestedKRO):
		return diag.List{diag.Warningf(diag.KROVersion, "KRO %s is not tested with the kro target, and plans are checked with the compiler of KRO %s", text, TestedKRO).
			Fix("KRO 0.10 runs instances with a new engine, and refuses the id \"graphengine\". Try your compositions on a test cluster first.")}
	default:
		return nil
	}
}
