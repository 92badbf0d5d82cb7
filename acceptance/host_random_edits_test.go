package acceptance

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/testlab"
)

// randomHost returns the fields of a valid host, and the MAC of each of its interfaces.
func randomHost(random *rand.Rand, number int, subnets []int64, domain int64) (string, map[string]string) {
	sometimes := func(format string, args ...any) string {
		if random.IntN(3) > 0 {
			return ""
		}
		return fmt.Sprintf(format, args...) + "\n"
	}
	fields := sometimes(`comment = "%d"`, random.IntN(2)) + sometimes("enabled = false") +
		sometimes(`parameters = { p%d = "%d" }`, random.IntN(2), random.IntN(2))
	macs, identifiers, suffixes := map[string]string{}, random.Perm(3)[:1+random.IntN(3)], random.Perm(3)
	provision := random.IntN(len(identifiers) + 1)
	var interfaces strings.Builder
	for i, key := range identifiers {
		identifier := fmt.Sprint("eno", key)
		macs[identifier] = fmt.Sprintf("02:00:00:00:%02x:%02x", number, suffixes[i])
		own, subnet := fmt.Sprintf("mac = %q\n", macs[identifier]), random.IntN(len(subnets))
		network := sometimes("subnet_id = %d", subnets[subnet])
		if network != "" {
			own += sometimes(`ip = "10.0.%d.%d"`, subnet, 130+3*number+suffixes[i])
		}
		switch {
		case i == 0 && random.IntN(2) == 0:
			own += "primary = true\n"
			fields += network + sometimes("domain_id = %d", domain)
		case i == 0:
			own += "primary = true\n" + network + sometimes("domain_id = %d", domain)
		default:
			own += network + sometimes("name = \"h%d-%s\"\ndomain_id = %d", number, identifier, domain) + sometimes("managed = false")
		}
		if i == provision {
			own += "provision = true\n"
		}
		fmt.Fprintf(&interfaces, "%s = {\n%s}\n", identifier, own)
	}
	if vlan := sometimes(`vlan = { attached_to = "eno%d", tag = %d }`, identifiers[0], 1+random.IntN(2)); vlan != "" {
		interfaces.WriteString(vlan)
		macs["vlan"] = ""
	}
	return fields + "interfaces = {\n" + interfaces.String() + "}", macs
}

// Whatever a host was, one apply makes it what is declared, and leaves a state that a refresh does not change.
func TestAccHostReachesAnyConfigurationFromAnyOther(t *testing.T) {
	l := startHostLab(t, testlab.Options{})
	var subnets []int64
	for i := range 2 {
		pool := fmt.Sprintf(`, "from": "10.0.%d.1", "to": "10.0.%[1]d.129"`, i)
		subnets = append(subnets, l.addSubnet(fmt.Sprint("net", i), fmt.Sprintf("10.0.%d.0", i), pool))
	}
	domain := l.add("domains", "domain", `"name": "other.example.test"`)
	random, hosts, rounds := rand.New(rand.NewPCG(1, 2)), 20, 2
	if acctest.Soaking() {
		hosts, rounds = 40, 8
	}
	w := l.Workspace("")
	before := map[string]string{}
	for range rounds {
		declared, macs := map[string]string{}, map[string]map[string]string{}
		for number := range hosts {
			name := fmt.Sprint("h", number)
			declared[name], macs[name] = randomHost(random, number, subnets, domain)
		}
		history := func(name string) string { return fmt.Sprintf("from\n%s\nto\n%s", before[name], declared[name]) }
		w.Write(l.hosts(declared))
		for _, found := range w.Diagnostics("apply").All {
			t.Errorf("%s: %s\n%s", found.Summary, found.Detail, history(strings.TrimPrefix(found.Address, "foreman_host.")))
		}
		if t.Failed() {
			return
		}
		applied := map[string]acctest.JSON{}
		for name := range declared {
			applied[name] = w.Resource("foreman_host." + name)
			stored := l.nics(name)
			expectHostKeys(t, "interfaces of "+name, stored, slices.Sorted(maps.Keys(macs[name]))...)
			for identifier, nic := range stored {
				if nic.Get("mac").String() != macs[name][identifier] {
					t.Errorf("%s is %s\n%s", identifier, nic, history(name))
				}
			}
		}
		w.Apply().Expect("0 added, 0 changed, 0 destroyed")
		for name, state := range applied {
			for attribute, refreshed := range w.Resource("foreman_host." + name).Map() {
				if state.Get(attribute).String() != refreshed.String() {
					t.Errorf("a refresh turned %s from\n%s into\n%s\n%s", attribute, state.Get(attribute), refreshed, history(name))
				}
			}
		}
		before = declared
	}
}
