package inside

import (
	"fmt"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"belay/engine/internal/run/keeper"
)

// commands are the process trees in a sandbox.
type commands struct {
	line    *Line
	network *network

	// writing is held for reading while a command's write is carried out and noted. It is taken before mu.
	writing sync.RWMutex

	mu        sync.Mutex
	byID      map[int]*command
	reportDue bool
	reports   int // how many have been sent
}

// command is a program and all that it started. Each has a UTS namespace of its own, which costs nearly nothing. It
// is the mark by which a process is known after it has left its parent and its session.
type command struct {
	id, pid          int
	view             *view
	mark             uint64 // the namespace's inode
	namespace        int    // held open, so that the inode is not used again
	terminal, linger bool

	exited, reported, ending bool
	status                   syscall.WaitStatus
	wrote                    *Wrote // the next report
	writes                   int    // how many are being carried out
	endsAfterWrites          bool
}

func newCommands(line *Line, n *network) *commands {
	cs := &commands{line: line, network: n, byID: map[int]*command{}}
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	go func() {
		for range children {
			cs.collect()
		}
	}()
	return cs
}

// fork starts a command. It must run on a view's thread.
func (cs *commands) fork(v *view, order *Start, files []int) (int, error) {
	if err := unix.Unshare(unix.CLONE_NEWUTS); err != nil {
		return 0, err
	}
	namespace, err := unix.Open("/proc/thread-self/ns/uts", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	c := &command{id: order.Command, view: v, namespace: namespace, terminal: order.Terminal, linger: order.Linger}
	attributes := &syscall.ProcAttr{
		Dir: order.Dir, Env: order.Env,
		// A session of its own keeps the owner's terminal from the program.
		Sys: &syscall.SysProcAttr{Setsid: true, Setctty: order.Terminal},
	}
	for _, fd := range files {
		attributes.Files = append(attributes.Files, uintptr(fd))
	}
	var stat unix.Stat_t
	err = unix.Fstat(namespace, &stat)
	cs.writing.Lock() // the child would hold a copy of a file that is being handed to another command
	defer cs.writing.Unlock()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if err == nil {
		c.mark = stat.Ino
		c.pid, err = syscall.ForkExec(order.Path, order.Argv, attributes)
	}
	if err != nil {
		closeAll(namespace)
		return 0, err
	}
	cs.byID[c.id] = c
	return c.pid, nil
}

// markOf returns a process's mark, or 0 if it has ended.
func markOf(pid int) uint64 {
	var stat unix.Stat_t
	if unix.Stat(fmt.Sprintf("/proc/%d/ns/uts", pid), &stat) == nil {
		return stat.Ino
	}
	// A process lives on when only its first thread has ended.
	threads, _ := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	for _, thread := range threads {
		if unix.Stat(fmt.Sprintf("/proc/%d/task/%s/ns/uts", pid, thread.Name()), &stat) == nil {
			return stat.Ino
		}
	}
	return 0
}

// commandOf returns the command that a process belongs to, or nil. One that has made a namespace of its own belongs
// to its parent's command.
func (cs *commands) commandOf(pid int) *command {
	for depth := 0; pid > 1 && pid != os.Getpid() && depth < 100; depth++ {
		mark := markOf(pid)
		for _, c := range cs.byID {
			if c.mark == mark || c.pid == pid && !c.exited {
				return c
			}
		}
		pid = keeper.Parent(pid)
	}
	return nil
}

// of returns the id of the command that made a call, or 0.
func (cs *commands) of(from *call) int {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.commandOf(int(from.thread)); c != nil {
		return c.id
	}
	return 0
}

// members returns each command's processes. Under nil are those that belong to none.
func (cs *commands) members() map[*command][]int {
	members := map[*command][]int{}
	seen := map[int]bool{}
	// A process can fork and end between the listing and the look at it, so list again until nothing is new.
	for range 4 {
		changed := false
		for _, pid := range keeper.Descendants(os.Getpid()) {
			if seen[pid] {
				continue
			}
			seen[pid], changed = true, true
			if c := cs.commandOf(pid); markOf(pid) != 0 {
				members[c] = append(members[c], pid)
			}
		}
		if !changed {
			break
		}
	}
	return members
}

// reap collects the children that have ended, and reports whether any is left.
func (cs *commands) reap() (left bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if err == syscall.EINTR {
			continue
		}
		if pid <= 0 {
			return err == nil
		}
		for _, c := range cs.byID {
			if c.pid == pid && !c.exited {
				c.exited, c.status = true, status
			}
		}
	}
}

