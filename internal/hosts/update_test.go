package hosts

import (
	"slices"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/lab/standin"
)

func TestUpdateNamesTheOtherHolderOfANewMAC(t *testing.T) {
	b := newTestForeman(t, standin.Options{})
	client := b.client()
	host, other := b.create(client, b.node(1)).Host, b.create(client, b.node(2)).Host
	for mac, shared := range map[string]bool{other.MAC: true, "02:00:00:00:00:99": false} {
		edited := host.Clone()
		edited.Interfaces[0].MAC = mac
		updated, check, err := client.UpdateHost(t.Context(), host, edited)
		holders := []foreman.Ref{{ID: other.ID, Name: other.Name}}
		if err != nil || (check.SharedMAC != nil) != shared || shared && !slices.Equal(check.SharedMAC.Holders, holders) {
			t.Fatalf("the MAC %s gave %+v and the error %v", mac, check, err)
		}
		host = updated
	}
}

func TestOnlyOwnRecordsAreOverwritten(t *testing.T) {
	host := &foreman.Host{Interfaces: []foreman.Interface{{ID: 1, Name: "a.example.test", MAC: "02:00:00:00:00:01", IP: "192.0.2.1"}}}
	const own = "a.example.test-02:00:00:00:00:01/192.0.2.1"
	for message, want := range map[string]bool{
		"DHCP records " + own + " already exists":                                       true,
		"DNS A record a.example.test/192.0.2.1 already exists":                          true,
		"DHCP records " + own + " and b-02:00:00:00:00:02/192.0.2.2 already exists":     false,
		"DHCP records b-02:00:00:00:00:02/192.0.2.2, x, and " + own + " already exists": false,
		"DHCP records a.example.test-02:00:00:00:00:01/192.0.2.11 already exists":       false,
		"DHCP records " + own + " and b-02:00…":                                         false,
	} {
		records := conflictingRecords(&foreman.Error{Fields: map[string][]string{"conflict": {message}}})
		if got := !slices.ContainsFunc(records, func(record string) bool { return !ownsRecord(host, record) }); got != want {
			t.Errorf("%q counts as the host's own: %t", message, got)
		}
	}
}
