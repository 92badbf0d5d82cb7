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

	"terraform-provider-foreman/foreman"
)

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

func (p Probe) addressOn(host *foreman.Host) string {
	return net.JoinHostPort(cmp.Or(p.Address, host.IP, host.IP6, host.Name), strconv.Itoa(p.Port))
}

func dial(ctx context.Context, address string) error {
	dialer := net.Dialer{Timeout: answerWithin}
	connection, err := dialer.DialContext(ctx, "tcp", address)
	if err == nil {
		_ = connection.Close() // it has told all that was asked
	}
	return err
}

// awaitPort takes the first connection, whoever accepts it.
func (in *Installer) awaitPort(ctx context.Context, host *foreman.Host, probe Probe) error {
	if probe.Port == 0 {
		return nil
	}
	address := probe.addressOn(host)
	in.progress(ctx, "Host %s: waiting for %s to accept connections", host.Name, address)
	var lastErr error
	pace := checkPace()
	for {
		err := dial(ctx, address)
		if err == nil {
			return nil
		}
		if lastErr == nil || ctx.Err() == nil {
			lastErr = err
		}
		if cause := in.pauseChecks(ctx, &pace); cause != nil {
			return &Failure{"Host " + host.Name + " does not accept connections at " + address, fmt.Errorf("%w. The last try gave: %w", cause, lastErr),
				"Check that the service starts, and that the address can be reached from where Terraform runs."}
		}
	}
}
