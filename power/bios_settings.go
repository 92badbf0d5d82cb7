package power

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// BIOSSettings are settings as a user declares them. A zero field leaves that setting alone.
type BIOSSettings struct {
	Attributes map[string]string `json:"attributes,omitempty"`
	SecureBoot *bool             `json:"secure_boot,omitempty"`
	BootFirst  []BootChoice      `json:"boot_first,omitempty"`
}

// BootChoice picks a boot entry by the MAC of its port, by a part of its name, or by both.
type BootChoice struct {
	MAC  string `json:"mac,omitempty"`
	Name string `json:"name,omitempty"`
}

// SettingError says why a machine cannot have one of the BIOSSettings.
type SettingError struct {
	// Setting is an attribute's name, SecureBootSetting or BootOrderSetting.
	Setting string
	Err     error
}

func (e SettingError) Error() string { return e.Err.Error() }

// Resolve turns the settings into values of one machine's firmware. It leaves out those for which it returns an error.
func (s BIOSSettings) Resolve(bios BIOS, entries []BootEntry) (values BIOSValues, problems []SettingError) {
	values.Attributes = map[string]Value{}
	for _, name := range slices.Sorted(maps.Keys(s.Attributes)) {
		value, err := resolveAttribute(bios.Current.Attributes, name, s.Attributes[name])
		if err != nil {
			problems = append(problems, SettingError{name, err})
			continue
		}
		values.Attributes[name] = value
	}
	switch {
	case s.SecureBoot == nil:
	case bios.Current.SecureBoot == nil:
		problems = append(problems, SettingError{SecureBootSetting, errors.New("the BMC does not offer Secure Boot. A BIOS attribute may control it")})
	case *s.SecureBoot && bios.NoPlatformKey:
		err := errors.New("the firmware has no platform key, so Secure Boot would stay off. Restore its default keys in the BMC or the BIOS setup first")
		problems = append(problems, SettingError{SecureBootSetting, err})
	default:
		values.SecureBoot = s.SecureBoot
	}
	var err error
	values.BootOrder, err = resolveBootFirst(s.BootFirst, entries, bios.Next.BootOrder)
	if err != nil {
		problems = append(problems, SettingError{BootOrderSetting, err})
	}
	return values, problems
}

var (
	decimal      = regexp.MustCompile(`^-?\d+(\.\d+)?([eE][-+]?\d{1,2})?$`)
	passwordName = regexp.MustCompile(`(?i)pass(word|wd|phrase)`)
)

// NumberValue returns the one way to write a decimal number. It is false for any other text.
func NumberValue(text string) (Value, bool) {
	if !decimal.MatchString(text) {
		return Value{}, false
	}
	number, _ := new(big.Rat).SetString(text)
	digits, _ := number.FloatPrec()
	return Value{Number, number.FloatString(digits)}, true
}

func resolveAttribute(current map[string]Value, name, text string) (Value, error) {
	now, found := current[name]
	switch {
	case len(current) == 0:
		return Value{}, errors.New("the BMC shows no BIOS attributes. Some need a licence for that, or a machine that has been started once")
	case !found:
		return Value{}, fmt.Errorf("the BIOS has no attribute %q.%s", name, similarNames(current, name))
	case now.Kind == Opaque, strings.Trim(now.Text, "*") == "" && passwordName.MatchString(name):
		return Value{}, fmt.Errorf("the BMC shows no plain value for %s, as for a password, so a change could not be confirmed. Set it by other means", name)
	case now.Kind == Number:
		value, ok := NumberValue(text)
		if !ok {
			return Value{}, fmt.Errorf("%s takes a number, such as its present %s, and not %q", name, now.Text, text)
		}
		return value, nil
	case now.Kind == Boolean:
		isTrue, err := strconv.ParseBool(text)
		if err != nil {
			return Value{}, fmt.Errorf("%s takes true or false, and not %q", name, text)
		}
		return Value{Boolean, strconv.FormatBool(isTrue)}, nil
	default:
		return Value{Text, text}, nil
	}
}

func similarNames(current map[string]Value, name string) string {
	const most = 8
	plain := func(text string) string {
		return strings.NewReplacer("_", "", "-", "", " ", "").Replace(strings.ToLower(text))
	}
	similar := slices.DeleteFunc(slices.Sorted(maps.Keys(current)), func(other string) bool {
		return !strings.Contains(plain(other), plain(name)) && !strings.HasPrefix(plain(name), plain(other))
	})
	if len(similar) == 0 {
		return ` Names differ between vendors and models: foreman_hardware lists this machine's, with sections = ["bios_attributes"]`
	}
	return " Did you mean " + strings.Join(similar[:min(most, len(similar))], " or ") + "?"
}

func resolveBootFirst(choices []BootChoice, entries []BootEntry, order []string) (references []string, err error) {
	if len(choices) > 0 && (len(entries) == 0 || len(order) == 0) {
		return nil, errors.New("the BMC shows no boot order. A BIOS attribute may control it")
	}
	for _, choice := range choices {
		entry, err := choice.pick(entries)
		if err != nil {
			return nil, err
		}
		if slices.Contains(references, entry.Reference) {
			return nil, fmt.Errorf("the boot entry %q is chosen twice. Remove one of the two", entry.Name)
		}
		references = append(references, entry.Reference)
	}
	return references, nil
}

// pick prefers a whole name to a part of one, and for a MAC, PXE to HTTP and IPv4 to IPv6.
func (c BootChoice) pick(entries []BootEntry) (BootEntry, error) {
	isExact := func(entry BootEntry) bool { return strings.EqualFold(entry.Name, c.Name) || entry.Reference == c.Name }
	matches := slices.DeleteFunc(slices.Clone(entries), func(entry BootEntry) bool {
		return c.MAC != "" && entry.MAC != c.MAC || !isExact(entry) && !strings.Contains(strings.ToLower(entry.Name), strings.ToLower(c.Name))
	})
	if c.Name != "" && slices.ContainsFunc(matches, isExact) {
		matches = slices.DeleteFunc(matches, func(entry BootEntry) bool { return !isExact(entry) })
	}
	switch {
	case len(matches) == 0:
		return BootEntry{}, fmt.Errorf("no boot entry matches %s. Choose one by name, of: %s", c, listEntries(entries))
	case len(matches) > 1 && c.MAC == "":
		return BootEntry{}, fmt.Errorf("several boot entries match %s. Give the whole name of one, or its reference: %s", c, listEntries(matches))
	}
	return slices.MinFunc(matches, func(a, b BootEntry) int { return cmp.Or(a.rank()-b.rank(), strings.Compare(a.Reference, b.Reference)) }), nil
}

func (e BootEntry) rank() (rank int) {
	if e.IPv6 {
		rank += 2
	}
	if e.HTTP {
		rank++
	}
	return rank
}

func (c BootChoice) String() string {
	var parts []string
	if c.MAC != "" {
		parts = append(parts, "the MAC "+c.MAC)
	}
	if c.Name != "" {
		parts = append(parts, "the name "+strconv.Quote(c.Name))
	}
	return strings.Join(parts, " and ")
}

func listEntries(entries []BootEntry) string {
	var names []string
	for _, entry := range entries {
		names = append(names, fmt.Sprintf("%q (%s)", entry.Name, entry.Reference))
	}
	return strings.Join(names, ", ")
}
