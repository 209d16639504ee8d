package bar

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const checkTimeout = 30 * time.Second

// SelfTest runs command with each check's name as its last argument, prints a table, and reports whether
// all passed. Each has a process of its own because a wrong native call ends its process.
func SelfTest(ctx context.Context, table io.Writer, command, checks []string) bool {
	passed := true
	for _, name := range checks {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		cmd := exec.CommandContext(ctx, command[0], append(slices.Clone(command[1:]), name)...)
		var stderr strings.Builder
		cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
		output, err := cmd.Output()
		verdict := "ok"
		detail := strings.TrimSpace(string(output))
		switch {
		case ctx.Err() != nil:
			verdict = "FAILED"
			detail = "no answer in " + checkTimeout.String()
		case err != nil && detail == "":
			oneLine := strings.Join(strings.Fields(stderr.String()), " ")
			verdict = "CRASHED"
			detail = err.Error() + ": " + shorten(oneLine, 600)
		case err != nil:
			verdict = "FAILED"
		}
		cancel()
		passed = passed && err == nil
		fmt.Fprintf(table, "%-16s %-8s %s\n", name, verdict, detail)
	}
	return passed
}
