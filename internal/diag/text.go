package diag

import (
	"fmt"
	"slices"
	"strings"
)

// Text is a phrase that the two hosts spell differently, as the provider has
// arguments where the standalone CLI has flags. Pass it for a %s of Errorf,
// Warningf, Infof or Fix, and each host shows its own spelling.
type Text struct{ Provider, CLI string }

// String returns the provider's spelling.
func (t Text) String() string { return t.Provider }

// Textf formats a phrase for each host.
func Textf(format string, args ...any) Text {
	text := Text{Provider: fmt.Sprintf(format, args...)}
	if !slices.ContainsFunc(args, func(arg any) bool { _, isText := arg.(Text); return isText }) {
		return Text{Provider: text.Provider, CLI: text.Provider}
	}
	forCLI := slices.Clone(args)
	for i, arg := range args {
		if phrase, isText := arg.(Text); isText {
			forCLI[i] = phrase.CLI
		}
	}
	text.CLI = fmt.Sprintf(format, forCLI...)
	return text
}

// Option names an argument that is also a flag: flux_version, or --flux-version.
func Option(argument string) Text {
	return Text{Provider: argument, CLI: "--" + strings.ReplaceAll(argument, "_", "-")}
}

// Setting gives such an argument a value: target = "kro", or --target kro.
func Setting(argument, value string) Text {
	return Text{Provider: fmt.Sprintf("%s = %q", argument, value), CLI: Option(argument).CLI + " " + value}
}

// Spellings holds a diagnostic's message and remedy as each host words them. A field is zero if both hosts use the
// same text.
type Spellings struct{ Message, Remedy Text }

func (t Text) ifDifferent() Text {
	if t.Provider == t.CLI {
		return Text{}
	}
	return t
}

// ForCLI returns d as the standalone CLI words it. A message or remedy that was
// edited after it was formatted stays as it is: the edit may have redacted a secret.
func (d Diagnostic) ForCLI() Diagnostic {
	if d.Message == d.Spellings.Message.Provider {
		d.Message = d.Spellings.Message.CLI
	}
	if d.Remedy == d.Spellings.Remedy.Provider {
		d.Remedy = d.Spellings.Remedy.CLI
	}
	d.Spellings = Spellings{}
	return d
}
