package transport

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"terraform-provider-foreman/power"
)

const logoutTimeout = 5 * time.Second

type session struct{ link, token string }

// do sends a request as the user. Basic authentication costs no request of its
// own and leaves nothing to close, so a session is only for a BMC or an endpoint
// that asks for one. A password that was refused is never sent again: BMCs lock
// the account after as few as three failures.
func (c *Client) do(ctx context.Context, r request) (Reply, error) {
	if c.loginRefused != nil {
		return Reply{}, NoEffect(c.loginRefused)
	}
	reply, err := c.sendLoggedIn(ctx, r)
	if reply.status == http.StatusUnauthorized && HadNoEffect(err) && (c.session != nil || !c.needsSession && rulesOutBasic(reply)) {
		c.needsSession, c.session = true, nil // a session can expire early
		reply, err = c.sendLoggedIn(ctx, r)
	}
	if errors.Is(err, power.ErrLogin) {
		if reply.status == http.StatusUnauthorized && !c.needsSession && reply.header.Get("WWW-Authenticate") == "" {
			err = fmt.Errorf("%w. If they are right, %w", err, power.ErrMayNeedSession)
		}
		c.loginRefused = err
	}
	return reply, err
}

// rulesOutBasic is true for a challenge that offers only other schemes. No
// challenge at all proves nothing: BMCs that take Basic also hide it from
// browsers, and there a session would be a second failed login.
func rulesOutBasic(reply Reply) bool {
	challenge := strings.ToLower(strings.Join(reply.header.Values("WWW-Authenticate"), ","))
	return challenge != "" && !strings.Contains(challenge, "basic")
}

func (c *Client) sendLoggedIn(ctx context.Context, r request) (Reply, error) {
	if c.needsSession && c.session == nil {
		if err := c.logIn(ctx); err != nil {
			return Reply{}, NoEffect(err)
		}
	}
	return c.send(ctx, r)
}

func (c *Client) logIn(ctx context.Context) error {
	var root ServiceRoot
	if reply, err := c.send(ctx, request{method: http.MethodGet, link: RootPath, anonymous: true}); err == nil {
		_ = decode(reply.body, &root) // without the link, the standard path is used
	} else if RefusalIn(err).Status == 0 {
		return err
	}
	body, err := json.Marshal(map[string]string{"UserName": c.endpoint.Username, "Password": c.endpoint.Password})
	if err != nil {
		return err
	}
	// An interrupt waits a little for the reply, which holds the token that is needed to close the session.
	loginCtx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(logoutTimeout, cancel) })()

	sessions := cmp.Or(root.Links.Sessions.String(), RootPath+"SessionService/Sessions")
	reply, err := c.send(loginCtx, request{method: http.MethodPost, link: sessions, body: body, anonymous: true})
	if errors.Is(err, errConnectionLost) {
		// Never retried: the password may have been refused, or a session opened.
		return fmt.Errorf("%w: the reply to the login was lost. Check the network", power.ErrUnreachable)
	} else if err != nil {
		return err
	}
	token := reply.header.Get("X-Auth-Token")
	if token == "" {
		return fmt.Errorf("%w: it does not accept Basic authentication, and gave no session token", power.ErrUnsupported)
	}
	c.Redact(token)
	c.session = &session{link: location(reply), token: token}
	return nil
}

// Close ends the session, if there is one.
func (c *Client) Close() error {
	if c.session == nil {
		return nil
	}
	defer func() { c.session = nil }()
	ctx, cancel := context.WithTimeout(context.Background(), logoutTimeout)
	defer cancel()
	pace := NewBackoff(logoutTimeout)
	for try := 1; ; try++ {
		reply, err := c.send(ctx, request{method: http.MethodDelete, link: c.session.link})
		if err == nil || RefusalIn(err).HasStatus(http.StatusUnauthorized, http.StatusNotFound) {
			return nil
		}
		if try == maxTries || pace.WaitAtLeast(ctx, reply.RetryAfter()) != nil {
			return fmt.Errorf("closing the session: %w", err)
		}
	}
}
