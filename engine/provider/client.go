package provider

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

const (
	// maxSilence is how long a provider may be silent. A model can think, or load, for minutes.
	maxSilence = 5 * time.Minute
	// maxStream bounds a response with its framing, which takes some 300 bytes a token.
	maxStream = 64 << 20
)

// client makes the HTTP requests. It follows no redirect, which would take the key along.
type client struct {
	stop       context.CancelCauseFunc
	maxSilence time.Duration
}

// Do returns only a successful response. It reports the others itself, as the SDKs do not read the errors
// of servers that are only compatible.
func (c *client) Do(request *http.Request) (*http.Response, error) {
	silence := time.AfterFunc(c.maxSilence, func() {
		c.stop(fmt.Errorf("the provider sent nothing for %v", c.maxSilence))
	})
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		silence.Stop()
		return nil, &unreachable{request.URL.Host, err}
	}
	if response.StatusCode != http.StatusOK {
		defer silence.Stop()
		defer func() { _ = response.Body.Close() }()
		return nil, refusalOf(response)
	}
	response.Body = &stream{ReadCloser: response.Body, client: c, silenceTimer: silence}
	return response, nil
}

type stream struct {
	io.ReadCloser
	client       *client
	silenceTimer *time.Timer
	size         int
}

func (s *stream) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	s.silenceTimer.Reset(s.client.maxSilence)
	s.size += n
	if s.size > maxStream {
		s.client.stop(fmt.Errorf("the provider sent more than %d bytes for one answer", maxStream))
	}
	return n, err
}
