package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime/metrics"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"text/template"
	"text/template/parse"
	"time"

	"github.com/Masterminds/sprig/v3"
)

// The limits of one render.
const (
	// maxSteps bounds the iterations of all loops and the calls of all named templates.
	maxSteps = 1_000_000
	// maxGrowth bounds what the heap may gain.
	maxGrowth = 2 << 30
	// maxText bounds what one function may make, and maxOutput all that is rendered.
	maxText   = 16 << 20
	maxOutput = 64 << 20
	// maxTime ends what the other limits cannot see: a loop in a text that tpl renders.
	maxTime = time.Minute
)

// The functions that instrument adds to templates.
const (
	stepFunction  = "typekroStep"
	enterFunction = "typekroEnter"
	leaveFunction = "typekroLeave"
)

// instrument makes a template count its steps, and say which file is being rendered.
// Go's templates have no other way to be stopped. The output and the line numbers stay the same.
func instrument(name, text string) string {
	tree, trees := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	_, err := tree.Parse(text, "", "", trees)
	if err != nil {
		return text // Helm reports it.
	}
	var positions []int
	for defined, tree := range trees {
		// An empty definition must stay empty, or it would replace another of its name.
		if defined != name && !parse.IsEmptyTree(tree.Root) {
			positions = append(positions, int(tree.Root.Pos))
		}
		positions = appendLoops(positions, tree.Root)
	}
	slices.Sort(positions)
	var out strings.Builder
	fmt.Fprintf(&out, "{{%s %q}}", enterFunction, name)
	done := 0
	for _, position := range positions {
		out.WriteString(text[done:position])
		// The action that follows may trim the space that is now before ours.
		trim := ""
		if rest := text[position:]; len(rest) > 3 && strings.HasPrefix(rest, "{{-") && strings.ContainsRune(" \t\r\n", rune(rest[3])) {
			trim = "- "
		}
		out.WriteString("{{" + trim + stepFunction + "}}")
		done = position
	}
	out.WriteString(text[done:])
	if strings.HasSuffix(text, "{") {
		return out.String() + " {{- " + leaveFunction + "}}"
	}
	return out.String() + "{{" + leaveFunction + "}}"
}

// appendLoops adds the position of each loop's body.
func appendLoops(positions []int, list *parse.ListNode) []int {
	if list == nil {
		return positions
	}
	for _, node := range list.Nodes {
		var branch parse.BranchNode
		switch node := node.(type) {
		case *parse.RangeNode:
			branch, positions = node.BranchNode, append(positions, int(node.List.Pos))
		case *parse.IfNode:
			branch = node.BranchNode
		case *parse.WithNode:
			branch = node.BranchNode
		}
		positions = appendLoops(appendLoops(positions, branch.List), branch.ElseList)
	}
	return positions
}

// limiter ends a render that has passed a limit.
type limiter struct {
	steps    int
	baseline uint64
	// exceeded says which limit was passed. The goroutine that waits for the render may set it too.
	exceeded atomic.Pointer[string]
}

func newLimiter() *limiter { return &limiter{baseline: heapSize()} }

func heapSize() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

func (l *limiter) exceed(format string, args ...any) error {
	l.exceeded.CompareAndSwap(nil, new(fmt.Sprintf(format, args...)))
	return errors.New(*l.exceeded.Load())
}

func (l *limiter) step() (string, error) {
	l.steps++
	switch {
	case l.steps > maxSteps || l.exceeded.Load() != nil:
		return "", l.exceed("it takes more than %d steps", maxSteps)
	case (l.steps < 1024 || l.steps%16 == 0) && heapSize() > l.baseline+maxGrowth:
		return "", l.exceed("it takes more than %d GiB of memory", maxGrowth>>30)
	}
	return "", nil
}

func (l *limiter) allowText(size float64) error {
	if size > maxText {
		return l.exceed("it makes a text of more than %d MiB", maxText>>20)
	}
	return nil
}

func (l *limiter) allowItems(from, to, step int) error {
	if math.Abs((float64(to)-float64(from))/float64(cmp.Or(step, 1))) > maxSteps {
		return l.exceed("it makes a list of more than %d items", maxSteps)
	}
	return nil
}

// sprigFunction gives one of the functions that Helm takes from Sprig.
func sprigFunction[F any](name string) F {
	function, _ := sprigFunctions()[name].(F)
	return function
}

// functions are those that could otherwise take all memory in one call.
func (l *limiter) functions() template.FuncMap {
	checked := func(text string) (string, error) { return text, l.allowText(float64(len(text))) }
	indented := func(name string) func(int, string) (string, error) {
		return func(spaces int, text string) (string, error) {
			err := l.allowText(float64(spaces) * float64(strings.Count(text, "\n")+1))
			if err != nil {
				return "", err
			}
			return sprigFunction[func(int, string) string](name)(spaces, text), nil
		}
	}
	return template.FuncMap{
		stepFunction: l.step,
		"print":      func(args ...any) (string, error) { return checked(fmt.Sprint(args...)) },
		"printf":     func(format string, args ...any) (string, error) { return checked(fmt.Sprintf(format, args...)) },
		"cat":        func(args ...any) (string, error) { return checked(sprigFunction[func(...any) string]("cat")(args...)) },
		"indent":     indented("indent"),
		"nindent":    indented("nindent"),
		"repeat": func(count int, text string) (string, error) {
			err := l.allowText(float64(count) * float64(len(text)))
			if err != nil {
				return "", err
			}
			return strings.Repeat(text, count), nil
		},
		"until":     func(count int) ([]int, error) { return l.untilStep(0, count, cmp.Or(cmp.Compare(count, 0), 1)) },
		"untilStep": l.untilStep,
		"seq":       l.seq,
	}
}

func (l *limiter) untilStep(start, stop, step int) ([]int, error) {
	err := l.allowItems(start, stop, step)
	if err != nil {
		return nil, err
	}
	return sprigFunction[func(int, int, int) []int]("untilStep")(start, stop, step), nil
}

func (l *limiter) seq(bounds ...int) (string, error) {
	var err error
	switch len(bounds) {
	case 1:
		err = l.allowItems(1, bounds[0], 1)
	case 2:
		err = l.allowItems(bounds[0], bounds[1], 1)
	case 3:
		err = l.allowItems(bounds[0], bounds[2], bounds[1])
	}
	if err != nil {
		return "", err
	}
	return sprigFunction[func(...int) string]("seq")(bounds...), nil
}

var sprigFunctions = sync.OnceValue(sprig.TxtFuncMap)
