package launch

import (
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"

	"belay/engine/internal/base/fault"
	"belay/engine/internal/policy"
	"belay/engine/internal/run/proxy"
)

// owner allows the destinations of the first command that asks, and refuses those of all others.
type owner struct {
	mu    sync.Mutex
	links int
	asked []string
}

type asker struct {
	*owner
	number int
}

func (asker) Decide(policy.Destination) policy.Decision { return policy.Decision{Verdict: policy.Ask} }

func (asker) Record(policy.Destination, string, policy.Decision) error { return nil }

func (a asker) Ask(_ context.Context, d policy.Destination, _ string) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.asked = append(a.asked, fmt.Sprint(a.number, " ", d))
	if len(a.asked) > 1 {
		return fault.UserDenied.Errorf("denied")
	}
	return nil
}

func (o *owner) questions() []string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return slices.Clone(o.asked)
}

func networked(t *testing.T) (*scratch, *owner) {
	t.Helper()
	need(t, "python3")
	s, o := sandboxed(t), &owner{}
	s.NewLink = func(*Scope, []string) *proxy.Link {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.links++
		return proxy.NewLink(t.Context(), asker{o, o.links}, nil)
	}
	s.write("get.py", `import socket, sys
try: print(socket.create_connection((sys.argv[1], sys.argv[2])).recv(9).decode())
except OSError as e: print(type(e).__name__)`)
	s.write("serve.py", `import socket, sys
family = socket.AF_INET6 if ":" in sys.argv[1] else socket.AF_INET
s = socket.create_server((sys.argv[1], int(sys.argv[2])), family=family)
print(s.getsockname()[1], flush=True)
s.accept()[0].send(b"inside")
s.accept()[0].send(b"inside")
s.close()
sys.stdin.read()`)
	return s, o
}

// greet starts a service of the owner's.
func greet(t *testing.T, address string) (port int) {
	t.Helper()
	listener := listen(t, "tcp", address)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			_, _ = io.WriteString(conn, "outside")
			_ = conn.Close()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestEachCommandAsksForTheOwnersServiceItself(t *testing.T) {
	notQuick(t, "it starts Python three times")
	s, o := networked(t)
	port := greet(t, "127.0.0.1:0")
	get := fmt.Sprint("python3 get.py localhost ", port)
	first, second := s.shell(t, Spec{}), s.shell(t, Spec{})
	if got := first.run(get) + second.run(get) + first.run(get); strings.Count(got, "outside") != 2 {
		t.Errorf("got %q", got)
	}
	want := []string{fmt.Sprint("1 localhost:", port), fmt.Sprint("2 localhost:", port)}
	if got := o.questions(); !slices.Equal(got, want) {
		t.Errorf("asked %q", got)
	}
	second.EndCommand()
	if len(first.Report().Refused) != 0 || len(second.Report().Refused) != 1 {
		t.Errorf("refused: %v and %v", first.Report().Refused, second.Report().Refused)
	}
}

func TestAPortWithNoServiceAsksNothingAndATakenOneIsTaken(t *testing.T) {
	notQuick(t, "it starts Python twice")
	s, o := networked(t)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	must(t, free.Close())
	out := s.works(Sandbox, fmt.Sprint("python3 get.py 127.0.0.1 ", free.Addr().(*net.TCPAddr).Port))
	if out != "ConnectionRefusedError\n" || len(o.questions()) > 0 {
		t.Errorf("got %q, asked %q", out, o.questions())
	}
	out, _ = s.try(Sandbox, fmt.Sprint("python3 serve.py 0.0.0.0 ", greet(t, "127.0.0.1:0")))
	if !strings.Contains(out, "Address already in use") {
		t.Errorf("got %s", out)
	}
}

func TestAServerIsReachedByTheOwnerAndTheWorkspaceUntilItCloses(t *testing.T) {
	notQuick(t, "it waits for closed ports to be noticed")
	s, o := networked(t)
	for _, host := range []string{"127.0.0.1", "::1"} {
		input, typed := io.Pipe()
		var out transcript
		_, err := s.Start(t.Context(), Spec{
			Scope: s.scope(), Argv: []string{"python3", "serve.py", host, "0"},
			Stdin: input, Stdout: &out, Stderr: &out,
		})
		must(t, err)
		out.await(t, "\n")
		port := strings.TrimSpace(out.String())
		conn, err := net.Dial("tcp", net.JoinHostPort(host, port))
		must(t, err)
		greeting, _ := io.ReadAll(conn)
		number := conn.RemoteAddr().(*net.TCPAddr).Port
		must(t, conn.Close())
		if string(greeting) != "inside" || !s.Listens("one", number) || s.Listens("two", number) {
			t.Errorf("%s: got %q", host, greeting)
		}
		other := s.scope()
		other.Session = "two"
		if got := s.shell(t, Spec{Scope: other}).run("python3 get.py " + host + " " + port); got != "inside\n" {
			t.Errorf("%s: another session got %q", host, got)
		}
		// The server has closed its socket, and its process lives on.
		if !eventually(func() bool { return !s.Listens("one", number) }) {
			t.Fatalf("%s: the port stays open", host)
		}
		listen(t, "tcp", net.JoinHostPort(host, port))
		must(t, typed.Close())
	}
	if asked := o.questions(); len(asked) > 0 {
		t.Errorf("asked %q", asked)
	}
}

func TestOffFilteredAndOpen(t *testing.T) {
	notQuick(t, "it starts Python in three sandboxes")
	s, o := networked(t)
	// To the sandbox, this address is another machine's.
	direct := fmt.Sprint("python3 get.py 127.0.0.2 ", greet(t, "127.0.0.2:0"))
	local := fmt.Sprint("python3 get.py 127.0.0.1 ", greet(t, "127.0.0.1:0"))
	const own = `python3 -c 'import socket as s; l = s.create_server(("127.0.0.1", 0))
s.create_connection(l.getsockname())'`
	for _, c := range []struct {
		folder policy.Folder
		place  Place
		script string
		want   string
	}{
		{policy.Folder{}, Sandbox, direct, "ConnectionRefusedError\n"},
		{policy.Folder{Network: new(false)}, Sandbox, local, "ConnectionRefusedError\n"},
		{policy.Folder{Network: new(false)}, Sandbox, own, ""},
		{policy.Folder{NetworkOpen: new(true)}, Sandbox, direct, "outside\n"},
		{policy.Folder{NetworkOpen: new(true)}, ReadOnly, local, "OSError\n"},
	} {
		s.rules.Folders = map[string]policy.Folder{s.project: c.folder}
		if got := s.works(c.place, c.script); got != c.want || len(o.questions()) > 0 {
			t.Errorf("%s: got %q, asked %q", c.script, got, o.questions())
		}
	}
}
