package power

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
)

// Protocol is the scheme of a BMC address.
type Protocol string

// The protocols that have a driver.
const (
	IPMI        Protocol = "ipmi"
	Redfish     Protocol = "redfish"
	RedfishHTTP Protocol = "redfish+http"
)

var defaultPorts = map[Protocol]uint16{IPMI: 623, Redfish: 443, RedfishHTTP: 80}

// Address says where a BMC is. Two spellings of one address parse to equal values.
type Address struct {
	Protocol   Protocol
	Host       string // a name or an IP address, without brackets
	Port       uint16
	SystemPath string // Redfish only, such as /redfish/v1/Systems/1; empty means "discover it"
}

var (
	// ErrAddressForm means that a text has none of the forms of a BMC address. Its message lists them.
	ErrAddressForm = errors.New("write ipmi://HOST, redfish://HOST or redfish+http://HOST, with an optional :PORT")
	// ErrAddressHasLogin means that an address holds credentials.
	ErrAddressHasLogin = errors.New("a BMC address must not hold a user name or password")
)

var hostName = regexp.MustCompile(`^([a-z0-9_]([a-z0-9_-]*[a-z0-9])?\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*$`)

// ParseAddress reads a BMC address. Its errors never quote more than the host,
// because a mistaken address may hold a password.
func ParseAddress(text string) (Address, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Opaque != "" {
		return Address{}, fmt.Errorf("this is not a BMC address: %w", ErrAddressForm)
	}
	if parsed.User != nil {
		return Address{}, ErrAddressHasLogin
	}
	if parsed.RawQuery != "" || parsed.Fragment != "" {
		return Address{}, fmt.Errorf("a BMC address takes no ? or # part: %w", ErrAddressForm)
	}
	protocol := Protocol(parsed.Scheme)
	defaultPort, known := defaultPorts[protocol]
	if !known {
		return Address{}, fmt.Errorf("the address does not start with a known protocol: %w", ErrAddressForm)
	}
	host, err := parseHost(parsed)
	if err != nil {
		return Address{}, err
	}
	address := Address{Protocol: protocol, Host: host, Port: defaultPort}
	if parsed.Port() != "" {
		port, err := strconv.ParseUint(parsed.Port(), 10, 16)
		if err != nil || port == 0 {
			return Address{}, errors.New("the port must be between 1 and 65535")
		}
		address.Port = uint16(port)
	}
	address.SystemPath, err = parseSystemPath(protocol, strings.TrimRight(parsed.Path, "/"))
	if err != nil {
		return Address{}, err
	}
	return address, nil
}

func parseHost(parsed *url.URL) (string, error) {
	if strings.Count(parsed.Host, ":") > 1 && !strings.HasPrefix(parsed.Host, "[") {
		return "", errors.New("an IPv6 address needs brackets, as in ipmi://[2001:db8::10]")
	}
	if ip, err := netip.ParseAddr(parsed.Hostname()); err == nil {
		return ip.String(), nil
	}
	host := strings.TrimSuffix(strings.ToLower(parsed.Hostname()), ".")
	if !hostName.MatchString(host) {
		return "", fmt.Errorf("%q is neither a host name nor an IP address", host)
	}
	return host, nil
}

func parseSystemPath(protocol Protocol, path string) (string, error) {
	const systems = "/redfish/v1/Systems"
	switch {
	case path == "":
		return "", nil
	case protocol == IPMI:
		return "", errors.New("an IPMI address takes no path")
	case strings.EqualFold(path, "/redfish/v1"), strings.EqualFold(path, systems):
		return "", nil
	case len(path) > len(systems) && strings.EqualFold(path[:len(systems)+1], systems+"/"):
		return systems + path[len(systems):], nil
	default:
		return "", fmt.Errorf("the path must name one system, as in %s/1", systems)
	}
}

// HostPort is the address in the form that dialers take.
func (a Address) HostPort() string {
	return net.JoinHostPort(a.Host, strconv.Itoa(int(a.Port)))
}

// ForIPMI is where the same BMC speaks IPMI: for another protocol, on the same host at IPMI's usual port.
func (a Address) ForIPMI() Address {
	if a.Protocol == IPMI {
		return a
	}
	return Address{Protocol: IPMI, Host: a.Host, Port: defaultPorts[IPMI]}
}

// HasDefaultPort reports whether the port is the protocol's usual one.
func (a Address) HasDefaultPort() bool { return a.Port == defaultPorts[a.Protocol] }

// String is the canonical spelling, which leaves out a default port.
func (a Address) String() string {
	if a.Protocol != "" && a.Host == "" {
		return string(a.Protocol) + "://"
	}
	host := strings.TrimSuffix(a.HostPort(), ":"+strconv.Itoa(int(defaultPorts[a.Protocol])))
	return (&url.URL{Scheme: string(a.Protocol), Host: host, Path: a.SystemPath}).String()
}
