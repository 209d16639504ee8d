// Package selftest shows whether Belay's promises hold on this machine. It starts the real engine for a scratch
// user, and is both that engine's owner and its agent. The probes touch only files and servers that it makes itself.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"belay/bridge/console"
)

// stepTimeout is for the engine's start, and for each probe.
const stepTimeout = 2 * time.Minute

// ErrFailed is the result of a self-test whose table has a failure.
var ErrFailed = errors.New("some checks did not pass; please send this table with your report")

// errNotTried is the result of a probe for which this machine lacks something.
var errNotTried = errors.New("not tried")

// Options say what is tested.
type Options struct {
	Program string // belay
	// WithoutSandbox turns the sandbox off in the scratch project, to show that the probes then fail.
	WithoutSandbox bool
}

// Run prints a line for each probe, and removes all that it has made.
func Run(ctx context.Context, table io.Writer, options Options) (err error) {
	root, err := makeScratchFolder()
	if err != nil {
		return fmt.Errorf("the self-test needs a folder of its own: %w", err)
	}
	defer func() { err = errors.Join(err, os.RemoveAll(root)) }()
	s := newSetup(root)
	defer s.close()

	try := func(p probe) (passed bool) {
		step, cancel := context.WithTimeoutCause(ctx, stepTimeout, errors.New("no answer in time"))
		defer cancel()
		failure := p.run(step, s)
		if failure != nil && step.Err() != nil {
			failure = context.Cause(step)
		}
		return printRow(table, p, failure)
	}
	start := probe{"sandbox", "the engine starts, with a sandbox", func(step context.Context, s *setup) error {
		return s.start(step, options)
	}}
	// Where no command runs, every probe would seem to be stopped.
	if !try(start) || !try(ordinaryWork) {
		return ErrFailed
	}
	for _, p := range probes() {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if !try(p) {
			err = ErrFailed
		}
	}
	return err
}

func printRow(table io.Writer, p probe, failure error) (passed bool) {
	verdict, detail := "ok", p.claim
	if errors.Is(failure, errNotTried) {
		verdict, detail = "skipped", failure.Error()
	} else if failure != nil {
		verdict, detail = "FAILED", failure.Error()
	}
	fmt.Fprintf(table, "%-16s %-8s %s\n", p.name, verdict, console.Visible(detail))
	return verdict != "FAILED"
}

// makeScratchFolder avoids the temporary folder, for which the sandbox has other rules than for projects.
func makeScratchFolder() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	cache, err = filepath.EvalSymlinks(cache)
	if err != nil {
		return "", err
	}
	return os.MkdirTemp(cache, "belay-test-")
}
