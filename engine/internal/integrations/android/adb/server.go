// Package adb talks to the user's adb server over its socket. That saves one process for each call, tells a lost
// device from a failed command, and never restarts a server of another version as the adb program would.
package adb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"belay/engine/internal/base/clip"
	"belay/engine/internal/base/fault"
)

// Errors that callers tell apart.
var (
	ErrNoServer = fault.Failed.Errorf("the adb server does not answer; the owner can start it with `adb start-server`")
	ErrLost     = fault.TargetNotFound.Errorf(
		"the device went away during the call; belay_android_list shows whether it is back")
)

// Server is the address of an adb server.
type Server struct{ network, address string }

// At returns the server that the adb program would use in this environment.
func At(getenv func(string) string) Server {
	kind, address, _ := strings.Cut(getenv("ADB_SERVER_SOCKET"), ":")
	switch {
	case kind == "":
		host := cmp.Or(getenv("ANDROID_ADB_SERVER_ADDRESS"), "127.0.0.1")
		port := cmp.Or(getenv("ANDROID_ADB_SERVER_PORT"), "5037")
		return Server{"tcp", net.JoinHostPort(host, port)}
	case kind == "localfilesystem" || kind == "local":
		return Server{"unix", address}
	case !strings.Contains(address, ":"):
		return Server{kind, "127.0.0.1:" + address}
	}
	return Server{kind, address}
}

// withConnection asks for each service in turn and hands the connection to use. It ends when ctx does.
func (s Server) withConnection(ctx context.Context, use func(net.Conn) error, services ...string) error {
	conn, err := (&net.Dialer{}).DialContext(ctx, s.network, s.address)
	if err != nil {
		return cmp.Or(context.Cause(ctx), ErrNoServer)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	for _, service := range services {
		if err == nil {
			err = request(conn, service)
		}
	}
	if err == nil {
		err = use(conn)
	}
	if _, told := errors.AsType[*fault.Error](err); err == nil || told {
		return err
	}
	return cmp.Or(context.Cause(ctx), ErrLost)
}

func request(conn net.Conn, service string) error {
	if len(service) > 0xffff {
		return fault.LimitExceeded.Errorf("the command is too long for adb")
	}
	if _, err := fmt.Fprintf(conn, "%04x%s", len(service), service); err != nil {
		return err
	}
	var status [4]byte
	if _, err := io.ReadFull(conn, status[:]); err != nil || string(status[:]) == "OKAY" {
		return err
	}
	why, err := readText(conn)
	switch {
	case err != nil:
		return err
	case strings.Contains(why, "not found"), strings.Contains(why, "no device"), strings.Contains(why, "offline"):
		return ErrLost
	}
	return fault.Failed.Errorf("adb refused: %s. The device must be online and run Android 8 or later",
		clip.Line(why, 200))
}

func readText(r io.Reader) (string, error) {
	var length [4]byte
	if _, err := io.ReadFull(r, length[:]); err != nil {
		return "", err
	}
	n, err := strconv.ParseUint(string(length[:]), 16, 16)
	if err != nil {
		return "", fault.Failed.Errorf("another program answers on adb's port")
	}
	text := make([]byte, n)
	_, err = io.ReadFull(r, text)
	return string(text), err
}

// Ask returns the answer to one of the server's own services, such as host:version.
func (s Server) Ask(ctx context.Context, service string) (answer string, err error) {
	err = s.withConnection(ctx, func(conn net.Conn) (err error) {
		answer, err = readText(conn)
		return err
	}, service)
	return answer, err
}

// Online is the State of a device that takes commands.
const Online = "device"

// Device is one connection of a device. It does not follow its serial to whatever is attached next.
type Device struct {
	Serial    string
	State     string // Online, "offline", "unauthorized" …
	Model     string
	Transport string
	server    Server
}

// Devices lists the attached devices.
func (s Server) Devices(ctx context.Context) ([]Device, error) {
	list, err := s.Ask(ctx, "host:devices-l")
	return s.parseDevices(list), err
}

// A serial found by mDNS may hold a space, so the state ends it.
var deviceLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^(\S.*?) +(device|offline|unauthorized|authorizing|connecting|no ` +
		`permissions|bootloader|recovery|rescue|sideload|detached|host|unknown)( .*)?$`)
})

func (s Server) parseDevices(list string) (devices []Device) {
	for _, match := range deviceLine().FindAllStringSubmatch(list, -1) {
		device := Device{Serial: match[1], State: match[2], server: s}
		for field := range strings.FieldsSeq(match[3]) {
			switch name, value, _ := strings.Cut(field, ":"); name {
			case "model":
				device.Model = strings.ReplaceAll(value, "_", " ")
			case "transport_id":
				device.Transport = value
			}
		}
		devices = append(devices, device)
	}
	return devices
}
