package changes

import (
	"fmt"
	"strings"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/diag"
)

// Warning names each object that a plan will or may delete or replace. There is none for ordinary updates.
func Warning(owner artifact.Owner, set Set) diag.List {
	destructive := set.Destructive()
	if len(destructive) == 0 {
		return nil
	}
	return diag.List{diag.Warningf(diag.DestructivePlan, "for %s, the apply %s", owner, destructive.inBrief()).Fix("%s", destructive.inFull())}
}

// Refusal is the error for the violations of a Protection, if there are any.
func Refusal(owner artifact.Owner, violations Set, remedy string) diag.List {
	if len(violations) == 0 {
		return nil
	}
	return diag.List{diag.Errorf(diag.DeletionPrevented, "%s protects objects of %s that would be deleted", ProtectionArgument, owner).
		Fix("%s\n\n%s", violations.inFull(), remedy)}
}

// inBrief reads as in "will delete PersistentVolumeClaim shop/data, the first of 3 objects".
func (s Set) inBrief() string {
	brief := fmt.Sprintf("%s %s %s", s[0].modal(), s[0].Action, s[0].Subject())
	if len(s) > 1 {
		brief += fmt.Sprintf(", the first of %d objects", len(s))
	}
	return brief
}

// inFull has a line for each change. Terraform does not wrap a line that is indented.
func (s Set) inFull() string {
	lines := make([]string, len(s))
	for i, change := range s {
		lines[i] = fmt.Sprintf("  - %s %s be deleted", change.Subject(), change.modal())
		if change.Action == Replace {
			lines[i] += " and recreated"
		}
		if change.Reason != "" {
			lines[i] += ", " + change.Reason
		}
		if change.immutable {
			lines[i] += fmt.Sprintf(" [%s]", diag.ImmutableField)
		}
	}
	return strings.Join(lines, "\n")
}

func (c Change) modal() string {
	if c.Certain {
		return "will"
	}
	return "may"
}
