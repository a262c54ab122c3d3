package chart

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template/parse"

	"helm.sh/helm/v4/pkg/chart/common"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
)

// Go's templates cannot be stopped, and do not tell a function which file calls it.
// So calls of our own are added to their text. The output and the line numbers stay the same.

// The functions that are added to templates.
const (
	// stepFunction starts each iteration of a loop, and each named template. It is given the size of their literal text.
	stepFunction = "typekroStep"
	// enterFunction and leaveFunction surround a file, or a text of tpl, which has no name.
	enterFunction = "typekroEnter"
	leaveFunction = "typekroLeave"
	// textFunction instruments the text that is given to tpl.
	textFunction = "typekroText"
)

// insertion is a text to add at a position of a template.
type insertion struct {
	position int
	text     string
}

// instrument adds the calls to a template. One that does not parse stays as it is, for Helm to report.
func instrument(name, text string) string {
	tree, trees := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	_, err := tree.Parse(text, "", "", trees)
	if err != nil {
		return text
	}
	edits := insertions{text: text}
	for defined, tree := range trees {
		// An empty definition must stay empty, or it would replace another of its name.
		if defined != name && !parse.IsEmptyTree(tree.Root) {
			edits.addStep(tree.Root)
		}
		edits.visit(tree.Root)
	}
	slices.SortFunc(edits.all, func(a, b insertion) int { return cmp.Compare(a.position, b.position) })
	var out strings.Builder
	fmt.Fprintf(&out, "{{%s %q}}", enterFunction, name)
	done := 0
	for _, edit := range edits.all {
		out.WriteString(text[done:edit.position] + edit.text)
		done = edit.position
	}
	out.WriteString(text[done:])
	if strings.HasSuffix(text, "{") {
		return out.String() + " {{- " + leaveFunction + "}}"
	}
	return out.String() + "{{" + leaveFunction + "}}"
}

// insertions collects what is to be added to one text.
type insertions struct {
	text string
	all  []insertion
}

func (e *insertions) visit(node parse.Node) {
	switch node := node.(type) {
	case *parse.ListNode:
		for _, child := range node.Nodes {
			e.visit(child)
		}
	case *parse.RangeNode:
		e.addStep(node.List)
		e.visitBranch(node.BranchNode)
	case *parse.IfNode:
		e.visitBranch(node.BranchNode)
	case *parse.WithNode:
		e.visitBranch(node.BranchNode)
	case *parse.ActionNode:
		e.visit(node.Pipe)
	case *parse.ChainNode:
		e.visit(node.Node)
	case *parse.TemplateNode:
		if node.Pipe != nil {
			e.visit(node.Pipe)
		}
	case *parse.PipeNode:
		for _, command := range node.Cmds {
			e.visitCommand(command)
		}
	}
}

func (e *insertions) visitBranch(branch parse.BranchNode) {
	e.visit(branch.Pipe)
	e.visit(branch.List)
	if branch.ElseList != nil {
		e.visit(branch.ElseList)
	}
}

// visitCommand turns tpl TEXT CONTEXT into tpl (typekroText TEXT) CONTEXT.
func (e *insertions) visitCommand(command *parse.CommandNode) {
	if function, isCall := command.Args[0].(*parse.IdentifierNode); isCall && function.Ident == "tpl" && len(command.Args) > 1 {
		start := int(function.Pos) + len(function.Ident)
		e.all = append(e.all, insertion{start, " (" + textFunction}, insertion{endOfOperand(e.text, start), ")"})
	}
	for _, argument := range command.Args {
		e.visit(argument)
	}
}

var trimsLeft = regexp.MustCompile(`^\{\{-\s`)

func (e *insertions) addStep(body *parse.ListNode) {
	// The action that follows may trim the space that is now before ours.
	trim := ""
	if trimsLeft.MatchString(e.text[body.Pos:]) {
		trim = "- "
	}
	size := 0
	for _, node := range body.Nodes {
		if literal, isText := node.(*parse.TextNode); isText {
			size += len(literal.Text)
		}
	}
	e.all = append(e.all, insertion{int(body.Pos), fmt.Sprintf("{{%s%s %d}}", trim, stepFunction, size)})
}

// endOfOperand finds the end of the next operand in an action that is known to parse. The parser keeps no such position.
func endOfOperand(text string, position int) int {
	const space = " \t\r\n"
	position = len(text) - len(strings.TrimLeft(text[position:], space))
	for depth := 0; position < len(text); position++ {
		switch next := text[position]; {
		case depth == 0 && strings.IndexByte(space+")|}", next) >= 0:
			return position
		case next == '(':
			depth++
		case next == ')':
			depth--
		case next == '"', next == '`', next == '\'':
			quoted, _ := strconv.QuotedPrefix(text[position:])
			position += max(len(quoted)-1, 0)
		}
	}
	return position
}

var instrumentation = regexp.MustCompile(`\{\{(- )?typekro(Step \d+|Leave|Enter \\*"\\*")\}\}|typekroText `)

// withoutInstrumentation cleans an error message, which may quote a template.
func withoutInstrumentation(message string) string {
	return instrumentation.ReplaceAllString(message, "")
}

// instrumentAll notes the text of each template in sources, by the name that the engine gives it.
func (p *Package) instrumentAll(loaded *helmchart.Chart, folder string, sources map[string]string) {
	// The aliases of a subchart share its list.
	loaded.Templates = slices.Clone(loaded.Templates)
	for i, file := range loaded.Templates {
		name := path.Join(folder, file.Name)
		sources[name] = string(file.Data)
		key := [2]string{name, sources[name]}
		cached, _ := p.instrumented.Load(key)
		text, isCached := cached.([]byte)
		if !isCached {
			text = []byte(instrument(name, sources[name]))
			p.instrumented.Store(key, text)
		}
		loaded.Templates[i] = &common.File{Name: file.Name, Data: text}
	}
	for _, sub := range loaded.Dependencies() {
		p.instrumentAll(sub, path.Join(folder, "charts", sub.Name()), sources)
	}
}
