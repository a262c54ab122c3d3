package diag

import (
	"testing"
)

func TestEachHostGetsItsOwnSpelling(t *testing.T) {
	// The user's own text looks like an argument, and must stay as it is.
	const given = `flux_version target = "kro"`
	d := Errorf(InvalidArgument, "%s is %s", Option("flux_version"), given).Fix("Use %s.", Textf("%s or none", Setting("target", "kro")))
	if d.Message != "flux_version is "+given || d.Remedy != `Use target = "kro" or none.` {
		t.Errorf("the provider shows %v", d)
	}
	if cli := d.ForCLI(); cli.Message != "--flux-version is "+given || cli.Remedy != "Use --target kro or none." {
		t.Errorf("the CLI shows %v", cli)
	}
	if cli := d.Fix("Another remedy.").ForCLI(); cli.Remedy != "Another remedy." {
		t.Errorf("after a second remedy the CLI shows %v", cli)
	}
}

func TestTheCLIDoesNotUndoARedaction(t *testing.T) {
	d := Errorf(InvalidArgument, "%s is hunter2", Option("password"))
	d.Message = "password is <sensitive>"
	if cli := d.ForCLI(); cli.Message != d.Message {
		t.Errorf("the CLI shows %v", cli)
	}
}
