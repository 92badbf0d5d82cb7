package install

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/command"
	"terraform-provider-foreman/internal/marker"
)

func TestATokenFinishesAnotherHostsTurnOnlyWithThatHostsSettings(t *testing.T) {
	for name, test := range map[string]struct {
		own, theirs command.Command
		phase       marker.Phase
		want        bool
	}{
		"the same command":          {command.Command{"./uncordon"}, command.Command{"./uncordon"}, marker.Booted, true},
		"each host's name":          {command.Command{"uncordon", "node/node1"}, command.Command{"uncordon", "node/node2"}, marker.Booted, true},
		"no command":                {nil, nil, marker.Booted, true},
		"another command":           {command.Command{"uncordon", "web"}, command.Command{"uncordon", "db"}, marker.Booted, false},
		"a machine not yet started": {command.Command{"./uncordon"}, command.Command{"./uncordon"}, marker.Claimed, false},
	} {
		t.Run(name, func(t *testing.T) {
			turn := fmt.Sprintf(`{"v":1,"triggers":"t","tcp_port":22,"ending":%q}`, Request{AfterInstall: test.theirs}.ending().digest())
			build := fmt.Sprintf(`{"v":1,"id":"b","triggers":"t","phase":%q}`, test.phase)
			var other foreman.Host
			record := fmt.Sprintf(`{"id":2,"name":"node2.example.test","build":true,"parameters":[`+
				`{"id":1,"name":"terraform_turn","value":%q},{"id":2,"name":"terraform_build","value":%q}]}`, turn, build)
			if err := json.Unmarshal([]byte(record), &other); err != nil {
				t.Fatal(err)
			}
			got, ok := Request{AfterInstall: test.own}.toFinish(node(1), &other)
			if ok != test.want || ok && (got.Host != 2 || got.Health.TCP.Port != 22 || !slices.Equal(got.AfterInstall, test.theirs)) {
				t.Errorf("got %t, for host %s with %+v and %q", ok, got.Host, got.Health.TCP, got.AfterInstall)
			}
		})
	}
}
