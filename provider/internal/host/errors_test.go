package host

import (
	"errors"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/provider/internal/host/common"
	"terraform-provider-foreman/provider/internal/host/field/fieldtest"
	"terraform-provider-foreman/provider/internal/host/hostattr"
)

// rejected takes pairs of a key and a message.
func rejected(pairs ...string) error {
	failure := &foreman.Error{Cause: foreman.ErrInvalid, Fields: map[string][]string{}}
	for i := 0; i < len(pairs); i += 2 {
		failure.Fields[pairs[i]] = []string{pairs[i+1]}
	}
	return failure
}

func TestEachErrorIsReportedOnceOnItsAttribute(t *testing.T) {
	const oneIP = `"interfaces": {"eth0": {}, "eth1": {"ip": "192.0.2.99"}}`
	const twoIPs = `"interfaces": {"eth0": {"ip": "192.0.2.98"}, "eth1": {"ip": "192.0.2.99"}}`
	const proxyFailed = "Create DHCP Settings for node task failed with the following error: ERF12-6899 [ProxyAPI::ProxyException]: Unable to set DHCP entry "
	const other = `"comment": "new"`
	domain := rejected("interfaces.domain", "can't be blank", "interfaces.domain_id", "was not found")
	for _, test := range []struct {
		change string
		err    error
		want   string
	}{
		{other, rejected("organization", "can't be blank"), `Error organization_id: or in the provider block`},
		{other, rejected("root_pass", "is too short"), `Error root_password_wo: Correct root_password_wo`},
		{other, rejected("puppet.puppetclasses", "is invalid"), `Error puppet_class_ids: is invalid`},
		{other, &hosts.RecordConflictError{Records: []string{"other/192.0.2.9"}}, `Error interfaces: belongs to another machine`},
		{other, rejected("base", proxyFailed+"([RestClient::Conflict]: 409 Conflict) for proxy http://p/dhcp"), `Error: http://p/dhcp has another record`},
		{other, rejected("base", proxyFailed+"([Errno::ECONNREFUSED]: refused) for proxy http://p/dhcp"), `Error: Its proxy.log`},
		{other, rejected("medium_id", "must belong to host's operating system"), `Error medium_id: operatingsystem_ids`},
		{other, rejected("base", "it broke"), `Error: Foreman says: it broke`},
		{other, rejected("name", "is invalid", "interfaces.name", "is invalid"), `Error name: is invalid`},
		{oneIP, rejected("interfaces.ip", "is taken", "interfaces", "some interfaces are invalid"), `Error interfaces["eth1"].ip: is taken`},
		{twoIPs, rejected("interfaces.ip", "is taken"), `Error interfaces: is taken`},
		{`"interfaces": {"bmc": {"bmc_provider": "SSH"}}`, rejected("interfaces.provider", "is invalid"), `Error interfaces["bmc"].bmc_provider: is invalid`},
		{other, domain, `Error interfaces: Set domain_id`},
		{`"domain_id": 99`, domain, `Error domain_id: was not found`},
		{other, &hosts.HostExistsError{Holders: []foreman.Ref{{ID: 5, Name: "node"}}}, `Error name: id = "5"`},
		{other, &hosts.HostExistsError{Holders: []foreman.Ref{{ID: 5, Name: "old"}}, MAC: mac0}, `Error interfaces: import it`},
		{other, &common.AttributeError{Path: hostattr.Disk.Path(), Err: errors.New("it broke")}, `Error disk: Cannot update host node`},
	} {
		c := planUpdate(t, metalHost(), base, base+", "+test.change)
		c.reportError("update", test.err)
		fieldtest.WantDiagnostics(t, *c.Diags, test.want)
	}
}
