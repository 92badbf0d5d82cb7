package install

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/command"
)

const (
	// answerWithin bounds one try of a port or a URL.
	answerWithin = 5 * time.Second
	// checkCommandWithin bounds one run of a health command.
	checkCommandWithin = 5 * time.Minute
)

// Health says when an installed host is up. Every check that is set must pass. The zero value has none.
type Health struct {
	TCP Probe
	URL string
	// RootCAs and Insecure are for URL.
	RootCAs  *x509.CertPool
	Insecure bool
	Command  command.Command
	// ForemanReport asks for a configuration report or facts that are newer than the install.
	ForemanReport bool
	// InstallerReport says that the installer's own report is enough.
	InstallerReport bool
}

// IsSet reports whether the configuration says what healthy means.
func (h Health) IsSet() bool { return h.asksHost() || h.InstallerReport }

// asksHost reports whether passing shows that the installed system is running.
func (h Health) asksHost() bool {
	return h.TCP.Port != 0 || h.URL != "" || len(h.Command) > 0 || h.ForemanReport
}

// check is a question that the installer might answer as well as the installed system.
type check struct {
	name string
	try  func(context.Context) error
	// wasDown is true if the check has failed since the installer last passed it.
	wasDown bool
}

func (in *Installer) checksOf(host *foreman.Host, health Health) []*check {
	var checks []*check
	if health.TCP.Port != 0 {
		address := health.TCP.addressOn(host)
		checks = append(checks, &check{name: "the TCP port " + address, try: func(ctx context.Context) error { return dial(ctx, address) }})
	}
	if health.URL != "" {
		checks = append(checks, &check{name: "the URL " + health.URL, try: health.get})
	}
	if len(health.Command) > 0 {
		checks = append(checks, &check{name: "the command", try: func(ctx context.Context) error {
			ctx, cancel := context.WithTimeout(ctx, checkCommandWithin)
			defer cancel()
			return in.run(ctx, health.Command, host, true)
		}})
	}
	return checks
}

// get uses no proxy and follows no redirect, since only the host's own answer counts.
func (h Health) get(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, answerWithin)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.URL, nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{
		DisableKeepAlives: true,
		TLSClientConfig:   &tls.Config{RootCAs: h.RootCAs, InsecureSkipVerify: h.Insecure, MinVersion: tls.VersionTLS12}, //nolint:gosec // opt-in
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	_ = reply.Body.Close() // the status is the answer
	if reply.StatusCode/100 != 2 {
		return fmt.Errorf("it answers with status %d", reply.StatusCode)
	}
	return nil
}

// checkForemanReport is not a check: the time of a report shows that it is not the installer's.
func (in *Installer) checkForemanReport(ctx context.Context, id foreman.ID) error {
	host, err := in.Foreman.Host(ctx, id)
	if err != nil {
		return err
	}
	if !host.LastReport.After(host.InstalledAt.Time) && !host.LastFacts.After(host.InstalledAt.Time) {
		return errors.New("no configuration report or facts have reached Foreman since the install")
	}
	return nil
}

// run tells a command which host it is for. With inUse false, the machine has no system to drain.
func (in *Installer) run(ctx context.Context, program command.Command, host *foreman.Host, inUse bool) error {
	variables := []string{
		"FOREMAN_HOST_NAME=" + host.Name,
		"FOREMAN_HOST_SHORTNAME=" + shortName(host),
		"FOREMAN_HOST_ID=" + host.ID.String(),
		"FOREMAN_HOST_IP=" + host.IP,
		"FOREMAN_HOST_IP6=" + host.IP6,
		"FOREMAN_HOST_MAC=" + host.MAC,
		"FOREMAN_HOST_IN_USE=" + strconv.FormatBool(inUse),
	}
	if in.RunCommand != nil {
		return in.RunCommand(ctx, program, variables)
	}
	return program.Run(ctx, variables, slices.Concat(in.Machines.Secrets(), in.Foreman.Secrets()))
}
