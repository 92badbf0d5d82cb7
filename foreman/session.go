package foreman

import (
	"context"
	"errors"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"time"
)

// SignIn adds credentials other than a password to the request that opens a
// session, which goes to Foreman's route for external logins.
type SignIn func(*http.Request) error

// errNoCredentials is a SignIn that failed. Like a refused login it is not
// repeated, since a Kerberos server locks accounts out too.
var errNoCredentials = errors.New("the provider cannot sign in to Foreman")

func endsLogins(err error) bool { return errors.Is(err, ErrLogin) || errors.Is(err, errNoCredentials) }

// outageMemory is how long a Foreman that could not be reached for a login is
// not tried again, so that a rack costs one time-out and not one for each host.
const outageMemory = 10 * time.Second

// session logs in once and then sends the cookie. A password check is the
// dearest part of a request, and failed ones lock the whole client address out.
type session struct {
	client *Client
	// turn is held by the one request that is logging in.
	turn chan struct{}
	// status is the reply to the request that logged in for a write. It goes with turn.
	status *answer

	mu          sync.Mutex
	current     *login
	failure     error
	failedAt    time.Time
	cookiesFail bool
}

// login is one accepted set of credentials.
type login struct {
	jar    *cookiejar.Jar
	worked bool // a request has been accepted on the cookie alone
}

func newSession(client *Client) *session {
	return &session{client: client, turn: make(chan struct{}, 1)}
}

func (s *session) send(ctx context.Context, req request) (answer, error) {
	for attempt := 0; ; attempt++ {
		current, reply, err := s.open(ctx, req)
		switch {
		case err != nil:
			return answer{}, err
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

// open returns the current login. If it had to log in, and req is a read that
// could serve for that, it also returns req's reply.
func (s *session) open(ctx context.Context, req request) (*login, *answer, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, nil, &Error{Method: req.method, Path: req.path, Cause: ctx.Err()}
	}
	if current, err := s.known(); current != nil && req.path == route("status") {
		return current, s.status, nil
	} else if current != nil || err != nil {
		return current, nil, err
	}

	first, isRequested := req, true
	switch {
	case s.client.config.SignIn != nil:
		first, isRequested = request{method: http.MethodGet, path: route("users", "extlogin")}, false
	case req.method != http.MethodGet:
		first, isRequested = request{method: http.MethodGet, path: route("status")}, false
	}
	jar, _ := cookiejar.New(nil) // it has no way to fail
	opened := &login{jar: jar}
	reply, _, err := s.exchange(ctx, first, opened)
	// No session is opened with a server of another API version, so no write reaches one.
	if err == nil && (!isRequested || reply.status == http.StatusUnauthorized || reply.foreignVersion() != "") {
		err = s.client.errorIn(first, reply)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if err != nil {
		if endsLogins(err) || errors.Is(err, ErrUnreachable) {
			s.failure, s.failedAt = err, time.Now()
		}
		return nil, nil, err
	}
	if reply.status < http.StatusInternalServerError {
		s.current = opened
	}
	if !isRequested {
		if first.path == route("status") {
			s.status = &reply
		}
		return opened, nil, nil
	}
	return opened, &reply, nil
}

func (s *session) known() (*login, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if endsLogins(s.failure) || time.Since(s.failedAt) < outageMemory {
		return nil, s.failure
	}
	return s.current, nil
}

func (s *session) drop(expired *login) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current == expired {
		s.current = nil
		// Behind some proxies no cookie works, and each try would count as a failed login.
		s.cookiesFail = !expired.worked
	}
}

func (s *session) exchange(ctx context.Context, req request, with *login) (reply answer, byCookie bool, err error) {
	built, err := s.client.newHTTPRequest(ctx, req)
	if err != nil {
		return answer{}, false, err
	}
	s.mu.Lock()
	cookiesFail := s.cookiesFail
	s.mu.Unlock()
	for _, cookie := range with.jar.Cookies(built.URL) {
		isSession := cookie.Name == "_session_id"
		if !isSession || !cookiesFail {
			built.AddCookie(cookie)
			byCookie = byCookie || isSession
		}
	}
	if !byCookie {
		if err := s.addCredentials(built); err != nil {
			return answer{}, false, &Error{Method: req.method, Path: req.path, Cause: errNoCredentials, Message: err.Error()}
		}
	}
	if reply, err = s.client.wire.send(built, req); err != nil {
		return answer{}, byCookie, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case reply.status != http.StatusUnauthorized:
		with.jar.SetCookies(built.URL, (&http.Response{Header: reply.header}).Cookies())
		with.worked = with.worked || byCookie
	case !byCookie:
		s.failure = s.client.errorIn(req, reply)
	}
	return reply, byCookie, nil
}

func (s *session) addCredentials(built *http.Request) error {
	config := s.client.config
	if config.SignIn != nil {
		return config.SignIn(built)
	}
	if config.Username != "" {
		built.SetBasicAuth(config.Username, config.Password)
	}
	return nil
}
