package machine

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"
)

// Foreman is how a machine reaches Foreman's public routes.
type Foreman struct {
	URL    string
	Client *http.Client
}

// A provisioning template tells the installer where to report back.
var builtLink = regexp.MustCompile(`/unattended/built(?:\?token=([0-9a-f-]+))?`)

// fetchTemplate returns "" unless the MAC's host is armed.
func (f Foreman) fetchTemplate(ctx context.Context, mac string) string {
	template, ok := f.call(ctx, http.MethodGet, "provision", url.Values{"mac": {mac}}, "")
	if !ok {
		return ""
	}
	return template
}

func tokenIn(template string) (token string, armed bool) {
	link := builtLink.FindStringSubmatch(template)
	if link == nil {
		return "", false
	}
	return link[1], true
}

func (f Foreman) call(ctx context.Context, method, route string, query url.Values, body string) (reply string, ok bool) {
	if f.Client == nil {
		return "", false
	}
	request, err := http.NewRequestWithContext(ctx, method, f.URL+"/unattended/"+route+"?"+query.Encode(), strings.NewReader(body))
	if err != nil {
		return "", false
	}
	request.Header.Set("Content-Type", "text/plain")
	response, err := f.Client.Do(request)
	if err != nil {
		return "", false
	}
	defer func() { _ = response.Body.Close() }()
	text, err := io.ReadAll(response.Body)
	return string(text), err == nil && response.StatusCode < http.StatusMultipleChoices
}

type install struct {
	token string
	timer *time.Timer
}

// Installing reports whether an install is under way.
func (m *Machine) Installing() (installing bool) {
	m.with(func() { installing = m.install != nil })
	return installing
}

// FinishInstall ends the install that is under way, if there is one, now.
func (m *Machine) FinishInstall() { m.with(func() { m.finishInstall(m.install) }) }

func (m *Machine) startInstall(token string) {
	started := &install{token: token}
	m.install = started
	m.unbootable = m.breakNextInstall || m.BreakReinstall && m.data && m.erasures == 0
	m.breakNextInstall = false
	m.erase()
	m.setPortOpen(m.Startup != nil && m.Startup.InstallerAnswers)
	m.Log.add(m.Name, InstallStarted)
	if m.InstallTime >= 0 {
		started.timer = time.AfterFunc(m.InstallTime, func() { m.with(func() { m.finishInstall(started) }) })
	}
}

func (m *Machine) abortInstall() {
	if m.install != nil && m.install.timer != nil {
		m.install.timer.Stop()
	}
	m.install = nil
	m.abortWipe()
}

func (m *Machine) finishInstall(ending *install) {
	if ending == nil || ending != m.install {
		return
	}
	m.abortInstall()
	query := url.Values{"token": {ending.token}}
	if ending.token == "" {
		query = url.Values{"mac": {m.MAC}}
	}
	// Logged first, so that whoever learns of the end from Foreman finds it in the log.
	if failure := m.nextFailure; failure != "" {
		m.nextFailure = ""
		m.Log.add(m.Name, InstallFailed)
		m.Foreman.call(context.Background(), http.MethodPost, "failed", query, failure)
		return
	}
	m.data = true
	m.bootEntry = InstalledBootEntry
	m.Log.add(m.Name, InstallFinished)
	m.Foreman.call(context.Background(), http.MethodPost, "built", query, "")
	if m.Startup != nil {
		m.enter(Finishing, m.Startup.FinishTime)
	}
}
