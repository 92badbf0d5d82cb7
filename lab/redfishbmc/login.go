package redfishbmc

import (
	"crypto/rand"
	"fmt"
	"net/http"
)

type accounts struct {
	users []*user
	// own is the account in Config.
	own      *user
	failures int
	logins   int
	sessions map[string]*session // by token
}

type session struct {
	path     string
	requests int
	user     *user
}

func (b *BMC) sessionsPath() string { return b.resources[rootPath].link("Links", "Sessions") }

// checkPassword returns nil for a login that fails.
func (b *BMC) checkPassword(username, password string) *user {
	account := b.userNamed(username)
	switch {
	case account == nil:
	case account.refusals > 0:
		account.refusals--
		account.failuresInARow++
	case b.isLocked(account) || !account.enabled || password != account.password:
		account.failuresInARow++
	default:
		account.failuresInARow = 0
		return account
	}
	b.accounts.failures++
	return nil
}

// callerOf returns nil for a request that is not authenticated.
func (b *BMC) callerOf(r request) *user {
	if username, password, basic := r.BasicAuth(); basic && b.quirks.SessionsOnly {
		return nil
	} else if basic {
		return b.checkPassword(username, password)
	}
	token := r.Header.Get("X-Auth-Token")
	open := b.accounts.sessions[token]
	if open == nil {
		return nil
	}
	open.requests++
	if open.requests == b.quirks.SessionRequests {
		delete(b.accounts.sessions, token)
	}
	return open.user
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
	account := b.checkPassword(r.body.text("UserName"), r.body.text("Password"))
	if account == nil {
		return b.unauthorized()
	}
	if b.quirks.MaxSessions > 0 && len(b.accounts.sessions) >= b.quirks.MaxSessions {
		return refuse(http.StatusServiceUnavailable, "IDRAC.2.8.RAC0218", "The maximum number of user sessions is reached.")
	}
	b.accounts.logins++
	token, path := rand.Text(), fmt.Sprintf("%s/%d", r.path, b.accounts.logins)
	b.accounts.sessions[token] = &session{path: path, user: account}
	return response{
		status: http.StatusCreated,
		header: map[string]string{"X-Auth-Token": token, "Location": path},
		body:   object{"@odata.id": path, "UserName": account.name},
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
