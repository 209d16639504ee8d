// Package wire is the private protocol on the agents' socket. Bodies cross it unescaped.
package wire

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"

	"belay/engine/internal/base/fault"
)

// MaxFrame is the most bytes that one frame may take.
const MaxFrame = 24 << 20

const (
	headerSize = 9
	maxParts   = 8
)

// Kind says what a frame's parts are.
type Kind byte

// A relay sends Challenge, gets Proof, sends Token, and then any number of Call and Cancel. The command
// line sends Command instead. Values are never reused, since a relay can outlive an upgrade.
const (
	Challenge Kind = iota + 1 // random bytes
	Proof                     // the engine's signature
	Token                     // the discovery token
	Call                      // tool, arguments
	Cancel                    // nothing
	Command                   // method, params
	Success                   // head, body, image, image type
	Failure                   // the same
	Asking                    // nothing; a Command now waits for the owner
	Run                       // a hostproto.RunRequest; belay run sends it instead of Command
	Ready                     // nothing; the engine waits for the run's streams
	Event                     // a hostproto.RunEvent
)

// Frame is one message. ID ties an answer or a Cancel to its call.
type Frame struct {
	Kind  Kind
	ID    uint32
	Parts [][]byte
}

// Part returns a part, or nil if the frame has too few.
func (f Frame) Part(i int) []byte {
	if i < len(f.Parts) {
		return f.Parts[i]
	}
	return nil
}

// Encode returns the frame's bytes: size, id, kind, and each part behind its size.
func (f Frame) Encode() ([]byte, error) {
	size := 0
	for _, part := range f.Parts {
		size += 4 + len(part)
	}
	if size > MaxFrame {
		return nil, tooLarge(size)
	}
	data := binary.BigEndian.AppendUint32(make([]byte, 0, headerSize+size), uint32(size))
	data = append(binary.BigEndian.AppendUint32(data, f.ID), byte(f.Kind))
	for _, part := range f.Parts {
		data = append(binary.BigEndian.AppendUint32(data, uint32(len(part))), part...)
	}
	return data, nil
}

var errMalformed = errors.New("a malformed frame")

func tooLarge(size int) error {
	return fault.LimitExceeded.Errorf("the message takes %d bytes; the limit is %d", size, MaxFrame)
}

// Read reads the next frame. It skips one that is too large, and returns its kind and id with LIMIT_EXCEEDED.
func Read(in *bufio.Reader) (Frame, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(in, header[:]); err != nil {
		return Frame{}, err
	}
	size := binary.BigEndian.Uint32(header[:])
	f := Frame{ID: binary.BigEndian.Uint32(header[4:]), Kind: Kind(header[8])}
	if size > MaxFrame {
		if _, err := in.Discard(int(size)); err != nil {
			return Frame{}, err
		}
		return f, tooLarge(int(size))
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(in, data); err != nil {
		return Frame{}, err
	}
	for len(data) > 0 {
		if len(data) < 4 || len(f.Parts) == maxParts || int(binary.BigEndian.Uint32(data)) > len(data)-4 {
			return Frame{}, errMalformed
		}
		end := 4 + int(binary.BigEndian.Uint32(data))
		f.Parts = append(f.Parts, data[4:end:end])
		data = data[end:]
	}
	return f, nil
}
