package loopback

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func TestOnlyTheOwnersOtherProgramsPassAsPeers(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	check := func(who string, want bool) {
		t.Helper()
		conn, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = conn.Close() }()
		if err := CheckPeer(conn); (err == nil) != want {
			t.Errorf("%s: %v", who, err)
		}
	}
	own, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = own.Close() }()
	check("this process", false)

	users := []*syscall.Credential{nil}
	if os.Geteuid() == 0 {
		users = append(users, &syscall.Credential{Uid: 65534, Gid: 65534})
	}
	for _, user := range users {
		script := fmt.Sprintf("cat </dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)
		program := exec.CommandContext(t.Context(), "/bin/bash", "-c", script)
		program.Dir, program.SysProcAttr = "/", &syscall.SysProcAttr{Credential: user}
		if err := program.Start(); err != nil {
			t.Fatal(err)
		}
		check(fmt.Sprint("a program of the user ", user), user == nil)
		_ = program.Wait() // it ends with the connection
	}
}
