package standin

import (
	"net/http"
	"strings"
	"time"
)

const (
	sessionCookie = "_session_id"
	lockOutTime   = 5 * time.Minute
)

type session struct {
	userID  int
	expires time.Time
}

type failedLogins struct {
	count int
	last  time.Time
}

type logins struct {
	sessions map[string]session
	failures map[string]failedLogins // by the caller's address
	// registrations holds the bearer tokens that open /register.
	registrations map[string]session
	// hasSecret has the users who have a secret to sign those with.
	hasSecret map[int]bool
	checked   int
}

func newLogins() logins {
	return logins{sessions: map[string]session{}, failures: map[string]failedLogins{}, registrations: map[string]session{}, hasSecret: map[int]bool{}}
}

func init() {
	handle("GET /api/status", anyUser, func(c *call) *reply {
		return success(object{"result": "ok", "status": http.StatusOK, "version": c.options.Version, "api_version": 2})
	})
	handle("GET /api/users/extlogin", anyUser, func(*call) *reply { return plain(http.StatusNoContent, "") })
	handle("GET /api/current_user", anyUser, func(c *call) *reply { return success(c.showView(c.user)) })
}

// PasswordLogins counts the passwords and access tokens checked so far, right or wrong.
func (s *Server) PasswordLogins() (count int) {
	s.locked(func() { count = s.logins.checked })
	return count
}

func (c *call) authenticate() *reply {
	if cookie, err := c.request.Cookie(sessionCookie); err == nil {
		if open, known := c.logins.sessions[cookie.Value]; known {
			return c.resumeSession(cookie.Value, open)
		}
	}
	failures := c.logins.failures[c.remoteIP()]
	if c.now.Sub(failures.last) >= lockOutTime {
		failures.count = 0
	}
	if limit := asInt(c.setting("failed_login_attempts_limit")); limit > 0 && failures.count >= limit {
		return failure(http.StatusUnauthorized, "Too many tries, please try again in a few minutes.")
	}
	login, password, given := c.request.BasicAuth()
	if given {
		c.logins.checked++
		c.cost += costLogin
		c.user = c.checkPassword(login, password)
	}
	if c.user == nil {
		c.logins.failures[c.remoteIP()] = failedLogins{failures.count + 1, c.now}
		return failure(http.StatusUnauthorized, "Unable to authenticate user "+login)
	}
	c.user.set("last_login_on", c.now)
	id := c.randomHex()
	c.extendSession(id)
	c.header.Add("Set-Cookie", sessionCookie+"="+id+"; path=/; HttpOnly; SameSite=Lax")
	return nil
}

// An expired cookie is refused even beside valid credentials.
func (c *call) resumeSession(id string, open session) *reply {
	c.user = c.find("users", open.userID)
	if c.user == nil || c.user.flag("disabled") || !c.now.Before(open.expires) {
		delete(c.logins.sessions, id)
		return plain(http.StatusUnauthorized, "")
	}
	c.extendSession(id)
	return nil
}

func (c *call) extendSession(id string) {
	c.logins.sessions[id] = session{c.user.id, c.now.Add(c.minutes("idle_timeout"))}
}

func (c *call) checkPassword(login, password string) *record {
	user := c.findBy("users", "lower_login", strings.ToLower(login))
	if user == nil || user.flag("disabled") || password == "" {
		return nil
	}
	for _, token := range c.where("personal_access_tokens", "user_id", user.id) {
		if token.text("secret") == password && c.tokenActive(token) {
			token.set("last_used_at", c.now)
			return user
		}
	}
	if user.text("password") != password {
		return nil
	}
	return user
}

func (c *call) tokenActive(token *record) bool {
	expires, limited := token.get("expires_at").(time.Time)
	return !token.flag("revoked") && (!limited || c.now.Before(expires))
}
