package keeper

import (
	"bytes"
	"crypto/rand"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const zombie = 5 // SZOMB in sys/proc.h

// Self is the path under which this program can be started again.
func Self() (string, error) { return os.Executable() }

// mark is an environment entry that the members of this keeper's tree inherit.
var mark = sync.OnceValue(func() string { return "__PROCESS_TREE=" + rand.Text() })

// trackOrphans marks the environment. macOS hands orphans to launchd, so the mark is all that ties a process
// that has left both its parent and its session to the tree.
func (t *tree) trackOrphans(env []string) ([]string, error) {
	return append(env, mark()), nil
}

func (t *tree) alive() bool { return t.reap() || len(t.members()) > 0 }

// recheck fires once the program is gone, because nothing announces the end of an orphan.
func (t *tree) recheck() <-chan time.Time {
	if !t.exited {
		return nil
	}
	return time.After(5 * time.Second)
}

func (t *tree) members() []int {
	processes, err := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	if err != nil && !t.exited {
		return []int{t.pid}
	}
	children := map[int][]int{}
	var orphans []int
	for i := range processes {
		pid, parent := int(processes[i].Proc.P_pid), int(processes[i].Eproc.Ppid)
		if processes[i].Proc.P_stat == zombie {
			continue
		}
		children[parent] = append(children[parent], pid)
		if parent == 1 && t.holds(pid) {
			orphans = append(orphans, pid)
		}
	}
	return append(descendantsOf(children, append([]int{os.Getpid()}, orphans...)...), orphans...)
}

func (t *tree) holds(pid int) bool {
	if session, err := unix.Getsid(pid); err == nil && session == t.pid {
		return true
	}
	arguments, _ := unix.SysctlRaw("kern.procargs2", pid)
	return bytes.Contains(arguments, []byte(mark()))
}
