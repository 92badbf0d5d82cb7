package testlab

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// CheckIn is what an installed system sends to Foreman each time that it comes up.
type CheckIn string

// NoCheckIn is a system without a configuration agent.
const (
	NoCheckIn CheckIn = ""
	Report    CheckIn = "report"
	Facts     CheckIn = "facts"
)

// Set reads a CheckIn from the command line.
func (c *CheckIn) Set(text string) error {
	if CheckIn(text) != Report && CheckIn(text) != Facts {
		return errors.New("a system can send a report or facts")
	}
	*c = CheckIn(text)
	return nil
}

type checkInHost struct {
	Name     string
	SystemID int64 `json:"operatingsystem_id"`
}

// CheckIn sends a report or facts for the host with this MAC, if there is one. The tap does not see it.
func (l *Lab) CheckIn(kind CheckIn, mac string) {
	if kind == NoCheckIn {
		return
	}
	var found struct{ Results []checkInHost }
	err := l.call(http.MethodGet, "/api/hosts?search="+url.QueryEscape("mac = "+mac), nil, &found)
	switch {
	case err != nil || len(found.Results) == 0:
	case kind == Report:
		err = l.sendReport(found.Results[0])
	default:
		err = l.sendFacts(found.Results[0])
	}
	if err != nil {
		log.Printf("lab: sending the %s of %s: %v", kind, mac, err)
	}
}

func (l *Lab) sendReport(host checkInHost) error {
	const report = `{"config_report": {"host": %q, "reported_at": %q, "status": {"applied": 1}, "metrics": {}, "logs": []}}`
	return l.call(http.MethodPost, "/api/config_reports", fmt.Appendf(nil, report, host.Name, time.Now().UTC().Format(time.RFC3339)), nil)
}

// sendFacts names the host's own operating system, since Foreman overwrites that with what the facts say.
func (l *Lab) sendFacts(host checkInHost) error {
	var system struct{ Name, Major, Minor string }
	if err := l.call(http.MethodGet, fmt.Sprint("/api/operatingsystems/", host.SystemID), nil, &system); err != nil {
		return err
	}
	release := strings.TrimSuffix(system.Major+"."+system.Minor, ".")
	const facts = `{"name": %q, "facts": {"operatingsystem": %q, "operatingsystemrelease": %q, "_timestamp": %q}}`
	return l.call(http.MethodPost, "/api/hosts/facts", fmt.Appendf(nil, facts, host.Name, system.Name, release, time.Now().UTC().Format(time.RFC3339)), nil)
}

func (l *Lab) call(method, path string, body []byte, reply any) error {
	response := l.API.Send(method, path, body)
	if response.Code >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: status %d: %s", method, path, response.Code, response.Body)
	}
	if reply == nil {
		return nil
	}
	return json.Unmarshal(response.Body.Bytes(), reply)
}
