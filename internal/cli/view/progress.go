package view

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/typekro/terraform-provider-typekro/internal/artifact"
	"github.com/typekro/terraform-provider-typekro/internal/cli/terminal"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops"
	"github.com/typekro/terraform-provider-typekro/internal/k8sops/report"
)

// Step is what has happened to one object, or to a node as a whole.
type Step struct {
	Node string       `json:"node"`
	Ref  artifact.Ref `json:"resource,omitzero"`
	// Action is what was done. It is empty for an object that was only waited for.
	Action report.Action `json:"action,omitempty"`
	Ready  bool          `json:"ready"`
	// Pending means that the step had not ended, and Detail what it was waiting for.
	Pending bool   `json:"pending,omitempty"`
	Detail  string `json:"detail,omitempty"`
}

// Progress follows an operation. On a terminal it keeps a row for each object
// up to date, and elsewhere it writes a line for each new event. It is safe for concurrent use.
type Progress struct {
	out     *terminal.Writer
	started time.Time
	stop    chan struct{}
	ticking sync.WaitGroup

	mu    sync.Mutex
	steps []Step
	// index holds the position of each step in steps.
	index map[stepKey]int
	// seen holds the events so far. Several watches of one object each report what they see.
	seen map[report.Event]bool
	// hookOutput is printed above the rows with the next frame.
	hookOutput []terminal.Line
}

type stepKey struct {
	node   string
	object artifact.Key
}

const frameTime = 100 * time.Millisecond

// NewProgress starts to follow an operation. Nothing else may use out until Finish.
func NewProgress(out *terminal.Writer) *Progress {
	p := &Progress{
		out: out, started: time.Now(), stop: make(chan struct{}),
		steps: []Step{}, index: map[stepKey]int{}, seen: map[report.Event]bool{},
	}
	if out.Height != nil {
		p.ticking.Go(p.animate)
	}
	return p
}

// Expect gives each object a pending row, before anything has happened to it.
func (p *Progress) Expect(objects []k8sops.Object) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, object := range objects {
		p.stepOf(stepKey{object.Node, object.Key()}).record(report.Event{Ref: object.Ref, Action: report.Waiting})
	}
}

// Event records a step of the operation.
func (p *Progress) Event(event report.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	repeated := p.seen[event]
	if repeated && event.Action == report.Waiting {
		return
	}
	p.stepOf(stepKey{event.Node, event.Ref.Key()}).record(event)
	p.seen[event] = true
	if p.out.Height == nil && !repeated {
		text := subject(event.Node, event.Ref) + " " + string(event.Action)
		if event.Detail != "" {
			text += ": " + event.Detail
		}
		p.out.Print(terminal.Text(text))
	}
}

// Output shows a line that a hook has written.
func (p *Progress) Output(node, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	line := terminal.Line{terminal.Faint.Of(node + " | "), terminal.Plain.Of(text)}
	if p.out.Height == nil {
		p.out.Print(line)
	} else {
		p.hookOutput = append(p.hookOutput, line)
	}
}

// Finish leaves the final rows on a terminal, and returns the steps. After a
// success nothing is pending, even what was waited for and then not needed.
func (p *Progress) Finish(succeeded bool) []Step {
	close(p.stop)
	p.ticking.Wait()
	for i := range p.steps {
		if step := &p.steps[i]; succeeded && step.Pending {
			step.Pending, step.Detail = false, ""
		}
	}
	if p.out.Height != nil {
		p.out.Redraw(append(p.hookOutput, rows(p.steps, terminal.Red.Of("✗"))...), nil)
	}
	return p.steps
}

func (p *Progress) stepOf(key stepKey) *Step {
	at, known := p.index[key]
	if !known {
		// A node that was only waiting gives its row to its first object.
		whole := stepKey{node: key.node}
		at, known = p.index[whole]
		if known && p.steps[at].Action == "" {
			delete(p.index, whole)
		} else {
			at, p.steps = len(p.steps), append(p.steps, Step{Node: key.node})
		}
		p.index[key] = at
	}
	return &p.steps[at]
}

func (s *Step) record(event report.Event) {
	s.Ref, s.Detail, s.Pending = event.Ref, event.Detail, false
	switch event.Action {
	case report.Waiting:
		s.Pending, s.Ready = true, false
	case report.Ready:
		s.Ready = true
	default:
		s.Action, s.Pending = event.Action, event.Action == report.Running
	}
}

func (p *Progress) animate() {
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	ticker := time.NewTicker(frameTime)
	defer ticker.Stop()
	for frame := 0; ; frame++ {
		select {
		case <-p.stop:
			return
		case <-ticker.C:
			p.draw(terminal.Cyan.Of(string(spinner[frame%len(spinner)])))
		}
	}
}

func (p *Progress) draw(spinner terminal.Span) {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The footer and the cursor take a row each.
	shown := fit(p.steps, max(p.out.Height()-2, 0))
	footer := time.Since(p.started).Truncate(time.Second).String()
	if hidden := len(p.steps) - len(shown); hidden > 0 {
		footer += fmt.Sprintf(", %d more not shown", hidden)
	}
	p.out.Redraw(p.hookOutput, append(rows(shown, spinner), terminal.Line{terminal.Faint.Of("  " + footer)}))
	p.hookOutput = nil
}

// fit leaves out finished steps, and then the last pending ones, until the rest has room.
func fit(steps []Step, room int) []Step {
	excess := len(steps) - room
	kept := slices.DeleteFunc(slices.Clone(steps), func(s Step) bool {
		if s.Pending {
			return false
		}
		excess--
		return excess >= 0
	})
	return kept[:min(len(kept), room)]
}

func rows(steps []Step, pending terminal.Span) []terminal.Line {
	table := make([]terminal.Line, len(steps))
	for i, step := range steps {
		state := terminal.Faint.Of(step.Detail)
		if step.Ready {
			state = terminal.Green.Of("ready")
		}
		table[i] = terminal.Line{terminal.Plain.Of(subject(step.Node, step.Ref)), styleOf(step.Action).Of(string(step.Action)), state}
	}
	lines := terminal.Table(" ", table)
	for i, step := range steps {
		mark := terminal.Green.Of("✓")
		if step.Pending {
			mark = pending
		}
		lines[i] = append(terminal.Line{mark}, lines[i]...)
	}
	return lines
}

func subject(node string, ref artifact.Ref) string {
	if ref == (artifact.Ref{}) {
		return node
	}
	return ref.String()
}

func styleOf(action report.Action) terminal.Style {
	switch action {
	case report.Created, report.Ran:
		return terminal.Green
	case report.Deleted, report.Recreated:
		return terminal.Red
	case report.Unchanged, report.Skipped:
		return terminal.Faint
	default:
		return terminal.Yellow
	}
}
