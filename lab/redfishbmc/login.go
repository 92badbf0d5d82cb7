package redfishbmc

import (
	"crypto/rand"
	"fmt"
	"net/http"
)

type accounts struct {
	username, password       string
	failures, failuresInARow int
	logins                   int
	sessions                 map[string]*session // by token
}

type session struct {
	path     string
	requests int
}

func (b *BMC) sessionsPath() string { return b.resources[rootPath].link("Links", "Sessions") }

func (b *BMC) checkPassword(username, password string) bool {
	a := &b.accounts
	locked := b.quirks.LockAfter > 0 && a.failuresInARow >= b.quirks.LockAfter
	if locked || username != a.username || password != a.password {
		a.failures++
		a.failuresInARow++
		return false
	}
	a.failuresInARow = 0
	return true
}

func (b *BMC) authenticated(r request) bool {
	if username, password, basic := r.BasicAuth(); basic {
		return !b.quirks.SessionsOnly && b.checkPassword(username, password)
	}
	token := r.Header.Get("X-Auth-Token")
	open := b.accounts.sessions[token]
	if open == nil {
		return false
	}
	open.requests++
	if open.requests == b.quirks.SessionRequests {
		delete(b.accounts.sessions, token)
	}
	return true
}

func (b *BMC) unauthorized() response {
	reply := refuse(http.StatusUnauthorized, "NoValidSession", "There is no valid session established with the implementation.")
	switch {
	case b.quirks.NoChallenge:
	case b.quirks.SessionsOnly:
		reply.header = map[string]string{"WWW-Authenticate": `X-Auth-Token realm="Redfish"`}
	default:
		reply.header = map[string]string{"WWW-Authenticate": `Basic realm="Redfish"`}
	}
	return reply
}

func (b *BMC) logIn(r request) response {
	if !b.checkPassword(r.body.text("UserName"), r.body.text("Password")) {
		return b.unauthorized()
	}
	if b.quirks.MaxSessions > 0 && len(b.accounts.sessions) >= b.quirks.MaxSessions {
		return refuse(http.StatusServiceUnavailable, "IDRAC.2.8.RAC0218", "The maximum number of user sessions is reached.")
	}
	b.accounts.logins++
	token, path := rand.Text(), fmt.Sprintf("%s/%d", r.path, b.accounts.logins)
	b.accounts.sessions[token] = &session{path: path}
	return response{
		status: http.StatusCreated,
		header: map[string]string{"X-Auth-Token": token, "Location": path},
		body:   object{"@odata.id": path, "UserName": b.accounts.username},
	}
}

func (b *BMC) logOut(r request) response {
	for token, open := range b.accounts.sessions {
		if open.path == r.path {
			delete(b.accounts.sessions, token)
			return done
		}
	}
	if b.resources[r.path] != nil {
		return notAllowed
	}
	return notFound
}
