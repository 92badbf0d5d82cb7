package foreman

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// maxReplySize is far above the largest page that the client asks for, and holds a host that inherits large parameters from every side.
const maxReplySize = 64 << 20

var (
	errTooLarge = fmt.Errorf("the reply is larger than the limit of %d MiB", maxReplySize>>20)
	errTimedOut = errors.New("no reply came")
	errNotSent  = errors.New("the request was not sent")
)

// response is a reply, read in full.
type response struct {
	status int
	header http.Header
	body   []byte
}

// sender sends requests: a few at a time, each within a time and a size limit,
// and again if it is a read that failed for a transient reason.
type sender struct {
	config   Config
	slots    chan struct{}
	retrying *retryablehttp.Client
}

type timeoutKey struct{}

func newSender(config Config) *sender {
	s := &sender{config: config, slots: make(chan struct{}, config.MaxConcurrent)}
	s.retrying = &retryablehttp.Client{
		HTTPClient: &http.Client{
			Transport: s,
			// A redirect would turn a write into a read that seems to succeed.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		RetryMax:     4,
		RetryWaitMin: 100 * time.Millisecond,
		RetryWaitMax: 5 * time.Second,
		CheckRetry:   shouldRetry,
		Backoff: func(least, most time.Duration, attempt int, received *http.Response) time.Duration {
			return min(most, retryablehttp.DefaultBackoff(least, most, attempt, received))
		},
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return s
}

// shouldRetry leaves out 500, which from Foreman is seldom transient,
// and a timeout, which another request would only make worse.
func shouldRetry(ctx context.Context, received *http.Response, err error) (bool, error) {
	if err != nil {
		return ctx.Err() == nil && !errors.Is(err, errTimedOut) && !errors.Is(err, errTooLarge) && !isUntrusted(err) && !isTLSAlert(err), nil
	}
	return received.StatusCode == http.StatusTooManyRequests || received.StatusCode > http.StatusNotImplemented, nil
}

func isUntrusted(err error) bool {
	_, is := errors.AsType[*tls.CertificateVerificationError](err)
	return is
}

// isTLSAlert reports whether the server sent a TLS alert, which crypto/tls reports as a "remote error".
func isTLSAlert(err error) bool {
	network, is := errors.AsType[*net.OpError](err)
	return is && network.Op == "remote error"
}

func (s *sender) send(built *http.Request, req request) (response, error) {
	built = built.WithContext(context.WithValue(built.Context(), timeoutKey{}, req.timeout))
	if req.id != "" {
		built.Header.Set("X-Request-Id", req.id)
	}
	var received *http.Response
	var err error
	if req.method == http.MethodGet {
		received, err = s.retrying.Do(&retryablehttp.Request{Request: built})
	} else {
		received, err = s.retrying.HTTPClient.Do(built)
	}
	if err != nil {
		return response{}, s.failure(built.Context(), req, err)
	}
	defer func() { _ = received.Body.Close() }()
	body, err := io.ReadAll(received.Body)
	return response{status: received.StatusCode, header: received.Header, body: body}, err
}

// RoundTrip reads the whole body, so that the slot and the time limit cover it.
func (s *sender) RoundTrip(built *http.Request) (*http.Response, error) {
	if built.Context().Err() != nil {
		return nil, errNotSent
	}
	select {
	case s.slots <- struct{}{}:
		defer func() { <-s.slots }()
	case <-built.Context().Done():
		return nil, errNotSent
	}
	timeout, _ := built.Context().Value(timeoutKey{}).(time.Duration)
	timeout = cmp.Or(timeout, s.config.Timeout)
	ctx, cancel := context.WithTimeout(built.Context(), timeout)
	defer cancel()

	start, status := time.Now(), 0
	if s.config.Observe != nil {
		defer func() { s.config.Observe(ctx, built.Method, built.URL.Path, status, time.Since(start)) }()
	}
	received, err := s.config.Transport.RoundTrip(built.WithContext(ctx))
	if err == nil {
		status = received.StatusCode
		err = bufferBody(received)
	}
	switch {
	case err == nil:
		return received, nil
	case ctx.Err() != nil && built.Context().Err() == nil:
		return nil, fmt.Errorf("%w within %s", errTimedOut, timeout)
	default:
		return nil, err
	}
}

func bufferBody(received *http.Response) error {
	stream := received.Body
	defer func() { _ = stream.Close() }()
	if received.ContentLength > maxReplySize {
		return errTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(stream, maxReplySize+1))
	if len(body) > maxReplySize {
		return errTooLarge
	}
	received.Body = io.NopCloser(bytes.NewReader(body))
	return err
}

func (s *sender) failure(ctx context.Context, req request, err error) *Error {
	network, isNetwork := errors.AsType[*net.OpError](err)
	neverSent := errors.Is(err, errNotSent) || isUntrusted(err) || isNetwork && (network.Op == "dial" || network.Op == "proxyconnect")
	failure := req.fail(0, ErrUnreachable, "")
	failure.outcomeUnknown = !neverSent
	failure.mayStillRun = !neverSent
	// The outer error only repeats the method and the URL.
	failure.Message = fmt.Sprintf("%s: %v", s.config.URL, cmp.Or(errors.Unwrap(err), err))
	switch {
	case ctx.Err() != nil:
		failure.Cause = ctx.Err()
		failure.Message = ""
	case errors.Is(err, errTimedOut):
		failure.Cause = ErrTimeout
	case isUntrusted(err):
		failure.Cause = ErrUntrusted
	case isTLSAlert(err):
		failure.Cause = ErrHandshake
	case errors.Is(err, errTooLarge):
		failure.Cause = ErrNotForeman
		failure.mayStillRun = false
	}
	return failure
}
