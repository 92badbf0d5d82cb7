package foreman

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"time"

	"terraform-provider-foreman/internal/keyed"
)

// SignIn adds credentials other than a password to the headers of the request that opens a session,
// which goes to Foreman's route for external logins. If it fails, it is tried again after a pause.
type SignIn func(*http.Request) error

// ErrSignInRefused stops all further tries if a SignIn returns it: a Kerberos server locks accounts out too.
var ErrSignInRefused = errors.New("the credentials were refused")

// loginRetryDelay is how long a failed login is not tried again, so that an
// outage costs a rack one timeout, and not one for each host.
const loginRetryDelay = 10 * time.Second

func isRefusedLogin(err error) bool {
	return errors.Is(err, ErrLogin) || errors.Is(err, ErrSignInRefused)
}

// session logs in once and then sends the cookie. A password check is the slowest
// part of a request, and failed ones make Foreman lock the client's address out.
type session struct {
	client *Client

	// loginLock is held by the one request that is logging in. It guards statusReply.
	loginLock keyed.Mutex
	// statusReply is the reply to the request that logged in for a write.
	statusReply *response

	mu          sync.Mutex
	current     *login
	hasLoggedIn bool
	failure     error
	failedAt    time.Time
	cookiesFail bool
}

// login is one accepted set of credentials.
type login struct {
	jar          *cookiejar.Jar
	cookieWorked bool // a request has been accepted on the cookie alone
}

func (s *session) send(ctx context.Context, req request) (response, error) {
	for attempt := 0; ; attempt++ {
		current, reply, err := s.open(ctx, req)
		switch {
		case err != nil:
			return response{}, err
		case reply != nil:
			return *reply, nil
		}
		result, byCookie, err := s.exchange(ctx, req, current)
		if err != nil || result.status != http.StatusUnauthorized || !byCookie || attempt > 0 {
			return result, err
		}
		// The session has expired. Foreman did not act, so even a write may be sent again.
		s.drop(current)
	}
}

// open returns the current login. If logging in has also answered req, it returns that reply too.
func (s *session) open(ctx context.Context, req request) (*login, *response, error) {
	unlock, err := s.loginLock.Lock(ctx)
	if err != nil {
		return nil, nil, req.fail(0, ctx.Err(), "")
	}
	defer unlock()
	current, err := s.currentLogin()
	switch {
	case current != nil && req.path == route("status"):
		return current, s.statusReply, nil
	case current != nil || err != nil:
		return current, nil, err
	}
	return s.logIn(ctx, req)
}

// logIn sends the credentials: with req itself if that is a read, or else with a separate one.
func (s *session) logIn(ctx context.Context, req request) (*login, *response, error) {
	first := req
	isSeparate := s.client.config.SignIn != nil || req.method != http.MethodGet
	if s.client.config.SignIn != nil {
		first = request{method: http.MethodGet, path: route("users", "extlogin")}
	} else if isSeparate {
		first = request{method: http.MethodGet, path: route("status")}
	}
	jar, _ := cookiejar.New(nil) // it cannot fail
	opened := &login{jar: jar}
	reply, _, err := s.exchange(ctx, first, opened)
	// No session is opened with a server of another API version, so no write reaches one.
	if err == nil && (isSeparate || reply.status == http.StatusUnauthorized || reply.unsupportedVersion() != "") {
		err = s.client.errorIn(first, reply)
	}
	if isRefusedLogin(err) || errors.Is(err, ErrUnreachable) {
		s.recordFailure(err)
	}
	if err != nil {
		return nil, nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if reply.status < http.StatusInternalServerError {
		s.current = opened
		s.hasLoggedIn = true
	}
	if !isSeparate {
		return opened, &reply, nil
	}
	if first.path == route("status") {
		s.statusReply = &reply
	}
	return opened, nil, nil
}

// currentLogin returns the login, or the failure that rules one out for now, or neither.
func (s *session) currentLogin() (*login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isRefusedLogin(s.failure) || time.Since(s.failedAt) < loginRetryDelay {
		return nil, s.failure
	}
	return s.current, nil
}

func (s *session) recordFailure(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !isRefusedLogin(s.failure) {
		s.failure = err
		s.failedAt = time.Now()
	}
}

func (s *session) drop(expired *login) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == expired {
		s.current = nil
		// Behind some proxies no cookie works, and each try would count as a failed login.
		s.cookiesFail = !expired.cookieWorked
	}
}

func (s *session) exchange(ctx context.Context, req request, with *login) (reply response, byCookie bool, err error) {
	built, err := s.client.newHTTPRequest(ctx, req)
	if err != nil {
		return response{}, false, err
	}
	byCookie = s.addCookies(built, with)
	if !byCookie {
		if err := s.addCredentials(built, req); err != nil {
			return response{}, false, err
		}
	}
	reply, err = s.client.sender.send(built, req)
	switch {
	case err != nil:
		return response{}, byCookie, err
	case reply.status != http.StatusUnauthorized:
		s.mu.Lock()
		defer s.mu.Unlock()
		with.jar.SetCookies(built.URL, (&http.Response{Header: reply.header}).Cookies())
		with.cookieWorked = with.cookieWorked || byCookie
	case !byCookie:
		s.recordFailure(s.client.errorIn(req, reply))
	}
	return reply, byCookie, nil
}

func (s *session) addCookies(built *http.Request, from *login) (hasSession bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cookie := range from.jar.Cookies(built.URL) {
		isSession := cookie.Name == "_session_id"
		if !isSession || !s.cookiesFail {
			built.AddCookie(cookie)
			hasSession = hasSession || isSession
		}
	}
	return hasSession
}

func (s *session) addCredentials(built *http.Request, req request) error {
	config := s.client.config
	if config.SignIn == nil {
		if config.Username != "" {
			built.SetBasicAuth(config.Username, config.Password)
		}
		return nil
	}

	// The Kerberos library takes no context, so an interrupt leaves it running on a copy.
	ctx := built.Context()
	signed := built.Clone(ctx)
	done := make(chan error, 1)
	go func() { done <- s.signIn(signed, req) }()
	select {
	case err := <-done:
		built.Header = signed.Header
		return err
	case <-ctx.Done():
		return req.fail(0, ctx.Err(), "")
	}
}

func (s *session) signIn(built *http.Request, req request) error {
	err := s.client.config.SignIn(built)
	if err == nil {
		return nil
	}
	cause := fmt.Errorf("cannot sign in to Foreman: %w", err)
	s.mu.Lock()
	// Credentials that have worked may work again, so callers treat this like an outage.
	if s.hasLoggedIn && !isRefusedLogin(err) {
		cause = fmt.Errorf("%w, because signing in again failed: %w", ErrUnreachable, err)
	}
	s.mu.Unlock()
	failure := req.fail(0, cause, "")
	s.recordFailure(failure)
	return failure
}
