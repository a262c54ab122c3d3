package sketch

import (
	"flag"
	"strconv"
)

// SeedProperties is called from TestMain. It makes each property test try the same
// cases on every run. The flags -rapid.seed and -rapid.checks still try others.
func SeedProperties(checks int) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic("the package has no property tests: " + err.Error())
		}
	}
}
