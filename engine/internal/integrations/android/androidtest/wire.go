package androidtest

import (
	"context"
	"encoding/binary"
	"io"
	"net"
	"slices"
	"strings"
	"sync"

	"belay/engine/internal/integrations/android/adb"
)

const (
	wireVersion = 0x01000001 // has no checksums
	maxPayload  = 256 << 10
)

type header struct {
	Command              [4]byte
	Arg0, Arg1           uint32
	Length, Check, Magic uint32
}

func (p *Phone) listen(address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	plugged, unplug := context.WithCancel(context.Background())
	p.Serial = listener.Addr().String()
	p.Unplug = unplug
	context.AfterFunc(plugged, func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			context.AfterFunc(plugged, func() { _ = conn.Close() })
			go (&cable{conn: conn, phone: p, plugged: plugged}).serve()
		}
	}()
	return nil
}

// cable is the device's end of one connection from an adb server.
type cable struct {
	conn    net.Conn
	phone   *Phone
	plugged context.Context
	sending sync.Mutex
}

func (c *cable) send(command string, arg0, arg1 uint32, data []byte) {
	h := header{Command: [4]byte([]byte(command)), Arg0: arg0, Arg1: arg1, Length: uint32(len(data))}
	h.Magic = ^binary.LittleEndian.Uint32(h.Command[:])
	message, _ := binary.Append(nil, binary.LittleEndian, h)
	c.sending.Lock()
	defer c.sending.Unlock()
	_, _ = c.conn.Write(append(message, data...))
}

func (c *cable) serve() {
	streams := map[uint32]*stream{} // both ends call a stream by the same number
	for {
		var h header
		if binary.Read(c.conn, binary.LittleEndian, &h) != nil {
			return
		}
		data := make([]byte, h.Length)
		if _, err := io.ReadFull(c.conn, data); err != nil {
			return
		}
		const token, publicKey = 1, 3
		switch command, s := string(h.Command[:]), streams[h.Arg0]; {
		case command == "CNXN" && c.phone.State == adb.Online:
			c.send("CNXN",
				wireVersion, maxPayload,
				[]byte(
					"device::ro.product.name=fake;ro.product.model=Fake_Phone;"+
						"ro.product.device=fake;features=shell_v2,cmd"))
		case c.phone.State == "unauthorized" && (command == "CNXN" || h.Arg0 != publicKey):
			c.send("AUTH", token, 0, make([]byte, 20))
		case command == "OPEN":
			s = &stream{cable: c, id: h.Arg0, taken: make(chan struct{}, 1)}
			s.life, s.end = context.WithCancel(c.plugged)
			s.input, s.feed = io.Pipe()
			streams[s.id] = s
			c.send("OKAY", s.id, s.id, nil)
			go s.serve(strings.TrimRight(string(data), "\x00"))
		case s == nil:
		case command == "OKAY":
			s.taken <- struct{}{}
		case command == "WRTE":
			go func() {
				_, _ = s.feed.Write(data)
				c.send("OKAY", s.id, s.id, nil)
			}()
		case command == "CLSE":
			s.end()
			_ = s.feed.Close()
			delete(streams, s.id)
		}
	}
}

// stream is one service in use.
type stream struct {
	cable *cable
	id    uint32
	taken chan struct{}
	life  context.Context
	end   func()
	input *io.PipeReader
	feed  *io.PipeWriter
}

func (s *stream) serve(service string) {
	kind, line, _ := strings.Cut(service, ":")
	stdout, stderr, status := s.cable.phone.shell(s.life, line, s.input)
	_ = s.input.Close()
	reply := slices.Concat(stdout, stderr)
	if strings.HasPrefix(kind, "shell,v2") {
		reply = slices.Concat(packet(1, stdout), packet(2, stderr), packet(3, []byte{status}))
	}
	for part := range slices.Chunk(reply, maxPayload) {
		if s.life.Err() != nil {
			return
		}
		s.cable.send("WRTE", s.id, s.id, part)
		select {
		case <-s.taken:
		case <-s.life.Done():
		}
	}
	s.cable.send("CLSE", s.id, s.id, nil)
}

func packet(stream byte, data []byte) []byte {
	if len(data) == 0 {
		return nil
	}
	return append(binary.LittleEndian.AppendUint32([]byte{stream}, uint32(len(data))), data...)
}
