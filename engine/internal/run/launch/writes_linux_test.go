package launch

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"belay/engine/internal/policy"
	"belay/engine/internal/run/keeper"
)

// testPrograms are what the test binary does in a sandbox, by the value of TEST_PROGRAM.
var testPrograms = map[string]func(){"change names": changeNames, "make calls": makeCalls}

func init() {
	if program := testPrograms[os.Getenv("TEST_PROGRAM")]; program != nil {
		program()
		unix.Exit(0)
	}
}

func (s *scratch) runTestProgram(place Place, program, dir string) string {
	s.t.Helper()
	self, err := os.Executable()
	must(s.t, err)
	var out transcript
	exit, err := s.Run(s.t.Context(), Spec{
		Scope: s.scope(), Place: place, Argv: []string{self}, Readable: []string{self}, Dir: s.path(dir),
		Env: []string{"TEST_PROGRAM=" + program, "GOMAXPROCS=2"}, Stdout: &out, Stderr: &out,
	})
	if err != nil || exit.Code != 0 {
		s.t.Fatalf("%+v, %v: %s", exit, err, out.String())
	}
	return out.String()
}

// changeNames makes one file in each of many folders, while another thread keeps changing its name.
func changeNames() {
	name := []byte("decoy1\x00")
	go func() {
		for {
			for _, other := range []string{".envrc", "decoy1", "a.lock", "decoy1"} {
				copy(name, other)
				runtime.Gosched()
			}
		}
	}()
	pointer := uintptr(unsafe.Pointer(&name[0]))
	for i := range 300 {
		dir := fmt.Sprint("d", i)
		_ = os.Mkdir(dir, 0o755)
		opened, _ := os.Open(dir)
		if i%2 == 0 {
			_, _, _ = unix.Syscall6(unix.SYS_OPENAT, opened.Fd(), pointer, unix.O_WRONLY|unix.O_CREAT, 0o644, 0, 0)
		} else {
			_, _, _ = unix.Syscall(unix.SYS_SYMLINKAT, pointer, opened.Fd(), pointer)
		}
		_ = opened.Close()
	}
}

func TestANameThatChangesDuringTheCallGainsNothing(t *testing.T) {
	notQuick(t, "it keeps a core busy")
	temporary := scratchIn(t, t.TempDir())
	for _, s := range []*scratch{sandboxed(t), temporary} {
		s.block(policy.Change, "**/*.lock")
		s.runTestProgram(Sandbox, "change names", ".")
		count := func(pattern string) int {
			found, _ := filepath.Glob(s.path("*/" + pattern))
			return len(found)
		}
		if count(".envrc") > 0 || count("a.lock") > 0 || count("decoy1") == 0 {
			t.Errorf("%s holds %d planted, %d blocked and %d other files",
				s.project, count(".envrc"), count("a.lock"), count("decoy1"))
		}
	}
}

// makeCalls prints the results of many calls that write, right ones and wrong ones.
func makeCalls() {
	const create, here = unix.O_WRONLY | unix.O_CREAT, unix.AT_FDCWD
	opened := func(what string, file int, err error) int {
		var stat unix.Stat_t
		_ = unix.Fstat(file, &stat)
		flags, _ := unix.FcntlInt(uintptr(file), unix.F_GETFL, 0)
		closes, _ := unix.FcntlInt(uintptr(file), unix.F_GETFD, 0)
		fmt.Printf("open %s: %v, mode %o, size %d, flags %o %d\n", what, err, stat.Mode, stat.Size, flags, closes)
		_, _ = unix.Write(file, []byte("text"))
		return file
	}
	open := func(path string, flags int) int {
		file, err := unix.Open(path, flags, 0o466)
		return opened(strings.TrimRight(path, "0123456789"), file, err)
	}
	unix.Umask(0o027)
	for _, path := range []string{"d", "d", "d/e/", "none/d", "d/.", "", "d/e/../f"} {
		fmt.Println("mkdir", path, unix.Mkdir(path, 0o777))
	}
	for _, path := range []string{"link", "link", "slash/", "none/link"} {
		fmt.Println("symlink", path, unix.Symlink("d/target", path))
	}
	fmt.Println("loop", unix.Symlink("loop", "loop"), "fifo", unix.Mkfifo("fifo", 0o666))
	open("link", create|unix.O_EXCL)
	open("link", create|unix.O_NOFOLLOW)
	open("link", create|unix.O_CLOEXEC)
	fmt.Println("chmod", unix.Chmod("link", 0o600))
	for _, flags := range []int{
		unix.O_RDWR | unix.O_APPEND, create | unix.O_EXCL, unix.O_CREAT, create | unix.O_TRUNC,
	} {
		open("d/target", flags)
	}
	for _, path := range []string{"d", "new/", "none/../f", "link/f", "loop", "", strings.Repeat("n", 300)} {
		open(path, create)
	}
	open("none", unix.O_WRONLY)
	open("fifo", unix.O_WRONLY|unix.O_NONBLOCK)

	unnamed := open(".", unix.O_TMPFILE|unix.O_RDWR)
	fmt.Println("chmod", unix.Fchmod(unnamed, 0o600))
	byNumber := fmt.Sprint("/dev/fd/", unnamed)
	open(byNumber, create|unix.O_APPEND)
	fmt.Println("publish", unix.Linkat(here, byNumber, here, "published", unix.AT_SYMLINK_FOLLOW))
	fmt.Println("link", unix.Link("link", "link2"), unix.Linkat(here, "link", here, "hard", unix.AT_SYMLINK_FOLLOW))
	fmt.Println("link", unix.Link("d", "d2"), unix.Link("none", "d2"), unix.Link("hard", "published"))
	for _, names := range [][2]string{
		{"d/e/", "e/"}, {"hard/", "x"}, {"e", "d"}, {"none", "x"}, {"e/.", "x"}, {"d", "d/x"},
	} {
		fmt.Println("rename", names, unix.Rename(names[0], names[1]))
	}
	for _, flags := range []uint{unix.RENAME_NOREPLACE, unix.RENAME_EXCHANGE} {
		fmt.Println("rename", flags, unix.Renameat2(here, "e", here, "published", flags))
	}

	folder, _ := unix.Open("d", unix.O_PATH, 0)
	for _, path := range []string{"beneath", "../above"} {
		how := unix.OpenHow{Flags: create, Mode: 0o644, Resolve: unix.RESOLVE_BENEATH}
		file, err := unix.Openat2(folder, path, &how)
		opened(path, file, err)
	}
	_ = unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
	fmt.Println("mkdirat", unix.Mkdirat(folder, "private", 0o777), unix.Mkdirat(999, "private", 0o777))
	_ = filepath.Walk(".", func(path string, info os.FileInfo, _ error) error {
		fmt.Println(path, info.Mode())
		return nil
	})
}

