package launch

import (
	"slices"
	"strings"
	"testing"
	"time"

	"belay/engine/internal/base/environ"
)

func TestTheLoginProfileIsHeard(t *testing.T) {
	need(t, "bash")
	s := newScratch(t)
	s.write("~/tools/mytool", "#!/bin/sh\necho mine\n")
	s.write("~/.bash_profile", "echo welcome\nexport PATH=~/tools:.:$PATH TWO='a\nb' BELAY_X=1\n")
	for name, value := range map[string]string{
		"HOME": s.user, "PATH": "/usr/bin:/bin", "SHELL": "/bin/bash", "BELAY_HOME": "/x",
	} {
		t.Setenv(name, value)
	}
	env := overlay(nil, askShell("/bin/bash", without(s.Environ(), []string{"PATH"}), patience))
	if environ.Get(env, "TWO") != "a\nb" {
		t.Fatalf("got %q", env)
	}
	l := New(s.home)
	if path, err := l.LookPath("mytool"); path != s.path("~/tools/mytool") {
		t.Errorf("found %q: %v", path, err)
	}
	if slices.ContainsFunc(l.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "BELAY_") }) {
		t.Error("a BELAY_ variable is passed on")
	}
}

func TestAProfileThatHangsIsGivenUp(t *testing.T) {
	s := newScratch(t)
	s.write("shell", "#!/bin/sh\nsleep 600\n")
	if env := askShell(s.path("shell"), s.Environ(), 50*time.Millisecond); env != nil {
		t.Errorf("got %q", env)
	}
}

func TestMergePaths(t *testing.T) {
	for _, c := range [][3]string{
		{"/usr/bin:/bin", "/opt/brew:/usr/bin:/bin", "/opt/brew:/usr/bin:/bin"},
		{"/venv:/usr/bin", "/opt/brew:/usr/bin", "/venv:/opt/brew:/usr/bin"},
		{".:/a::bin:/a", "", "/a"},
		{"", "", systemPath},
	} {
		if got := mergePaths(c[0], c[1]); got != c[2] {
			t.Errorf("%q and %q gave %q", c[0], c[1], got)
		}
	}
}
