package power_test

import (
	"testing"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/internal/expect"
)

func TestSettingsTakeTheKindOfTheCurrentValue(t *testing.T) {
	t.Parallel()
	bios := power.BIOS{Current: power.BIOSValues{Attributes: map[string]power.Value{
		"Delay": {Kind: power.Number, Text: "5"}, "Sriov": {Kind: power.Boolean, Text: "false"}, "AssetTag": {Kind: power.Text},
		"AdminPassword": {}, "SysPassword": {Kind: power.Text, Text: "******"},
		"SHA256SetupPassword": {Kind: power.Text}, "Hyper_Threading_F27F": {Kind: power.Text, Text: "Enable"},
	}}}
	for _, c := range []struct {
		name, text string
		want       power.Value
		problem    string
	}{
		{name: "Delay", text: "010.50", want: power.Value{Kind: power.Number, Text: "10.5"}},
		{name: "Delay", text: "18446744073709551615", want: power.Value{Kind: power.Number, Text: "18446744073709551615"}},
		{name: "Delay", text: "1e3", want: power.Value{Kind: power.Number, Text: "1000"}},
		{name: "Sriov", text: "True", want: power.Value{Kind: power.Boolean, Text: "true"}},
		{name: "AssetTag", text: "007", want: power.Value{Kind: power.Text, Text: "007"}},
		{name: "Delay", text: `1,"Other":2`, problem: "takes a number"},
		{name: "Sriov", text: "Enabled", problem: "takes true or false"},
		{name: "AdminPassword", text: expect.Password, problem: "could not be confirmed"},
		{name: "SHA256SetupPassword", text: expect.Password, problem: "could not be confirmed"},
		{name: "SysPassword", text: expect.Password, problem: "could not be confirmed"},
		{name: "hyperthreading", problem: "Did you mean Hyper_Threading_F27F?"},
		{name: "LogicalProc", problem: "bios_attributes"},
	} {
		values, problems := power.BIOSSettings{Attributes: map[string]string{c.name: c.text}}.Resolve(bios, nil)
		expect.Equal(t, c.name+" = "+c.text, values.Attributes[c.name], c.want)
		expect.Equal(t, "has a problem", len(problems) == 1, c.problem != "")
		if c.problem != "" {
			expect.Error(t, problems[0], c.problem)
		}
	}
}

func TestBootChoicesPickOneEntryEach(t *testing.T) {
	t.Parallel()
	const mac = "52:54:00:00:00:01"
	entries := []power.BootEntry{
		{Reference: "A", Name: "Port 1 (PXE IPv6)", MAC: mac, IPv6: true}, {Reference: "B", Name: "Port 1 (HTTP IPv4)", MAC: mac, HTTP: true},
		{Reference: "C", Name: "Port 1 (PXE IPv4)", MAC: mac}, {Reference: "D", Name: "Disk"}, {Reference: "E", Name: "Disk 2"},
	}
	resolve := func(choices ...power.BootChoice) (power.BIOSValues, []power.SettingError) {
		return power.BIOSSettings{BootFirst: choices}.Resolve(power.BIOS{Next: power.BIOSValues{BootOrder: []string{"D"}}}, entries)
	}
	values, problems := resolve([]power.BootChoice{{MAC: mac}, {MAC: mac, Name: "http"}, {Name: "disk"}, {Name: "E"}}...)
	expect.Equal(t, "the problems", problems, nil)
	expect.Equal(t, "the order", values.BootOrder, []string{"C", "B", "D", "E"})
	for problem, choices := range map[string][]power.BootChoice{
		`several boot entries match the name "pxe"`: {{Name: "pxe"}},
		`of: "Port 1 (PXE IPv6)" (A), `:             {{MAC: "52:54:00:00:00:02"}},
		"chosen twice":                              {{MAC: mac}, {Name: "C"}},
	} {
		_, problems := resolve(choices...)
		expect.Equal(t, "the number of problems", len(problems), 1)
		expect.Error(t, problems[0], problem)
	}
}
