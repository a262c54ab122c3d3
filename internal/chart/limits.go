package chart

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"text/template"
	"time"
)

// The limits of one render.
const (
	// maxSteps bounds the iterations of all loops and the calls of all named templates.
	maxSteps = 1_000_000
	// maxGrowth bounds what the heap may gain in ways that are not counted.
	maxGrowth = 1 << 30
	// maxText bounds what one function may make, maxTexts all that functions and loops make, and maxOutput what is rendered.
	maxText   = 16 << 20
	maxTexts  = 256 << 20
	maxOutput = 64 << 20
	// maxNesting bounds the texts of tpl and the files that are being rendered at once. Helm bounds only include.
	maxNesting = 100
	// maxTime ends what is slow within the other limits.
	maxTime = time.Minute
)

// limiter ends a render that has passed a limit.
type limiter struct {
	steps    int
	texts    float64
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

// step takes the size of the literal text that follows.
func (l *limiter) step(size int) (string, error) {
	l.steps++
	switch {
	case l.steps > maxSteps || l.exceeded.Load() != nil:
		return "", l.exceed("it takes more than %d steps", maxSteps)
	case (l.steps < 1024 || l.steps%16 == 0) && l.hasGrownTooMuch():
		return "", l.exceed("it takes more than %d GiB of memory", maxGrowth>>30)
	}
	return "", l.allowText(float64(size))
}

// hasGrownTooMuch does not count garbage, which may be that of other work in the process.
func (l *limiter) hasGrownTooMuch() bool {
	if heapSize() <= l.baseline+maxGrowth {
		return false
	}
	runtime.GC()
	return heapSize() > l.baseline+maxGrowth
}

func (l *limiter) allowText(size float64) error {
	l.texts += max(size, 0)
	switch {
	case size > maxText:
		return l.exceed("it makes a text of more than %d MiB", maxText>>20)
	case l.texts > maxTexts:
		return l.exceed("it makes more than %d MiB of text", maxTexts>>20)
	}
	return nil
}

func (l *limiter) allowItems(from, to, step int) error {
	if math.Abs((float64(to)-float64(from))/float64(cmp.Or(step, 1))) > maxSteps {
		return l.exceed("it makes a list of more than %d items", maxSteps)
	}
	return nil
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
		textFunction: func(text string) string { return instrument("", text) },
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
