package install

import (
	"encoding/json"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/command"
	"terraform-provider-foreman/internal/marker"
)

// Terraform applies a few tokens at a time, in any order. After a kill, all of those may be waiting for
// a turn whose own token has not been reached. So another token finishes that turn, if its own settings
// turn out to be the same. No command or URL is ever taken from Foreman, where others can edit it.

// ending is the part of a token's settings that finishes a turn, apart from its TCP port.
type ending struct {
	URL           string          `json:"url"`
	Insecure      bool            `json:"insecure"`
	Check         command.Command `json:"check"`
	ForemanReport bool            `json:"foreman_report"`
	AfterInstall  command.Command `json:"after_install"`
}

func (r Request) ending() ending {
	return ending{r.Health.URL, r.Health.Insecure, r.Health.Command, r.Health.ForemanReport, r.AfterInstall}
}

func (e ending) digest() marker.Digest {
	encoded, _ := json.Marshal(e) // it holds only strings and booleans
	return marker.DigestOf(string(encoded))
}

// renamed is the ending as a for_each would have written it for another host.
func (e ending) renamed(from, to *foreman.Host) ending {
	pairs := []string{from.Name, to.Name, shortName(from), shortName(to)}
	if from.IP != "" {
		pairs = append(pairs, from.IP, to.IP)
	}
	replacer := strings.NewReplacer(pairs...)
	rename := func(program command.Command) (renamed command.Command) {
		for _, argument := range program {
			renamed = append(renamed, replacer.Replace(argument))
		}
		return renamed
	}
	return ending{replacer.Replace(e.URL), e.Insecure, rename(e.Check), e.ForemanReport, rename(e.AfterInstall)}
}

// toFinish returns a request that finishes the turn of another host than own, or false if only that host's token can.
// The request has no rollout, so that only the host's own token records a failure.
func (r Request) toFinish(own, other *foreman.Host) (Request, bool) {
	turn := marker.TurnOn(other)
	last, _ := marker.On(other)
	if other.ID == own.ID || r.Rollout.skips(other) || turn.HasFailed(other) || !turn.Started(other, last) {
		return Request{}, false
	}
	for _, e := range []ending{r.ending(), r.ending().renamed(own, other)} {
		if e.digest() != turn.Ending {
			continue
		}
		health := Health{
			TCP: Probe{Address: turn.TCPAddress, Port: turn.TCPPort}, URL: e.URL, RootCAs: r.Health.RootCAs, Insecure: e.Insecure,
			Command: e.Check, ForemanReport: e.ForemanReport, InstallerReport: true,
		}
		return Request{Host: other.ID, Health: health, AfterInstall: e.AfterInstall, Timeout: r.Timeout, InstallTimeout: r.InstallTimeout}, true
	}
	return Request{}, false
}

func shortName(host *foreman.Host) string {
	name, _, _ := strings.Cut(host.Name, ".")
	return name
}