// collect tells the engine what has ended. The last process of a command is always a child of this one.
func (cs *commands) collect() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	var members map[*command][]int
	if cs.reap() {
		members = cs.members()
	}
	// A process that has lost its mark and its parent could never be stopped with its command.
	keeper.Signal(members[nil], syscall.SIGKILL)
	for _, c := range cs.byID {
		switch {
		case !c.exited:
		case len(members[c]) == 0 && c.writes > 0:
			c.endsAfterWrites = true
		case len(members[c]) == 0:
			cs.finish(c)
		case !c.linger:
			cs.beginEnding(c)
		case !c.reported && !c.ending:
			c.reported = true
			cs.report(c)
			cs.line.Notify(Exited{Command: c.id, Status: c.status, Left: true})
		}
	}
}

func (cs *commands) finish(c *command) {
	delete(cs.byID, c.id)
	cs.report(c)
	cs.network.commandEnded(c.id)
	if c.reported {
		cs.line.Notify(Done{Command: c.id})
	} else {
		cs.line.Notify(Exited{Command: c.id, Status: c.status})
	}
	closeAll(c.namespace)
}

// signalGroup signals a command's process group. Until its leader is reaped, no other group can have its number.
func (cs *commands) signalGroup(id int, number syscall.Signal) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.byID[id]; c != nil && !c.exited {
		keeper.SignalGroup(c.pid, number)
	} else if c != nil {
		keeper.Signal(cs.members()[c], number)
	}
}

func (cs *commands) end(id int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	if c := cs.byID[id]; c != nil {
		cs.beginEnding(c)
	}
}

// killAll is for when the engine has gone, and so nothing guards the files any more.
func (cs *commands) killAll() {
	cs.mu.Lock()
	defer cs.mu.Unlock()
	for began := time.Now(); cs.reap() && time.Since(began) < keeper.GracePeriod; time.Sleep(time.Millisecond) {
		keeper.Signal(keeper.Descendants(os.Getpid()), syscall.SIGKILL)
	}
}

// beginEnding asks a command's processes to stop, and kills those that are left after the grace period.
func (cs *commands) beginEnding(c *command) {
	if c.ending {
		return
	}
	c.ending = true
	members := cs.members()[c]
	if c.terminal {
		keeper.Signal(members, syscall.SIGHUP) // an interactive shell ignores SIGTERM
	}
	keeper.Signal(members, syscall.SIGTERM, syscall.SIGCONT)
	began := time.Now()
	go func() {
		for pause := time.Millisecond; !cs.keepEnding(c, time.Since(began)); pause = min(2*pause, 50*time.Millisecond) {
			time.Sleep(pause)
		}
	}()
}

func (cs *commands) keepEnding(c *command, waited time.Duration) (ended bool) {
	cs.collect()
	cs.mu.Lock()
	defer cs.mu.Unlock()
	switch {
	case cs.byID[c.id] == nil:
		return true
	case waited > 5*keeper.GracePeriod: // a process is stuck in the kernel
		if !c.exited {
			c.status = syscall.WaitStatus(syscall.SIGKILL)
		}
		cs.finish(c)
		return true
	case waited > keeper.GracePeriod:
		keeper.Signal(cs.members()[c], syscall.SIGKILL)
	}
	return false
}
