package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Feature is a part of the stub that answers for every smart proxy. No proxy's URL is dialled.
type Feature string

// The features are named by the path that they answer under.
const (
	TFTP     Feature = "/tftp"
	DHCP     Feature = "/dhcp"
	DNS      Feature = "/dns"
	PuppetCA Feature = "/puppet/ca"
	BMC      Feature = "/bmc"
	Realm    Feature = "/realm"
	// FeatureList is asked whenever a smart proxy's record is saved.
	FeatureList Feature = "/v2/features"
)

// ProxyCall is one request that Foreman sent to a smart proxy.
type ProxyCall struct {
	Method string            `json:"method"`
	Path   string            `json:"path"`
	Status int               `json:"status"`
	Form   map[string]string `json:"form"`
}

// Reservation is a record on the DHCP server.
type Reservation struct{ Name, MAC, IP string }

func (r Reservation) String() string { return r.Name + "-" + r.MAC + "/" + r.IP }

type proxyStub struct {
	failing map[Feature]bool
	calls   []ProxyCall
	proxyRecords
}

// proxyRecords are what the DHCP and DNS servers hold. The lists are replaced, and never edited.
type proxyRecords struct {
	reservations []Reservation
	dns          []DNSRecord
}

// seenBy is what a save's check for conflicts finds, which for a create is from before its race window.
func (c *call) seenBy(change *hostChange) *proxyRecords {
	return cmp.Or(change.recordsSeen, &c.proxy.proxyRecords)
}

// checkConflicts adds the DHCP and DNS records that are in the way of the interfaces. It returns the failure of a proxy.
func (c *call) checkConflicts(change *hostChange, interfaces []*record, found *problems) *reply {
	for _, nic := range interfaces {
		if err := c.checkReservations(change, nic, found); err != nil {
			return exception(err.Error())
		}
		if !change.overwrite {
			c.checkDNS(change, nic, found)
		}
	}
	return nil
}

func (p *problems) addConflict(text string) {
	p.add("conflict", text)
	p.add("interfaces.conflict", text)
}

// FailProxy makes one feature of the smart proxies answer 500, or work again.
func (s *Server) FailProxy(feature Feature, failing bool) {
	s.locked(func() { s.proxy.failing[feature] = failing })
}

// ProxyCalls returns all that Foreman has sent to smart proxies, in order.
func (s *Server) ProxyCalls() (calls []ProxyCall) {
	s.locked(func() { calls = slices.Clone(s.proxy.calls) })
	return calls
}

// Reservations returns what the DHCP server holds.
func (s *Server) Reservations() (held []Reservation) {
	s.locked(func() { held = slices.Clone(s.proxy.reservations) })
	return held
}

// Reserve adds a record to the DHCP server without Foreman's knowledge.
func (s *Server) Reserve(added Reservation) {
	s.locked(func() { s.proxy.reservations = append(s.proxy.reservations, added) })
}

// proxyRequest is a call together with Foreman's message for its failure.
type proxyRequest struct {
	proxy        *record
	feature      Feature
	method, path string
	form         map[string]string
	missing      bool // the proxy has no such record
	conflict     bool // it has another in the way
	// task is the name of the orchestration step, if the call is one.
	task, code, attempt string
}

func (c *call) callProxy(r proxyRequest) error {
	sent := ProxyCall{Method: r.method, Path: string(r.feature) + r.path, Status: http.StatusOK, Form: r.form}
	if r.missing {
		sent.Status = http.StatusNotFound
	}
	if r.conflict {
		sent.Status = http.StatusConflict
	}
	if c.proxy.failing[r.feature] {
		sent.Status = http.StatusInternalServerError
	}
	var err error
	if text := http.StatusText(sent.Status); sent.Status >= http.StatusConflict {
		err = fmt.Errorf("ERF12-%s [ProxyAPI::ProxyException]: Unable to %s ([RestClient::%s]: %d %s) for proxy %s%s",
			r.code, r.attempt, strings.ReplaceAll(text, " ", ""), sent.Status, text, r.proxy.text("url"), r.feature)
		if r.task != "" {
			err = fmt.Errorf("%s task failed with the following error: %w", r.task, err)
		}
	}
	c.proxy.calls = append(c.proxy.calls, sent)
	return err
}

