package proc

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"
)

// The reaper is a second copy of this program that reads orders from a pipe.
// The system closes the pipe however its writer ends, which no deferred call or
// signal handler can promise, and the reaper then cleans up.
const reaperVariable = "TYPEKRO_TEST_REAPER"

func init() {
	if os.Getenv(reaperVariable) != "" {
		reap(os.Stdin)
		os.Exit(0)
	}
}

// order is one message to the reaper.
type order struct {
	Watch  int    `json:"watch,omitempty"`
	Forget int    `json:"forget,omitempty"`
	Remove string `json:"remove,omitempty"`
}

type reaper struct {
	mu     sync.Mutex
	orders *json.Encoder
}

var sharedReaper = sync.OnceValues(func() (*reaper, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, fmt.Errorf("start the reaper: %w", err)
	}
	cmd := exec.Command(self)
	cmd.Env = append(os.Environ(), reaperVariable+"=1")
	isolate(cmd)
	pipe, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("start the reaper: %w", err)
	}
	return &reaper{orders: json.NewEncoder(pipe)}, nil
})

func (r *reaper) send(o order) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.orders.Encode(o); err != nil {
		fmt.Fprintf(os.Stderr, "testenv: the reaper is gone, so a crash may leave processes behind: %v\n", err)
	}
}

func reap(pipe io.Reader) {
	running := map[int]bool{}
	var dirs []string
	for orders := json.NewDecoder(pipe); ; {
		var o order
		if orders.Decode(&o) != nil {
			break
		}
		switch {
		case o.Watch != 0:
			running[o.Watch] = true
		case o.Forget != 0:
			delete(running, o.Forget)
		default:
			dirs = append(dirs, o.Remove)
		}
	}
	for pid := range running {
		killTree(pid)
	}
	for _, dir := range dirs {
		// A process that was just killed may still hold or add a file.
		for try := 0; os.RemoveAll(dir) != nil && try < 50; try++ {
			time.Sleep(100 * time.Millisecond)
		}
	}
}
