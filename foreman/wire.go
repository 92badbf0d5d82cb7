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

// maxReplySize is far above the largest page that the client asks for.
const maxReplySize = 16 << 20

var (
	errTooLarge = fmt.Errorf("the reply is larger than the limit of %d MiB", maxReplySize>>20)
	errTimedOut = errors.New("no reply came in time")
	errNotSent  = errors.New("the request was not sent")
)

// answer is a reply, read in full.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// wire sends requests: a few at a time, each within a time and a size limit,
// and again if it is a read that failed for a passing reason.
type wire struct {
	config   Config
	slots    chan struct{}
	retrying *retryablehttp.Client
}

type timeoutKey struct{}

func newWire(config Config) *wire {
	w := &wire{config: config, slots: make(chan struct{}, config.MaxConcurrent)}
	w.retrying = &retryablehttp.Client{
		// A redirect would turn a write into a read that seems to succeed.
		HTTPClient:   &http.Client{Transport: w, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }},
		RetryMax:     4,
		RetryWaitMin: 100 * time.Millisecond,
		RetryWaitMax: 5 * time.Second,
		CheckRetry:   worthRepeating,
		Backoff: func(least, most time.Duration, attempt int, response *http.Response) time.Duration {
			return min(most, retryablehttp.DefaultBackoff(least, most, attempt, response))
		},
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	return w
}

// worthRepeating leaves out 500, which from Foreman is seldom a passing fault,
// and a time-out, which another request would only make worse.
func worthRepeating(ctx context.Context, response *http.Response, err error) (bool, error) {
	if err != nil {
		return ctx.Err() == nil && !errors.Is(err, errTimedOut) && !errors.Is(err, errTooLarge) && !untrusted(err) && !alerted(err), nil
	}
	return response.StatusCode == http.StatusTooManyRequests || response.StatusCode > http.StatusNotImplemented, nil
}

func untrusted(err error) bool {
	_, is := errors.AsType[*tls.CertificateVerificationError](err)
	return is
}

// alerted reports whether the server sent a TLS alert, which crypto/tls wraps so.
func alerted(err error) bool {
	network, is := errors.AsType[*net.OpError](err)
	return is && network.Op == "remote error"
}

func (w *wire) send(built *http.Request, req request) (answer, error) {
	built = built.WithContext(context.WithValue(built.Context(), timeoutKey{}, req.timeout))
	var response *http.Response
	var err error
	if req.method == http.MethodGet {
		response, err = w.retrying.Do(&retryablehttp.Request{Request: built})
	} else {
		response, err = w.retrying.HTTPClient.Do(built)
	}
	if err != nil {
		return answer{}, w.failure(built.Context(), req, err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return answer{status: response.StatusCode, header: response.Header, body: body}, err
}

// RoundTrip reads the whole body, so that the slot and the time limit cover it.
func (w *wire) RoundTrip(built *http.Request) (*http.Response, error) {
	if built.Context().Err() != nil {
		return nil, errNotSent
	}
	select {
	case w.slots <- struct{}{}:
		defer func() { <-w.slots }()
	case <-built.Context().Done():
		return nil, errNotSent
	}
	timeout, _ := built.Context().Value(timeoutKey{}).(time.Duration)
	timeout = cmp.Or(timeout, w.config.Timeout)
	ctx, cancel := context.WithTimeout(built.Context(), timeout)
	defer cancel()

	start, status := time.Now(), 0
	if w.config.Observe != nil {
		defer func() { w.config.Observe(ctx, built.Method, built.URL.Path, status, time.Since(start)) }()
	}
	response, err := w.config.Transport.RoundTrip(built.WithContext(ctx))
	if err == nil {
		status = response.StatusCode
		err = buffer(response)
	}
	switch {
	case err == nil:
		return response, nil
	case ctx.Err() != nil && built.Context().Err() == nil:
		return nil, fmt.Errorf("%w (request_timeout is %s)", errTimedOut, timeout)
	default:
		return nil, err
	}
}

func buffer(response *http.Response) error {
	stream := response.Body
	defer func() { _ = stream.Close() }()
	if response.ContentLength > maxReplySize {
		return errTooLarge
	}
	body, err := io.ReadAll(io.LimitReader(stream, maxReplySize+1))
	if len(body) > maxReplySize {
		return errTooLarge
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return err
}

func (w *wire) failure(ctx context.Context, req request, err error) *Error {
	network, isNetwork := errors.AsType[*net.OpError](err)
	neverSent := errors.Is(err, errNotSent) || untrusted(err) || isNetwork && (network.Op == "dial" || network.Op == "proxyconnect")
	failure := &Error{Method: req.method, Path: req.path, Cause: ErrUnreachable, outcomeUnknown: !neverSent, unanswered: !neverSent}
	// The outer error only repeats the method and the URL.
	failure.Message = fmt.Sprintf("%s: %v", w.config.URL, cmp.Or(errors.Unwrap(err), err))
	switch {
	case ctx.Err() != nil:
		failure.Cause, failure.Message = ctx.Err(), ""
	case untrusted(err):
		failure.Cause = ErrUntrusted
	case alerted(err):
		failure.Cause = ErrHandshake
	case errors.Is(err, errTooLarge):
		failure.Cause, failure.unanswered = ErrNotForeman, false
	}
	return failure
}
