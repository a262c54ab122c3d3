package proc

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

const roleVariable = "PROC_TEST_ROLE"

// TestMain lets this binary also be a parent that starts a child, and that child.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "parent":
		child := inRole("child")
		child.Stdout = os.Stdout
		if _, err := Start(child); err != nil {
			log.Fatal(err)
		}
		dir, err := TempDir("proc-test-")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(dir)
	}
	time.Sleep(5 * time.Minute)
}

func inRole(role string) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), roleVariable+"="+role)
	return cmd
}

func TestNothingOutlivesAKilledParent(t *testing.T) {
	parent := inRole("parent")
	pipe, err := parent.StdoutPipe()
	if err == nil {
		err = parent.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	dir, err := bufio.NewReader(pipe).ReadString('\n')
	if err == nil {
		err = parent.Process.Kill()
	}
	if err != nil {
		t.Fatal(err)
	}
	deadline := time.Now().Add(time.Minute)
	// The child holds the pipe too, so the pipe ends only when the child has.
	if _, err := io.Copy(io.Discard, pipe); err != nil || time.Now().After(deadline) {
		t.Fatalf("the child lived on (%v)", err)
	}
	for {
		if _, err := os.Stat(strings.TrimSpace(dir)); os.IsNotExist(err) {
			break
		}
		if time.Now().After(deadline) {
			t.Fatalf("%s is still there", dir)
		}
		time.Sleep(20 * time.Millisecond)
	}
	if parent.Wait() == nil {
		t.Error("the parent ended by itself")
	}
}
