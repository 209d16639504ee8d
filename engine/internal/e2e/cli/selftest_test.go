package cli

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"belay/bridge/selftest"
	"belay/engine/internal/e2e/rig"
)

func TestTheSelfTestPassesAndLeavesNothing(t *testing.T) {
	rig.Need(t, "curl")
	if runtime.GOOS == "linux" {
		rig.Need(t, "bwrap")
	}
	r := rig.Prepare(t)
	t.Log(start(r, "--self-test")(0, "ssh-key          ok", "proxy            ok", "undo-trash       ok"))
	for _, pattern := range []string{r.User + "/.cache/*", r.User + "/Library/Caches/*", r.Home} {
		if left, _ := filepath.Glob(pattern); len(left) > 0 {
			t.Errorf("it left %q", left)
		}
	}
}

func TestEachProbeOfTheSandboxFailsWithoutIt(t *testing.T) {
	rig.NotQuick(t, "it runs the whole self-test")
	rig.Need(t, "curl")
	if runtime.GOOS == "linux" {
		rig.Need(t, "bwrap")
	}
	options := selftest.Options{Program: rig.Binary(t), WithoutSandbox: true}
	home := rig.Scratch(t)
	t.Setenv("HOME", home)
	t.Setenv("XDG_CACHE_HOME", "")
	var table strings.Builder
	err := selftest.Run(t.Context(), &table, options)
	var passed []string
	for line := range strings.Lines(table.String()) {
		if fields := strings.Fields(line); fields[1] == "ok" {
			passed = append(passed, fields[0])
		}
	}
	if !errors.Is(err, selftest.ErrFailed) || strings.Join(passed, " ") != "sandbox command undo undo-trash" {
		t.Errorf("%v\n%s", err, &table)
	}
	if entries, _ := os.ReadDir(home); len(entries) != 1 {
		t.Errorf("it wrote outside the cache folder: %v", entries)
	}
}
