package live

import (
	"encoding/hex"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/seed"
	"terraform-provider-foreman/lab/standin"
)

// SmartProxy is a stub on loopback that a real Foreman calls in place of a tenant's smart proxies.
// A test controls it as it does the stand-in's. It knows names and MACs as the tenant does.
type SmartProxy struct {
	server  *httptest.Server
	routes  *http.ServeMux
	names   names
	bmc     func(ip string) *machine.Machine
	ownURLs *regexp.Regexp

	mu           sync.Mutex
	failing      map[standin.Feature]bool
	calls        []standin.ProxyCall
	reservations []standin.Reservation
}

func startSmartProxy(n names, bmc func(string) *machine.Machine) *SmartProxy {
	p := &SmartProxy{names: n, bmc: bmc, routes: http.NewServeMux(), failing: map[standin.Feature]bool{}}
	for pattern, answer := range map[string]func(*http.Request) any{
		"GET /v2/features":                        listFeatures,
		"GET /tftp/serverName":                    func(*http.Request) any { return seed.Fields{"serverName": "127.0.0.1"} },
		"GET /dhcp/{network}/mac/{mac}":           p.reservationByMAC,
		"GET /dhcp/{network}/ip/{ip}":             p.reservationsByIP,
		"POST /dhcp/{network}":                    p.reserve,
		"DELETE /dhcp/{network}/mac/{mac}":        p.release,
		"/bmc/{ip}/chassis/power/{action}":        p.power,
		"/bmc/{ip}/chassis/config/bootdevice/{d}": p.chooseBootDevice,
		"/": func(*http.Request) any { return seed.Fields{} },
	} {
		p.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			encoded, _ := json.Marshal(answer(r)) // the answers are plain
			if string(encoded) == "null" {
				w.WriteHeader(http.StatusNotFound)
			}
			_, _ = w.Write([]byte(n.flipMACs(string(encoded)))) // Foreman may have gone
		})
	}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.ownURLs = regexp.MustCompile(regexp.QuoteMeta(p.server.URL) + `/((?:[0-9a-f]{2})+)`)
	return p
}

// urlFor returns an address of the stub that restoreURLs turns back.
func (p *SmartProxy) urlFor(given string) string {
	bare := strings.TrimSuffix(given, "/")
	if !strings.HasPrefix(bare, "http") {
		return given
	}
	return p.server.URL + "/" + hex.EncodeToString([]byte(bare)) + given[len(bare):]
}

func (p *SmartProxy) restoreURLs(text string) string {
	return p.ownURLs.ReplaceAllStringFunc(text, func(own string) string {
		given, _ := hex.DecodeString(strings.TrimPrefix(own, p.server.URL+"/")) // the pattern admits no other
		return string(given)
	})
}

func (p *SmartProxy) serve(w http.ResponseWriter, r *http.Request) {
	_, path, _ := strings.Cut(r.URL.Path[1:], "/")
	r.URL.Path, r.URL.RawPath = "/"+p.names.restore(path), ""
	call := standin.ProxyCall{Method: r.Method, Path: r.URL.Path}
	reply := httptest.NewRecorder()
	if p.isFailing(call.Path) {
		reply.WriteHeader(http.StatusInternalServerError)
	} else {
		p.routes.ServeHTTP(reply, r)
	}
	call.Status = reply.Code
	p.locked(func() { p.calls = append(p.calls, call) })
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(w) // Foreman may have gone
}

func (p *SmartProxy) isFailing(path string) (failing bool) {
	p.locked(func() {
		for feature, fails := range p.failing {
			failing = failing || fails && strings.HasPrefix(path, string(feature))
		}
	})
	return failing
}

func listFeatures(*http.Request) any {
	features := seed.Fields{}
	for _, name := range strings.Fields("tftp dhcp dns puppet puppetca bmc realm httpboot templates") {
		features[name] = seed.Fields{"state": "running", "capabilities": []string{"dhcp_filename_hostname", "ipmitool", "redfish"}, "settings": seed.Fields{}}
	}
	return features
}

