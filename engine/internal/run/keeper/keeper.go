// Package keeper is the small process that stands between the engine and every program that it starts,
// except those in a Linux sandbox, for which package inside does the same.
// It is the belay binary run again. It reports how the program ended, and it ends the program's whole
// tree when its line to the engine closes, which also happens when the engine is killed.
package keeper

import (
	"encoding/json"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// The keeper's descriptors. Its own stderr is kept apart from the program's, so that the engine can tell
// a sandbox that failed to start from a program that printed an error.
const (
	lineFD = 3 + iota
	stderrFD
	firstExtraFD
)

// GracePeriod is how long a tree has to end by itself before it is killed.
const GracePeriod = time.Second

// StartRequest is the engine's first message. Signal numbers for the program's process group follow it.
type StartRequest struct {
	Path     string
	Argv     [][]byte // bytes, because JSON would change a string that is not UTF-8
	Env      [][]byte
	Dir      string
	Extra    int  // how many descriptors the program gets from 3 up
	Terminal bool // its stdin becomes its controlling terminal
	Linger   bool
}

// Started is the keeper's first message.
type Started struct {
	PID   int // as the keeper sees it
	Error string
}

// Ended is the keeper's last message.
type Ended struct {
	Status syscall.WaitStatus
	Left   bool // processes that the program started live on
}

// Bytes converts strings for a StartRequest.
func Bytes(texts []string) (raw [][]byte) {
	for _, text := range texts {
		raw = append(raw, []byte(text))
	}
	return raw
}

// Texts is the reverse of Bytes.
func Texts(raw [][]byte) (texts []string) {
	for _, b := range raw {
		texts = append(texts, string(b))
	}
	return texts
}

// Run carries out one StartRequest and returns when nothing that it started is left.
func Run() error {
	syscall.CloseOnExec(lineFD)
	line := os.NewFile(lineFD, "line")
	in := json.NewDecoder(line)
	out := json.NewEncoder(line)
	var order StartRequest
	if err := in.Decode(&order); err != nil {
		return err
	}
	children := make(chan os.Signal, 1)
	stop := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	// Catching these also resets them for the program, if the engine was started under nohup.
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)

	t, err := start(&order)
	if err != nil {
		return out.Encode(Started{Error: err.Error()})
	}
	// If the engine cannot receive this it is gone, which the reader below notices.
	_ = out.Encode(Started{PID: t.pid})
	go func() {
		var number int
		for in.Decode(&number) == nil {
			t.signals <- syscall.Signal(number)
		}
		stop <- syscall.SIGHUP
	}()

	stopped := t.await(children, stop, func() bool { t.reap(); return t.exited })
	if stopped || !order.Linger || !t.alive() {
		t.end(order.Terminal)
		return out.Encode(Ended{Status: t.status})
	}
	_ = out.Encode(Ended{Status: t.status, Left: true})
	t.await(children, stop, func() bool { return !t.alive() })
	t.end(order.Terminal)
	return nil
}

func start(order *StartRequest) (*tree, error) {
	t := &tree{signals: make(chan syscall.Signal)}
	env, err := t.trackOrphans(Texts(order.Env))
	if err != nil {
		return nil, err
	}
	files := []uintptr{0, 1, stderrFD}
	for i := range order.Extra {
		files = append(files, uintptr(firstExtraFD+i))
	}
	for _, fd := range files[2:] {
		syscall.CloseOnExec(int(fd))
		defer syscall.Close(int(fd)) //nolint:errcheck // the program has its own copy
	}
	// A session of its own keeps Ctrl-C from the keeper, and the owner's terminal from the program.
	t.pid, err = syscall.ForkExec(order.Path, Texts(order.Argv), &syscall.ProcAttr{
		Dir: order.Dir, Env: env, Files: files,
		Sys: &syscall.SysProcAttr{Setsid: true, Setctty: order.Terminal},
	})
	return t, err
}
