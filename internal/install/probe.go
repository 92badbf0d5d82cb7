package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/marker"
)

// StatusListening ends a wait in which only an open port showed that the host is up.
const StatusListening marker.Status = "listening"

// Probe is a TCP port to wait for. The zero value is none.
type Probe struct {
	// Address is empty for the host's own.
	Address string
	Port    int
}

// ParseProbeAddress reads a host name or an IP address, which may be in brackets.
func ParseProbeAddress(text string) (string, error) {
	text = strings.Trim(strings.TrimSpace(text), "[]")
	if _, err := netip.ParseAddr(text); err != nil && (text == "" || strings.ContainsAny(text, ":/@ ")) {
		return "", errors.New("write a host name or an IP address alone, with no scheme or port")
	}
	return text, nil
}

// WaitUntilUp is Wait, followed by a wait for the probe's port. With no build id
// the port alone decides, unless the install is seen to go wrong first.
func (in *Installer) WaitUntilUp(ctx context.Context, id foreman.ID, buildID string, probe Probe) (Outcome, error) {
	if probe.Port == 0 || buildID != "" {
		outcome, err := in.Wait(ctx, id, buildID)
		if err != nil {
			return outcome, in.withRolloutReport(err, buildID)
		}
		return outcome, in.awaitPort(ctx, outcome.Host, probe)
	}

	host, err := in.Foreman.Host(ctx, id)
	if err != nil {
		return Outcome{}, failed(err, "Cannot wait for host "+id.String(), "")
	}
	probing, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		if _, err := in.Wait(probing, id, ""); err != nil && !errors.Is(err, errNeverBuilt) && ctx.Err() == nil {
			stop(err)
		}
	}()
	if err := in.awaitPort(probing, host, probe); err != nil {
		if ctx.Err() == nil {
			err = context.Cause(probing)
		}
		return Outcome{}, err
	}
	host, err = in.Foreman.Host(ctx, id)
	if err != nil {
		return Outcome{}, failed(err, "Cannot wait for host "+id.String(), "")
	}
	if host.Build || host.InstalledAt.IsZero() || host.BuildStatus != foreman.StatusBuilt {
		return Outcome{Host: host, Status: StatusListening, Notes: Alerts(host)}, nil
	}
	return Outcome{Host: host, Status: marker.StatusInstalled}, nil
}

func (in *Installer) awaitPort(ctx context.Context, host *foreman.Host, probe Probe) error {
	if probe.Port == 0 {
		return nil
	}
	address := net.JoinHostPort(cmp.Or(probe.Address, host.IP, host.IP6, host.Name), strconv.Itoa(probe.Port))
	in.progress(ctx, "Host %s: waiting for %s to accept connections", host.Name, address)
	dialer := net.Dialer{Timeout: 5 * time.Second}
	var lastErr error
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second}
	for {
		connection, err := dialer.DialContext(ctx, "tcp", address)
		if err == nil {
			_ = connection.Close() // it has told all that was asked
			return nil
		}
		if lastErr == nil || ctx.Err() == nil {
			lastErr = err
		}
		if cause := pace.Wait(ctx); cause != nil {
			return &Failure{"Host " + host.Name + " does not accept connections at " + address, fmt.Errorf("%w. The last try gave: %w", cause, lastErr),
				"Check that the service starts, and that the address can be reached from where Terraform runs."}
		}
	}
}