// The tenant's own records are answered under the names that Foreman gave them.
func (p *SmartProxy) describe(matches func(standin.Reservation) bool) (records []seed.Fields) {
	for _, r := range p.Reservations() {
		if matches(r) {
			name := r.Name
			if strings.Contains(name, ".") {
				name = p.names.host(name)
			}
			records = append(records, seed.Fields{"name": name, "hostname": name, "mac": r.MAC, "ip": r.IP, "type": "reservation"})
		}
	}
	return records
}

func (p *SmartProxy) reservationByMAC(r *http.Request) any {
	records := p.describe(func(held standin.Reservation) bool { return held.MAC == r.PathValue("mac") })
	if len(records) == 0 {
		return nil
	}
	return records[0]
}

func (p *SmartProxy) reservationsByIP(r *http.Request) any {
	return p.describe(func(held standin.Reservation) bool { return held.IP == r.PathValue("ip") })
}

func (p *SmartProxy) reserve(r *http.Request) any {
	p.Reserve(standin.Reservation{Name: p.names.restore(r.FormValue("hostname")), MAC: p.names.restore(r.FormValue("mac")), IP: r.FormValue("ip")})
	return seed.Fields{}
}

func (p *SmartProxy) release(r *http.Request) any {
	p.locked(func() {
		p.reservations = slices.DeleteFunc(p.reservations, func(held standin.Reservation) bool { return held.MAC == r.PathValue("mac") })
	})
	return seed.Fields{}
}

func (p *SmartProxy) machineAt(r *http.Request) *machine.Machine {
	if p.bmc == nil {
		return nil
	}
	return p.bmc(r.PathValue("ip"))
}

func (p *SmartProxy) power(r *http.Request) any {
	target := p.machineAt(r)
	if target == nil {
		return nil
	}
	action := r.PathValue("action")
	if r.Method == http.MethodGet {
		state := map[bool]string{true: "on", false: "off"}[target.IsOn()]
		if action == "status" {
			return seed.Fields{"result": state}
		}
		return seed.Fields{"result": state == action}
	}
	command, known := map[string]func(){"on": target.PowerOn, "off": target.PowerOff, "soft": target.Shutdown, "cycle": target.Reset}[action]
	if known {
		command()
	}
	return seed.Fields{"result": known}
}

func (p *SmartProxy) chooseBootDevice(r *http.Request) any {
	target := p.machineAt(r)
	if target == nil {
		return nil
	}
	devices := map[string]machine.Device{"pxe": machine.Network, "cdrom": machine.ISO, "disk": machine.Disk}
	target.SetOverride(machine.Override{Device: devices[r.PathValue("d")]})
	return seed.Fields{"result": true}
}

// FailProxy makes one feature answer 500, or work again.
func (p *SmartProxy) FailProxy(feature standin.Feature, failing bool) {
	p.locked(func() { p.failing[feature] = failing })
}

// ProxyCalls returns all that Foreman has sent, in order and without the forms.
func (p *SmartProxy) ProxyCalls() (calls []standin.ProxyCall) {
	p.locked(func() { calls = slices.Clone(p.calls) })
	return calls
}

// Reservations returns what the DHCP server holds.
func (p *SmartProxy) Reservations() (held []standin.Reservation) {
	p.locked(func() { held = slices.Clone(p.reservations) })
	return held
}

// Reserve adds a record to the DHCP server.
func (p *SmartProxy) Reserve(added standin.Reservation) {
	p.locked(func() { p.reservations = append(p.reservations, added) })
}

func (p *SmartProxy) repair() { p.locked(func() { clear(p.failing) }) }

func (p *SmartProxy) close() { p.server.Close() }

func (p *SmartProxy) locked(action func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	action()
}
