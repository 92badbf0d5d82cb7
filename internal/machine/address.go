package machine

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"terraform-provider-foreman/power"
)

// ViaForeman is the scheme of the address foreman://, which routes power commands through Foreman's API.
const ViaForeman power.Protocol = "foreman"

// ParseAddress reads the address of a BMC, or foreman://.
func ParseAddress(text string) (power.Address, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err == nil && power.Protocol(parsed.Scheme) == ViaForeman {
		rest := url.URL{Opaque: parsed.Opaque, User: parsed.User, Host: parsed.Host, RawQuery: parsed.RawQuery, Fragment: parsed.Fragment}
		if rest != (url.URL{}) || strings.Trim(parsed.Path, "/") != "" {
			return power.Address{}, errors.New("foreman:// takes no host: Foreman uses the BMC interface of the host record")
		}
		return power.Address{Protocol: ViaForeman}, nil
	}
	address, err := power.ParseAddress(text)
	switch {
	case errors.Is(err, power.ErrAddressForm):
		err = fmt.Errorf("%w, or foreman://", err)
	case errors.Is(err, power.ErrAddressHasLogin):
		err = fmt.Errorf("%w: give them in the provider's bmc or bmc_credentials", err)
	}
	return address, err
}
