package inside

import (
	"encoding/gob"
	"errors"
	"net"
	"sync"

	"golang.org/x/sys/unix"
)

const maxFiles = 64 // in one message

// ErrClosed is returned once the other end has gone.
var ErrClosed = errors.New("the sandbox has ended")

var registerBodies = sync.OnceFunc(func() {
	for _, body := range []any{
		OpenView{}, CloseView{}, SetMasks{}, Start{}, Signal{}, End{}, Flush{}, Swept{}, Dial{},
		Exited{}, Done{}, Wrote{}, Unproxied{}, Connection{}, Unlisten{}, Reachable{}, Taken{}, Listen{},
	} {
		gob.Register(body)
	}
})

// Message is a request, a reply or a notice. It is sent as a gob, since JSON would change a name that is not UTF-8.
type Message struct {
	Request, ReplyTo uint64 // both are 0 in a notice
	Body             any
	Error            string
	FileCount        int

	files []int
}

// Files returns the descriptors that came with the message. The receiver closes them.
func (m *Message) Files() []int { return m.files }

// Line carries messages and descriptors both ways.
type Line struct {
	socket  *socket
	writing sync.Mutex
	out     *gob.Encoder

	mu      sync.Mutex
	last    uint64
	waiting map[uint64]chan *Message // nil once the line has closed
}

// NewLine returns a line on a unix stream socket. Someone must call Serve.
func NewLine(conn *net.UnixConn) *Line {
	registerBodies()
	s := &socket{conn: conn, control: make([]byte, unix.CmsgSpace(4*maxFiles))}
	return &Line{socket: s, out: gob.NewEncoder(s), waiting: map[uint64]chan *Message{}}
}

// Serve passes each request and notice to handle, in order, until the other end closes.
func (l *Line) Serve(handle func(*Message)) {
	in := gob.NewDecoder(l.socket)
	for {
		m := &Message{}
		if in.Decode(m) != nil || m.FileCount > len(l.socket.received) {
			break
		}
		m.files = l.socket.received[:m.FileCount:m.FileCount]
		l.socket.received = l.socket.received[m.FileCount:]
		if m.ReplyTo == 0 {
			handle(m)
			continue
		}
		l.mu.Lock()
		caller := l.waiting[m.ReplyTo]
		delete(l.waiting, m.ReplyTo)
		l.mu.Unlock()
		if caller != nil {
			caller <- m
		}
	}
	closeAll(l.socket.received...)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, caller := range l.waiting {
		close(caller)
	}
	l.waiting = nil
}

// Notify sends a notice. If the other end has gone, Serve notices it.
func (l *Line) Notify(body any, files ...int) { _ = l.send(&Message{Body: body}, files) }

// Ask sends a request and waits for the reply.
func (l *Line) Ask(body any, files ...int) (*Message, error) {
	replies := make(chan *Message, 1)
	l.mu.Lock()
	if l.waiting == nil {
		l.mu.Unlock()
		return nil, ErrClosed
	}
	l.last++
	request := l.last
	l.waiting[request] = replies
	l.mu.Unlock()
	if err := l.send(&Message{Request: request, Body: body}, files); err != nil {
		return nil, ErrClosed
	}
	switch reply := <-replies; {
	case reply == nil:
		return nil, ErrClosed
	case reply.Error != "":
		return nil, errors.New(reply.Error)
	default:
		return reply, nil
	}
}

// Reply answers a request. For a notice it does nothing.
func (l *Line) Reply(to *Message, body any, err error, files ...int) {
	if to.Request == 0 {
		return
	}
	reply := &Message{ReplyTo: to.Request, Body: body}
	if err != nil {
		reply.Error = err.Error()
	}
	_ = l.send(reply, files) // if the other end has gone, Serve notices it
}

func (l *Line) send(m *Message, files []int) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	m.FileCount, l.socket.sending = len(files), files
	return l.out.Encode(m)
}

// socket sends descriptors with the first bytes of their message, and queues those that arrive.
type socket struct {
	conn              *net.UnixConn
	control           []byte
	sending, received []int
}

func (s *socket) Write(p []byte) (int, error) {
	if len(s.sending) == 0 {
		return s.conn.Write(p)
	}
	rights := unix.UnixRights(s.sending...)
	s.sending = nil
	n, _, err := s.conn.WriteMsgUnix(p, rights, nil)
	if err != nil || n == len(p) {
		return n, err
	}
	rest, err := s.conn.Write(p[n:])
	return n + rest, err
}

func (s *socket) Read(p []byte) (int, error) {
	n, controlBytes, _, _, err := s.conn.ReadMsgUnix(p, s.control)
	if err != nil {
		return 0, err
	}
	if n == 0 {
		return 0, ErrClosed
	}
	messages, err := unix.ParseSocketControlMessage(s.control[:controlBytes])
	for i := range messages {
		files, _ := unix.ParseUnixRights(&messages[i]) // no other kind is ever sent
		s.received = append(s.received, files...)
	}
	return n, err
}

func closeAll(descriptors ...int) {
	for _, fd := range descriptors {
		_ = unix.Close(fd) // nothing was written through it
	}
}
