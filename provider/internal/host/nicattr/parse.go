package nicattr

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"terraform-provider-foreman/provider/internal/shared"
)

// maxVLAN is the last id that IEEE 802.1Q allows. Foreman stores any text as a tag.
const maxVLAN = 4094

var (
	parseShortText   = shared.AtMost(shared.ColumnLength, shared.ParseTrimmed)
	memberIdentifier = regexp.MustCompile(`^[A-Za-z0-9.:_-]+$`)
)

// parseTag allows an empty tag, which leaves the VLAN to the subnet.
func parseTag(text string) (string, error) {
	tag := strings.TrimSpace(text)
	if id, err := strconv.ParseUint(tag, 10, 16); tag != "" && (err != nil || id > maxVLAN) {
		return "", fmt.Errorf("%q is not a VLAN id: write a number up to %d", text, maxVLAN)
	}
	return tag, nil
}

// CanBeMember reports whether Foreman accepts an identifier in attached_devices.
func CanBeMember(identifier string) bool { return memberIdentifier.MatchString(identifier) }