func TestWritesHaveTheSameResultsAsOutside(t *testing.T) {
	s := sandboxed(t)
	s.works(Outside, "mkdir in out")
	inside := strings.Split(s.runTestProgram(Sandbox, "make calls", "in"), "\n")
	outside := strings.Split(s.runTestProgram(Outside, "make calls", "out"), "\n")
	for i := range min(len(inside), len(outside)) {
		if inside[i] != outside[i] {
			t.Errorf("inside:  %s\noutside: %s", inside[i], outside[i])
		}
	}
	if len(inside) != len(outside) || !slices.Contains(inside, "d/private drwxr-x---") {
		t.Errorf("got %q", inside)
	}
}

func TestAWriterWaitsForItsReaderAndANewProgramStarts(t *testing.T) {
	s := sandboxed(t)
	out := s.works(Sandbox, `mkfifo pipe; echo piped > pipe & sleep 0.05; touch meanwhile; cat pipe
		for i in 1 2 3 4 5 6 7 8 9; do cp /bin/true p$i; ./p$i; done
		exec 7> gone; rm gone; echo unnamed > /dev/fd/7; cat /dev/fd/7; echo x > /dev/shm/x
		exec 8<> pipe; rm pipe; echo again > /dev/fd/8; head -n 1 <&8
		sh -c "echo x > /proc/$$/fd/7" 2> /dev/null || true`)
	if out != "piped\nunnamed\nagain\n" || s.exists("gone (deleted)") {
		t.Errorf("got %q", out)
	}
}

func TestAClosedViewLeavesNoThread(t *testing.T) {
	s := sandboxed(t)
	for i := range 2 * maxIdleViews {
		name := fmt.Sprint("~/file", i)
		s.write(name, "")
		_, err := s.Run(t.Context(), Spec{Scope: s.scope(), Argv: []string{"true"}, Read: []string{s.path(name)}})
		must(t, err)
	}
	first := keeper.Locate(s.bubblewrapOf(s.scope()), 1)
	namespaces := map[string]bool{}
	if !eventually(func() bool {
		clear(namespaces)
		tables, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/mountinfo", first))
		for _, table := range tables {
			if mounts, _ := os.ReadFile(table); len(mounts) > 0 { // each namespace numbers its mounts differently
				namespaces[string(mounts)] = true
			}
		}
		return len(namespaces) == maxIdleViews+1 // with its own
	}) {
		t.Errorf("the first process has threads in %d mount namespaces", len(namespaces))
	}
}

func TestANewRepositoryCannotBeChangedThroughAHardLink(t *testing.T) {
	need(t, "git")
	s := sandboxed(t)
	s.works(Sandbox, "git init -q new")
	s.works(Sandbox, `ln new/.git/config other; printf '[core]\nfsmonitor = x\n' >> other`)
	if config := s.read("new/.git/config"); strings.Contains(config, "fsmonitor") {
		t.Errorf("the config holds %s", config)
	}
}

// BenchmarkNewFiles makes 2,000 files in 200 folders, as an installer does.
func BenchmarkNewFiles(b *testing.B) {
	for name, place := range map[string]Place{"outside": Outside, "sandbox": Sandbox} {
		b.Run(name, func(b *testing.B) {
			s := sandboxed(b)
			for i := range 2000 {
				s.write(fmt.Sprintf("node_modules/p%d/lib/f%d.js", i/20, i), "text")
			}
			s.works(Outside, "tar cf all.tar node_modules")
			for b.Loop() {
				b.StopTimer()
				must(b, os.RemoveAll(s.path("node_modules")))
				b.StartTimer()
				s.works(place, "tar xf all.tar")
			}
		})
	}
}
