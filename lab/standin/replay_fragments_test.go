package standin

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"
)

// newProxiedLab has the records that the fragments name, under their ids.
func newProxiedLab(t *testing.T, options Options, ipam string) lab {
	l := newLab(t, options)
	l.sequences["domains"], l.sequences["subnets"], l.sequences["hostgroups"] = 2, 2, 3
	err := l.seed(func(s *seeder) {
		proxy := s.add("smart_proxies", object{"name": "proxy", "url": "http://10.77.0.1:8000"})
		domain := s.add("domains", object{"name": "rack.real.test", "dns_id": proxy})
		subnet := s.add("subnets", object{
			"name": "pxe", "network": "10.77.0.0", "cidr": 24, "ipam": ipam, "domain_ids": []int{domain}, "dhcp_id": proxy, "dns_id": proxy,
		})
		s.add("hostgroups", object{"name": "rack", "parent_id": l.HostgroupID, "domain_id": domain, "subnet_id": subnet})
	})
	if err != nil {
		t.Fatal(err)
	}
	l.sequences["hosts"], l.sequences["nics"] = 8, 8
	return l
}

func readFragment(t *testing.T, name string) []step {
	return readRecording(t, "testdata/fragments/"+name+".jsonl")
}

// errorsIn returns the validation errors of a reply, by field.
func errorsIn(body any) object { return asObject(asObject(asObject(body)["error"])["errors"]) }

func (l lab) playFragment(steps ...step) {
	l.t.Helper()
	for _, s := range steps {
		status, body := l.send(s.Method, s.Path, s.Request)
		if status != s.Status || !reflect.DeepEqual(errorsIn(body), errorsIn(s.Response)) {
			l.t.Errorf("line %d (%s) = %d %v, recorded %d %v", s.line, s.Note, status, errorsIn(body), s.Status, errorsIn(s.Response))
		}
	}
}

func atOnce(count int, action func(i int)) {
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { action(i) })
	}
	group.Wait()
}

func TestFragments(t *testing.T) {
	t.Parallel()
	// Long enough for requests that start together to overlap on a busy machine.
	racing := Options{RaceWindow: 300 * time.Millisecond}

	t.Run("dns_conflict", func(t *testing.T) {
		l, steps := newProxiedLab(t, Options{}, "Internal DB"), readFragment(t, "dns_conflict")
		// The last step was recorded on another host that had the same records.
		steps[5].Path = "/api/hosts/9"
		asObjects(asObject(asObject(steps[5].Request)["host"])["interfaces_attributes"])[0]["id"] = 9
		l.playFragment(steps...)
		const name, ip = "d2b.rack.real.test", "10.77.0.202"
		if got := l.DNSRecords(); !slices.Equal(got, []DNSRecord{{name, ip, false}, {name, ip, true}}) {
			t.Errorf("DNS holds %v", got)
		}
	})

	t.Run("dhcp_ipam_second_nic", func(t *testing.T) {
		l := newProxiedLab(t, Options{}, "DHCP")
		l.expect(http.StatusCreated, http.MethodPost, "/api/hosts", object{"host": object{
			"name": "d2c", "hostgroup_id": 4, "mac": "02:00:00:00:d2:03", "ip": "10.77.0.203",
		}})
		// The recorded reply names no DNS record, so the scene has none.
		l.proxy.dns = nil
		l.playFragment(readFragment(t, "dhcp_ipam_second_nic")...)
	})

	t.Run("registered_group_medium", func(t *testing.T) {
		l := newLab(t, Options{})
		l.sequences["hosts"] = 1
		steps := readFragment(t, "registered_group_medium")
		delete(asObject(asObject(steps[1].Request)["host"]), "puppet_attributes") // this lab has no environment
		l.playFragment(steps...)
	})

	t.Run("dhcp_race", func(t *testing.T) {
		t.Parallel()
		l, steps := newProxiedLab(t, racing, "Internal DB"), readFragment(t, "dhcp_race")
		refused := make([]bool, len(steps))
		atOnce(len(steps), func(i int) {
			status, body := l.send(steps[i].Method, steps[i].Path, steps[i].Request)
			refused[i] = status == steps[i].Status && reflect.DeepEqual(errorsIn(body), errorsIn(steps[i].Response))
			if !refused[i] && status != http.StatusCreated {
				t.Errorf("line %d = %d %v", steps[i].line, status, body)
			}
		})
		if !slices.Contains(refused, true) {
			t.Error("no create was refused as recorded")
		}
	})

	t.Run("registration_race", func(t *testing.T) {
		t.Parallel()
		l, steps := newLab(t, racing), readFragment(t, "registration_race")
		statuses := make([]int, 6)
		atOnce(len(statuses), func(i int) {
			command := asText(l.expect(steps[1+i].Status, steps[1+i].Method, steps[1+i].Path, steps[1+i].Request)["registration_command"])
			request, reply := httptest.NewRequest(steps[7+i].Method, steps[7+i].Path, nil), httptest.NewRecorder()
			request.Header.Set("Authorization", bearerToken.FindString(command))
			l.ServeHTTP(reply, request)
			statuses[i] = reply.Code
		})
		for _, recorded := range steps[7:] {
			if !slices.Contains(statuses, recorded.Status) {
				t.Errorf("the commands gave %v, and line %d has %d", statuses, recorded.line, recorded.Status)
			}
		}
	})
}
