package redfish

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/stmcginnis/gofish"

	"terraform-provider-foreman/power"
)

const (
	rootPath      = "/redfish/v1/"
	logoutTimeout = 5 * time.Second
)

// do sends a request as the user. Basic authentication costs no request of its
// own and leaves nothing to close, so a session is only for a BMC or an endpoint
// that asks for one. A password that was refused is never sent again: BMCs lock
// the account after as few as three failures.
func (c *client) do(ctx context.Context, r request) (reply, error) {
	if c.loginRefused != nil {
		return reply{}, notDone(c.loginRefused)
	}
	answer, err := c.sendLoggedIn(ctx, r)
	if answer.status == http.StatusUnauthorized && wasNotDone(err) && (c.session != nil || !c.needsSession && rulesOutBasic(answer)) {
		c.needsSession, c.session = true, nil // a session can vanish early
		answer, err = c.sendLoggedIn(ctx, r)
	}
	if errors.Is(err, power.ErrLogin) {
		if answer.status == http.StatusUnauthorized && !c.needsSession && answer.header.Get("WWW-Authenticate") == "" {
			err = fmt.Errorf("%w. If they are right, the BMC may have Basic authentication turned off: set redfish_session = true beside them", err)
		}
		c.loginRefused = err
	}
	return answer, err
}

// rulesOutBasic is true for a challenge that offers only other schemes. No
// challenge at all proves nothing: BMCs that take Basic also hide it from
// browsers, and there a session would be a second failed login.
func rulesOutBasic(answer reply) bool {
	challenge := strings.ToLower(strings.Join(answer.header.Values("WWW-Authenticate"), ","))
	return challenge != "" && !strings.Contains(challenge, "basic")
}

func (c *client) sendLoggedIn(ctx context.Context, r request) (reply, error) {
	if c.needsSession && c.session == nil {
		if err := c.logIn(ctx); err != nil {
			return reply{}, notDone(err)
		}
	}
	return c.send(ctx, r)
}

func (c *client) logIn(ctx context.Context) error {
	var root serviceRoot
	if answer, err := c.send(ctx, request{method: http.MethodGet, link: rootPath, anonymous: true}); err == nil {
		_ = decode(answer.body, &root) // without the link, the standard path will do
	} else if refusalIn(err).status == 0 {
		return err
	}
	body, err := json.Marshal(map[string]string{"UserName": c.endpoint.Username, "Password": c.endpoint.Password})
	if err != nil {
		return err
	}
	// An interrupt waits a little for the reply, which holds the only means to close the session.
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(logoutTimeout, cancel) })()

	sessions := cmp.Or(root.Links.Sessions.String(), rootPath+"SessionService/Sessions")
	answer, err := c.send(lingering, request{method: http.MethodPost, link: sessions, body: body, anonymous: true})
	if errors.Is(err, errDropped) {
		// Not to be tried again: the password may have been refused, or a session opened.
		return fmt.Errorf("%w: the reply to the login was lost. Check the network", power.ErrUnreachable)
	} else if err != nil {
		return err
	}
	token := answer.header.Get("X-Auth-Token")
	if token == "" {
		return fmt.Errorf("%w: it takes no Basic authentication, and gave no session token", power.ErrUnsupported)
	}
	c.hide(token)
	c.session = &gofish.Session{ID: location(answer), Token: token}
	return nil
}

// Close ends the session, if there is one.
func (c *client) Close() error {
	if c.session == nil {
		return nil
	}
	defer func() { c.session = nil }()
	ctx, cancel := context.WithTimeout(context.Background(), logoutTimeout)
	defer cancel()
	wait := newWait(logoutTimeout)
	for try := 1; ; try++ {
		answer, err := c.send(ctx, request{method: http.MethodDelete, link: c.session.ID})
		if err == nil || refusalIn(err).is(http.StatusUnauthorized, http.StatusNotFound) {
			return nil
		}
		if try == readTries || !wait.pause(ctx, answer) {
			return fmt.Errorf("closing the session: %w", err)
		}
	}
}
