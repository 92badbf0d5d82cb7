package foreman

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// PowerAction is a command of Foreman's power API. What each does differs
// between a VM and a BMC.
type PowerAction string

// For a BMC, PowerStop cuts the power and PowerSoft is a graceful request. For a VM, see Hypervisor.Power.
const (
	PowerStart PowerAction = "on"
	PowerStop  PowerAction = "off"
	PowerCut   PowerAction = "poweroff"
	PowerSoft  PowerAction = "soft"
)

// Running reports whether Foreman sees the host running. It is also false
// if the BMC proxy fails. ConfirmedOff tells the two apart.
func (c *Client) Running(ctx context.Context, id ID) (bool, error) {
	// Foreman's own limit of 3 seconds is too short for many hypervisors.
	seconds := strconv.Itoa(max(1, int(c.config.Timeout.Seconds()/2)))
	req := request{method: http.MethodGet, path: route("hosts", id.String(), "power"), query: url.Values{"timeout": {seconds}}}
	reply, err := call[struct {
		State  string `json:"state"`
		Reason string `json:"statusText"`
	}](ctx, c, req)
	if err == nil && reply.State != "on" && reply.State != "off" {
		failure := req.fail(http.StatusOK, ErrNoPowerState, "it cannot tell the power state: "+reply.Reason)
		failure.redact(nil)
		return false, failure
	}
	return reply.State == "on", err
}

// ConfirmedOff asks for the raw power state. That changes nothing, though it is
// a PUT, and it fails where Running would only answer false.
func (c *Client) ConfirmedOff(ctx context.Context, id ID) (bool, error) {
	state, err := c.putPower(ctx, id, "status")
	if err == nil && string(state) != `"on"` && string(state) != `"off"` {
		err = fmt.Errorf("%w: its BMC proxy gives no power state", ErrServer)
	}
	return string(state) == `"off"`, err
}

// stateInTransition matches the hypervisors' words for a VM that is starting or stopping, such as "powering_down".
var stateInTransition = regexp.MustCompile(`(?i)ing($|[-_ ])`)

// VMConfirmedOff is ConfirmedOff for a VM, which Running also gives as off while it starts or stops.
func (c *Client) VMConfirmedOff(ctx context.Context, id ID) (bool, error) {
	raw, err := c.putPower(ctx, id, "status")
	var state string
	if err == nil && json.Unmarshal(raw, &state) != nil {
		err = fmt.Errorf("%w: its hypervisor gives no power state", ErrServer)
	}
	return err == nil && !slices.Contains([]string{"on", "up", "active", "unknown"}, strings.ToLower(state)) && !stateInTransition.MatchString(state), err
}

// SendPower sends one power command and does not wait for its effect. The reply says nothing:
// for a BMC proxy that uses Redfish, it is false after a command that worked.
func (c *Client) SendPower(ctx context.Context, id ID, action PowerAction) error {
	_, err := c.putPower(ctx, id, action)
	return err
}

func (c *Client) putPower(ctx context.Context, id ID, action PowerAction) (json.RawMessage, error) {
	reply, err := call[struct {
		Power json.RawMessage `json:"power"`
	}](ctx, c, request{method: http.MethodPut, path: route("hosts", id.String(), "power"), body: map[string]PowerAction{"power_action": action}})
	return reply.Power, err
}

// BootFromNetwork has Foreman's BMC proxy set a network boot. Foreman offers no
// way to read it back.
func (c *Client) BootFromNetwork(ctx context.Context, id ID) error {
	reply, err := call[struct {
		Boot json.RawMessage `json:"boot"`
	}](ctx, c, request{method: http.MethodPut, path: route("hosts", id.String(), "boot"), body: map[string]string{"device": "pxe"}})
	if err == nil && bootFailed(reply.Boot) {
		return fmt.Errorf("%w: its BMC proxy could not set a network boot", ErrIgnored)
	}
	return err
}

// bootFailed reads the proxy's reply, which Foreman passes on. The result of a
// success is true from ipmitool, null from FreeIPMI and an object from Redfish.
func bootFailed(reply json.RawMessage) bool {
	var relayed struct {
		Result json.RawMessage `json:"result"`
	}
	if json.Unmarshal(reply, &relayed) != nil {
		return string(reply) != "true"
	}
	return relayed.Result == nil || string(relayed.Result) == "false"
}
