package bootstrap

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/typekro/terraform-provider-typekro/internal/expr"
)

func TestTheRepositoryHasTheTypeOfItsAddress(t *testing.T) {
	for address, want := range map[string]object{
		"":                               {"type": "oci", "url": DefaultRepository},
		"oci://mirror.test:5000/kro":     {"type": "oci", "url": "oci://mirror.test:5000/kro"},
		"https://mirror.test/charts/kro": {"url": "https://mirror.test/charts/kro"},
	} {
		want["interval"] = "5m"
		if diff := cmp.Diff(want, (&Options{Repository: address}).repository().Get("spec").JSON()); diff != "" {
			t.Errorf("%q: %s", address, diff)
		}
	}
}

func TestABadRepositoryIsRefusedWithoutQuotingIt(t *testing.T) {
	for _, address := range []string{
		"", "mirror.test/charts", "file:///charts", "OCI://mirror.test", "oci://", "https://:443", "oci://mirror.test/kro:0.9.4",
		"https://me:canary@mirror.test", "https://mirror.test/?token=canary", "https://canary mirror.test", "https://mirror.test/charts ",
	} {
		options, problems := ReadOptions(expr.FromJSON(object{RepositoryArgument: address}))
		if options != nil || len(problems) != 1 || problems[0].Place.String() != RepositoryArgument || strings.Contains(problems[0].Detail(), "canary") {
			t.Errorf("%q: got %v", address, problems)
		}
	}
}

func TestARiskyReleaseIsAWarningAtItsArgument(t *testing.T) {
	for _, test := range []struct {
		argument, value string
		warns           bool
	}{
		{KROVersionArgument, DefaultKROVersion, false},
		{KROVersionArgument, "v0.9.2", true},
		{KROVersionArgument, "0.10.0", true},
		{RepositoryArgument, "http://127.0.0.1:8080", false},
		{RepositoryArgument, "http://mirror.test", true},
	} {
		options, _ := ReadOptions(expr.FromJSON(object{InstallationArgument: external, test.argument: test.value}))
		composition, problems := Composition(options, nil, expr.String(""))
		if composition == nil || (len(problems) == 1) != test.warns || test.warns && problems[0].Place.String() != test.argument {
			t.Errorf("%s = %q: got %v", test.argument, test.value, problems)
		}
	}
}
