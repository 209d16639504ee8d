package keeper

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Self is the path under which this same program can be started again, even after its file is replaced.
func Self() (string, error) { return "/proc/self/exe", nil }

// trackOrphans makes orphans the keeper's children, so that no member can leave the tree, and closes the
// keeper's memory and descriptors to them.
func (t *tree) trackOrphans(env []string) ([]string, error) {
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return nil, err
	}
	return env, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
}

func (t *tree) alive() bool { return t.reap() }

// recheck never fires: SIGCHLD announces the end of the last member.
func (t *tree) recheck() <-chan time.Time { return nil }

func (t *tree) members() []int { return Descendants(os.Getpid()) }

// Descendants returns the processes below one.
func Descendants(root int) []int {
	if root <= 0 {
		return nil
	}
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		parent := Parent(pid)
		children[parent] = append(children[parent], pid)
	}
	return descendantsOf(children, root)
}

// Parent returns a process's parent, or 0 if it has ended.
func Parent(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The state and the parent follow the name, which may itself hold brackets.
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) < 2 {
		return 0
	}
	parent, _ := strconv.Atoi(string(fields[1]))
	return parent
}

// InnerIDs returns, for each process below root, the id that it has in root's child PID namespace.
func InnerIDs(root int) map[int]int {
	ids := map[int]int{}
	for _, pid := range Descendants(root) {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		_, rest, _ := strings.Cut(string(status), "\nNSpid:")
		line, _, _ := strings.Cut(rest, "\n")
		if fields := strings.Fields(line); len(fields) > 0 {
			ids[pid], _ = strconv.Atoi(fields[min(1, len(fields)-1)])
		}
	}
	return ids
}

// Locate returns the caller's id for the process below root that is called inner there, or 0 if it has ended.
func Locate(root, inner int) int {
	for outer, id := range InnerIDs(root) {
		if id == inner {
			return outer
		}
	}
	return 0
}
