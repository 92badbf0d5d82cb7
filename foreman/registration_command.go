package foreman

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// DownloadUtility is the program with which a machine fetches its registration script.
type DownloadUtility string

// Curl is Foreman's default.
const (
	Curl DownloadUtility = "curl"
	Wget DownloadUtility = "wget"
)

// RegistrationOptions are the settings of a registration command. What is unset is left to Foreman.
type RegistrationOptions struct {
	OrganizationID    ID `json:"organization_id,omitempty"`
	LocationID        ID `json:"location_id,omitempty"`
	HostgroupID       ID `json:"hostgroup_id,omitempty"`
	OperatingSystemID ID `json:"operatingsystem_id,omitempty"`
	SmartProxyID      ID `json:"smart_proxy_id,omitempty"`

	SetupInsights        *bool `json:"setup_insights,omitempty"`
	SetupRemoteExecution *bool `json:"setup_remote_execution,omitempty"`
	UpdatePackages       *bool `json:"update_packages,omitempty"`
	// Packages are separated by spaces.
	Packages string `json:"packages,omitempty"`

	Insecure        bool            `json:"insecure,omitempty"`
	DownloadUtility DownloadUtility `json:"download_utility,omitempty"`
	ActivationKeys  []string        `json:"activation_keys,omitempty"`
	Lifetime        TokenHours      `json:"jwt_expiration"`
}

// TokenHours is how long a registration token lasts. Zero means for ever.
type TokenHours int64

// MarshalJSON spells zero as a word: to older servers the number means a token that has already expired.
func (h TokenHours) MarshalJSON() ([]byte, error) {
	if h == 0 {
		return []byte(`"unlimited"`), nil
	}
	return strconv.AppendInt(nil, int64(h), 10), nil
}

// UnsupportedOptionError is an option that this server would ignore.
type UnsupportedOptionError struct {
	// Option is Foreman's name for it.
	Option string
	// Needs completes the sentence "The option needs".
	Needs string
}

func (e *UnsupportedOptionError) Error() string { return e.Option + " needs " + e.Needs }

// CheckRegistrationOptions returns an UnsupportedOptionError for an option that
// the server lacks. It asks nothing unless such an option is set.
func (c *Client) CheckRegistrationOptions(ctx context.Context, options RegistrationOptions) error {
	if options.DownloadUtility == Wget {
		if status, err := c.Status(ctx); err != nil {
			return err
		} else if !status.AtLeast(3, 13) {
			return &UnsupportedOptionError{"download_utility", "Foreman 3.13 or later to be wget, and this one is " + status.Version}
		}
	}
	if len(options.ActivationKeys) > 0 {
		switch plugins, err := c.Plugins(ctx); {
		case errors.Is(err, ErrForbidden): // an account need not be allowed to list them
		case err != nil:
			return err
		case !slices.ContainsFunc(plugins, func(plugin Plugin) bool { return plugin.Name == "katello" }):
			return &UnsupportedOptionError{"activation_keys", "the katello plugin, which this Foreman does not have"}
		}
	}
	return nil
}

// RegistrationCommand returns a shell command that registers the machine on which
// it runs. Each one holds a new secret token. Foreman keeps no record of it.
func (c *Client) RegistrationCommand(ctx context.Context, options RegistrationOptions) (string, error) {
	if err := c.CheckRegistrationOptions(ctx, options); err != nil {
		return "", err
	}
	if options.DownloadUtility == Curl {
		options.DownloadUtility = "" // older servers would copy it into the URL
	}
	// An account's first command creates the secret that signs its tokens. Requests that overlap with that one, from any
	// client, each create another, and only one of them is ever checked. So this client's first command is thrown away.
	_, err := c.firstCommand.get(ctx, func() (struct{}, error) {
		_, err := c.registrationCommand(ctx, options)
		return struct{}{}, err
	})
	if err != nil {
		return "", err
	}
	return c.registrationCommand(ctx, options)
}

func (c *Client) registrationCommand(ctx context.Context, options RegistrationOptions) (string, error) {
	reply, err := call[struct {
		Command string `json:"registration_command"`
	}](ctx, c, request{method: http.MethodPost, path: route("registration_commands"), body: map[string]RegistrationOptions{"registration_command": options}})
	if err == nil && reply.Command == "" {
		err = fmt.Errorf("%w: it holds no registration command", ErrNotForeman)
	}
	return reply.Command, err
}

// IsRegistrationParameter reports whether Foreman or Katello sets a host parameter as a machine registers.
func IsRegistrationParameter(name string) bool {
	return strings.HasPrefix(name, "host_registration_") || slices.Contains([]string{"host_packages", "host_update_packages", "kt_activation_keys"}, name)
}
