package inventory

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Attribute is what a column gives: a key of a machine in the rack module, or parameters.NAME.
type Attribute string

// The attributes that a column can give.
const (
	Name           Attribute = "name"
	MAC            Attribute = "mac"
	BMCAddress     Attribute = "bmc_address"
	BMCCredentials Attribute = "bmc_credentials"
	Serial         Attribute = "serial"
	Release        Attribute = "release"
	IP             Attribute = "ip"
	Interface      Attribute = "interface"
	Hostgroup      Attribute = "hostgroup"
	Comment        Attribute = "comment"
	Fingerprint    Attribute = "fingerprint"
	Replaces       Attribute = "replaces"
	Power          Attribute = "power"
	// Ignore marks a column that is not used, and needs no warning.
	Ignore Attribute = "ignore"

	parameterPrefix = "parameters."
)

// Attributes are the keys of a machine, but for its parameters.
var Attributes = []Attribute{MAC, BMCAddress, BMCCredentials, Serial, Release, IP, Interface, Hostgroup, Comment, Fingerprint, Replaces, Power}

var (
	required      = []Attribute{Name, MAC, BMCAddress}
	usualHeadings = map[Attribute]string{Name: "Name", MAC: "MAC", BMCAddress: "BMC"}
)

// ParseAttribute reads a value of the user's map of columns.
func ParseAttribute(text string) (Attribute, error) {
	choices := slices.Concat([]Attribute{Name}, Attributes, []Attribute{Ignore})
	if attribute := Attribute(text); slices.Contains(choices, attribute) || attribute.parameter() != "" {
		return attribute, nil
	}
	return "", fmt.Errorf("%q is neither %sNAME nor one of %v", text, parameterPrefix, choices)
}

// parameter is the name of the host parameter that the attribute stands for, if any.
func (a Attribute) parameter() string {
	if name, isParameter := strings.CutPrefix(string(a), parameterPrefix); isParameter {
		return name
	}
	return ""
}

// knownHeadings match a heading's key. A column of the first table wins over one of the second.
// "Management IP" and "Power" are left out, because they mean different things in different sheets.
var knownHeadings = []map[Attribute]*regexp.Regexp{
	wholeMatches(map[Attribute]string{
		Name:           `name|host|hostname`,
		MAC:            `mac(address)?`,
		BMCAddress:     `bmc(address|ip|ipaddress|url)?`,
		BMCCredentials: `bmccredentials`,
		Serial:         `serial(number|no)?|sn|servicetag`,
		Release:        `release`,
		IP:             `ip(address)?`,
		Interface:      `interface`,
		Hostgroup:      `hostgroup`,
	}),
	wholeMatches(map[Attribute]string{
		Name:        `(server|node|machine|device|system)(name)?|fqdn`,
		MAC:         `(pxe|boot|primary|provisioning|host|nic1?|eth0|eno1)?mac(addr|address)?`,
		BMCAddress:  `(bmc|ipmi|redfish|oob|i?drac\d*|ilo\d*|imm\d*|xcc\d*|cimc|irmc|ilom|ibmc)(ip|ipv4|ipv6)?(addr|address|url|host|hostname)?`,
		Serial:      `(system|chassis)?serial(num|number|no|nr)?|svctag`,
		IP:          `(static|host|os|primary|pxe)?ip(v4)?(addr|address)?`,
		Interface:   `(pxe|boot|primary)(interface|nic)|interfacename|nicname`,
		Hostgroup:   `(foreman)?(host)?group`,
		Comment:     `comments?`,
		Fingerprint: `(bmc)?(certificate)?fingerprint`,
		Replaces:    `replaces`,
	}),
}

func wholeMatches(patterns map[Attribute]string) map[Attribute]*regexp.Regexp {
	compiled := map[Attribute]*regexp.Regexp{}
	for attribute, pattern := range patterns {
		compiled[attribute] = regexp.MustCompile(`^(` + pattern + `)$`)
	}
	return compiled
}

var punctuation = regexp.MustCompile(`[^\pL\pN]`)

// headingKey is a heading in lower case, without spaces or punctuation unless it has nothing else, as "#".
func headingKey(heading string) string {
	if key := punctuation.ReplaceAllString(strings.ToLower(heading), ""); key != "" {
		return key
	}
	return strings.TrimSpace(heading)
}

// columnsOf reads a row as a header, and returns the indexes of the columns that give each attribute.
func columnsOf(cells []string, mapped map[string]Attribute) map[Attribute][]int {
	columns, unmapped := map[Attribute][]int{}, map[int]string{}
	for index, cell := range cells {
		key := headingKey(cell)
		if attribute, isMapped := mapped[key]; isMapped {
			columns[attribute] = append(columns[attribute], index)
		} else {
			unmapped[index] = key
		}
	}
	for _, table := range knownHeadings {
		for attribute, pattern := range table {
			if len(columns[attribute]) > 0 {
				continue
			}
			for _, index := range slices.Sorted(maps.Keys(unmapped)) {
				if pattern.MatchString(unmapped[index]) {
					columns[attribute] = append(columns[attribute], index)
				}
			}
		}
	}
	return columns
}

func missingFrom(columns map[Attribute][]int) []Attribute {
	return slices.DeleteFunc(slices.Clone(required), func(attribute Attribute) bool { return len(columns[attribute]) > 0 })
}