func (c *call) callProxies(requests ...proxyRequest) error {
	for _, request := range requests {
		if err := c.callProxy(request); err != nil {
			return err
		}
	}
	return nil
}

func featureViews() []object {
	ids := map[string]int{"TFTP": 2, "DHCP": 4, "Puppet CA": 5, "BMC": 6, "Realm": 7}
	return mapped([]string{"TFTP", "DHCP", "Puppet CA", "BMC", "Realm"}, func(name string) object {
		return object{"id": ids[name], "name": name, "capabilities": []string{"dhcp_filename_hostname"}}
	})
}

// askFeatures returns Foreman's complaints if the proxy does not answer.
func (c *call) askFeatures(proxy *record) []string {
	err := c.callProxy(proxyRequest{proxy: proxy, feature: FeatureList, method: http.MethodGet, code: "2530", attempt: "detect features"})
	if err == nil {
		return nil
	}
	return []string{"Unable to communicate with the proxy: " + err.Error(), "Please check the proxy is configured and running on the host."}
}

// releaseProxies removes what the proxies hold for a host that is being deleted.
func (c *call) releaseProxies(h *host) *reply {
	change := changeOf(h)
	change.interfaces, change.removed = nil, h.interfaces
	return c.orchestrate(change, c.leaveRealm, c.reserveAddresses, c.writeDNS, func(*hostChange) error { return c.removeBootConfig(h) })
}

func (c *call) realmRequest(h *host, method, path string) (request proxyRequest, needed bool) {
	realm := c.related(h.record, "realm_id")
	return proxyRequest{
		proxy: c.related(realm, "realm_proxy_id"), feature: Realm, method: method, path: "/" + realm.label() + "/" + path,
		task: "Update realm entry for " + h.name(), code: "5287", attempt: "update realm entry",
	}, realm != nil && h.managed()
}

func (c *call) joinRealm(change *hostChange) error {
	request, needed := c.realmRequest(change.host, http.MethodPost, "")
	if !needed || !change.differs(change.stored.record, "realm_id", "hostgroup_id") && !change.arms() {
		return nil
	}
	request.form = map[string]string{"hostname": change.name()}
	if group := c.related(change.record, "hostgroup_id"); group != nil {
		request.form["userclass"] = group.label()
	}
	if !change.isNew() {
		request.form["update"] = "true"
	}
	change.set("otp", "throwaway")
	return c.callProxy(request)
}

func (c *call) leaveRealm(change *hostChange) error {
	if request, needed := c.realmRequest(change.host, http.MethodDelete, change.name()); needed {
		return c.callProxy(request)
	}
	return nil
}

// certificateRequests are the three things that Foreman asks of a Puppet CA.
func (c *call) certificateRequests(h *host) (clean, allow, disallow proxyRequest, needed bool) {
	proxy, name := c.related(h.record, "puppet_ca_proxy_id"), h.certname()
	request := func(method, path, task, code, attempt string) proxyRequest {
		return proxyRequest{
			proxy: proxy, feature: PuppetCA, method: method, path: path + name,
			task: task + " for " + h.name(), code: code, attempt: attempt + " for " + name,
		}
	}
	return request(http.MethodDelete, "/", "Cleanup PuppetCA certificates", "7740", "delete PuppetCA certificate"),
		request(http.MethodPost, "/autosign/", "Enable PuppetCA autosigning", "0104", "set PuppetCA autosign"),
		request(http.MethodDelete, "/autosign/", "Disable PuppetCA autosigning", "4681", "delete PuppetCA autosign"),
		proxy != nil && h.managed()
}

func (c *call) manageCertificate(change *hostChange) error {
	if change.get("puppet_ca_proxy_id") == nil {
		return nil
	}
	switch clean, allow, disallow, needed := c.certificateRequests(change.host); {
	case !needed:
	case change.isNew():
		return c.callProxies(clean, allow)
	case change.arms():
		return c.callProxies(disallow, clean, allow)
	case change.disarms():
		return c.callProxies(disallow)
	}
	return nil
}

func (c *call) revokeCertificate(h *host) error {
	if clean, _, disallow, needed := c.certificateRequests(h); needed {
		return c.callProxies(disallow, clean)
	}
	return nil
}

func joinReservations(records []Reservation) string {
	return strings.Join(mapped(records, Reservation.String), " and ")
}
