package cli

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"belay/engine/internal/e2e/rig"
	"belay/engine/internal/e2e/ui"
)

func runMake(t *testing.T, args ...string) {
	t.Helper()
	rig.NotQuick(t, "it builds a release")
	cmd := exec.Command(rig.Need(t, "make"), append(args, "VERSION=v9.8.7")...)
	cmd.Dir = rig.Checkout(t)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("make %q: %v\n%s", args, err, out)
	}
}

func TestAnInstalledBelay(t *testing.T) {
	r := rig.Prepare(t)
	prefix := filepath.Join(r.Root, "my programs")
	runMake(t, "install", "PREFIX="+prefix)
	useInstalled(r, prefix)

	runMake(t, "uninstall", "PREFIX="+prefix)
	rig.Must(t, filepath.WalkDir(prefix, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			t.Errorf("%s is left", path)
		}
		return err
	}))
}

func TestAnUnpackedArchive(t *testing.T) {
	r := rig.Prepare(t)
	platform, prefix := runtime.GOOS+"-"+runtime.GOARCH, filepath.Join(r.User, ".local")
	runMake(t, "dist", "DIST="+r.Root, "PLATFORMS="+platform)
	rig.Must(t, os.Mkdir(prefix, 0o755))
	r.Run("tar",
		"-xzf", filepath.Join(r.Root, "belay-v9.8.7-"+platform+".tar.gz"), "-C", prefix, "--strip-components=1")
	checkRelease(r, r.Root, prefix)
	useInstalled(r, prefix)
}

func useInstalled(r *rig.Rig, prefix string) {
	r.Program = filepath.Join(prefix, "bin", "belay")
	start(r, "--version")(0, "v9.8.7")
	r.Run("bash", "-ec", `. "$0"; complete -p belay`, filepath.Join(prefix, "share/bash-completion/completions/belay"))

	r.File("check", "#!/bin/sh\ngrep -q mended a.txt\n", 0o755)
	r.File("a.txt", "broken\n")
	r.Start()
	a := r.Agent("develop", "auto")
	a.Call("terminal_run", rig.Args{"command": "./check"}).OK("exitCode", 1)
	a.Call("files_edit", rig.Args{"path": "a.txt", "old": "broken", "new": "mended"}).OK()
	a.Call("exec_run", rig.Args{"argv": []string{"./check"}}).OK("exitCode", 0)
	useRun(r)
	r.Stop()

	useService(r, filepath.Join(prefix, "share/systemd/user/belay.service"))
}

// useService starts the unit's command, asks for a second link as a reload does, and opens that.
func useService(r *rig.Rig, unit string) {
	text, err := os.ReadFile(unit)
	rig.Must(r.T, err)
	if !strings.Contains(string(text), "\nOOMPolicy=continue\n") {
		r.T.Error("systemd would stop the service when one command runs out of memory")
	}
	line := regexp.MustCompile(`(?m)^ExecStart=(.*)`).FindStringSubmatch(string(text))[1]
	argv, err := shell.Fields(strings.NewReplacer("$$", "$", "%h", r.User).Replace(line), nil)
	rig.Must(r.T, err)
	service := exec.Command(argv[0], argv[1:]...)
	service.Env, service.Dir = r.Env, r.User
	rig.Must(r.T, service.Start())
	r.T.Cleanup(func() {
		rig.Must(r.T, service.Process.Signal(syscall.SIGTERM))
		rig.Must(r.T, service.Wait())
	})
	link := func(number int) string {
		var links []string
		rig.Until(r.T, "a link", func() bool {
			written, _ := os.ReadFile(filepath.Join(r.User, ".local/state/belay/links"))
			links = regexp.MustCompile(`http://\S+`).FindAllString(string(written), -1)
			return len(links) == number
		})
		return links[number-1]
	}
	link(1)
	rig.Must(r.T, service.Process.Signal(syscall.SIGUSR1))
	ui.Visit(r.T, link(2)).See("Ready for agents")
}
