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
