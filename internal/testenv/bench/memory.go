package bench

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

// samplingPeriod is short beside a plugin's life. The kernel keeps each peak, so only the last moment can be missed.
const samplingPeriod = 50 * time.Millisecond

// peakMemory gives the highest resident memory, in bytes, of a process and of any provider
// that it starts, until done is closed. It gives 0 on a system without /proc.
func peakMemory(parent int, done <-chan struct{}) (own, plugins uint64) {
	ticker := time.NewTicker(samplingPeriod)
	defer ticker.Stop()
	unrelated := map[string]bool{}
	for {
		select {
		case <-done:
			return own, plugins
		case <-ticker.C:
		}
		status, _ := os.ReadFile("/proc/" + strconv.Itoa(parent) + "/status")
		own = max(own, peakOf(status))
		entries, _ := os.ReadDir("/proc")
		for _, entry := range entries {
			if pid := entry.Name(); !unrelated[pid] {
				status, _ := os.ReadFile("/proc/" + pid + "/status")
				unrelated[pid] = statusField(status, "PPid") != strconv.Itoa(parent)
				// The kernel cuts names short. Between fork and exec, a child has its parent's name and memory.
				if !unrelated[pid] && strings.HasPrefix(statusField(status, "Name"), "terraform-prov") {
					plugins = max(plugins, peakOf(status))
				}
			}
		}
	}
}

func peakOf(status []byte) uint64 {
	kibibytes, _ := strconv.ParseUint(statusField(status, "VmHWM"), 10, 64)
	return kibibytes << 10
}

// statusField gives the first word of a field of /proc/PID/status, or "".
func statusField(status []byte, name string) (word string) {
	if _, rest, found := bytes.Cut(status, []byte(name+":")); found {
		_, _ = fmt.Sscan(string(rest), &word)
	}
	return word
}
