package hosts

import (
	"testing"

	"terraform-provider-foreman/foreman"
)

// Hosts in Foreman carry this digest. If it changes, an interrupted create is no longer recognised.
func TestTheRequestDigestIsStableAndIgnoresSecrets(t *testing.T) {
	for _, secret := range []string{"one secret", "another"} {
		input := NewHost{
			Origin:     "here",
			Parameters: []foreman.ParameterInput{{Name: "role", Value: "db"}, {Name: "key", Value: secret, Hidden: true}},
			Host: &foreman.Host{
				Name: "node01", Managed: true, HostgroupID: 3, RootPassword: &secret,
				VM:         foreman.VMAttributes{"cpus": 2, "adminPassword": secret},
				Interfaces: []foreman.Interface{{MAC: "02:00:00:00:00:01", Password: &secret}},
			},
		}
		if got := requestDigest(input, newHostBody(input.Host)); got != "b3a565a9ad42828161c57de239ae774b" {
			t.Errorf("the digest is %s", got)
		}
	}
}
