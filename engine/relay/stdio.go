package relay

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"syscall"

	"belay/engine/internal/base/memory"
)

// ServeStdio is Serve on standard input and output, for a process that does nothing else.
//
// Each call passes through several goroutines, one after another. They run on one thread, since waking another
// thread takes longer than their work. That thread must not sleep in a read, so a client's pipe is made non-blocking.
func ServeStdio(ctx context.Context, token string) error {
	info, err := os.Stdin.Stat()
	if err != nil {
		return err
	}
	if info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 { // a terminal is shared with the shell
		return Serve(ctx, token, os.Stdin, os.Stdout)
	}
	if err := syscall.SetNonblock(syscall.Stdin, true); err != nil {
		return err
	}
	// NewFile sees whether a file is non-blocking. The output is too, if it is the same socket as the input.
	in := os.NewFile(uintptr(syscall.Stdin), "stdin")
	out := os.NewFile(uintptr(syscall.Stdout), "stdout")
	// This waits for the first call, so that it does not delay the list of tools.
	return serve(ctx, token, in, out, sync.OnceFunc(func() {
		runtime.GOMAXPROCS(1)
		memory.UnmapStartupPages()
	}))
}
