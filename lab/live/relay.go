package live

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"

	"terraform-provider-foreman/lab/seed"
)

// hostType goes with each new host. Without it, Foreman can lose one that is created at the same moment as
// another, and then no request can delete it. Facts, reports and registrations cannot state a type, so they wait their turn.
const hostType = "Host::Managed"

// ServeHTTP relays one request to Foreman, and its reply back.
func (t *Tenant) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, inside := strings.CutPrefix(r.URL.EscapedPath(), t.options.BasePath+"/")
	body, err := io.ReadAll(r.Body)
	if !inside || err != nil {
		http.Error(w, "Not Found: "+r.URL.Path, http.StatusNotFound)
		return
	}
	segments := strings.Split(path, "/")
	reply, err := t.exchange(r, segments, body)
	if err != nil {
		http.Error(w, "the relay to the real Foreman: "+err.Error(), http.StatusNotImplemented)
		return
	}
	text := t.restore(reply.Body.String(), r)
	if t.hypervisor != nil && r.Method != http.MethodGet && len(segments) > 1 && segments[0] == "api" {
		t.hypervisor.follow(r.Method, segments[1:], body, text)
	}
	maps.Copy(w.Header(), reply.Header())
	w.Header().Del("Content-Length")
	w.Header().Del("Set-Cookie")
	for _, cookie := range (&http.Response{Header: reply.Header()}).Cookies() {
		// The relay has a path and a scheme of its own.
		http.SetCookie(w, &http.Cookie{Name: cookie.Name, Value: cookie.Value, Path: "/", MaxAge: cookie.MaxAge})
	}
	w.WriteHeader(reply.Code)
	_, _ = io.WriteString(w, text) // the client may have gone
}

func (t *Tenant) exchange(r *http.Request, segments []string, body []byte) (*httptest.ResponseRecorder, error) {
	t.open.RLock()
	defer t.open.RUnlock()
	if t.closed {
		return nil, errors.New("the lab has been closed")
	}
	target := t.address(r, segments)
	body, err := t.body(r.Method, segments, body)
	if err != nil {
		return nil, err
	}
	// Foreman finishes a request even if its client has gone, and Close has to wait for that.
	request, err := http.NewRequestWithContext(context.WithoutCancel(r.Context()), r.Method, target, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = r.Header.Clone()
	request.Header.Del("Accept-Encoding")
	if username, password, given := r.BasicAuth(); given {
		if username == t.options.Username && password == t.options.Password {
			password = t.password
		}
		request.SetBasicAuth(t.names.word(username), password)
	}
	switch r.Method + " " + strings.Join(segments, "/") {
	case "POST api/hosts/facts", "POST api/config_reports", "POST register":
		t.server.creatingHosts.Lock()
		defer t.server.creatingHosts.Unlock()
	case "POST api/hosts":
		t.server.creatingHosts.RLock()
		defer t.server.creatingHosts.RUnlock()
	}
	reply := httptest.NewRecorder()
	t.server.foreman.ServeHTTP(reply, request)
	return reply, nil
}

// collectionOf returns the collection that a path is in, and the segments that follow it.
func collectionOf(segments []string) (c collection, rest []string, found bool) {
	if len(segments) < 2 || segments[0] != "api" {
		return collection{}, nil, false
	}
	if segments[1] == "v2" && len(segments) > 2 {
		segments = segments[1:]
	}
	c, found = collectionAt(segments[1])
	return c, segments[2:], found
}

func (t *Tenant) address(r *http.Request, segments []string) string {
	query := url.Values{}
	for key, values := range r.URL.Query() {
		for _, value := range values {
			query.Add(key, t.names.flipMACs(value))
		}
	}
	c, rest, found := collectionOf(segments)
	switch {
	case found && len(rest) > 0:
		segments = append([]string{c.path()[1:], t.names.segment(c, rest[0])}, rest[1:]...)
	case found && r.Method == http.MethodGet:
		query.Set("search", t.names.search(c, query.Get("search")))
	}
	return strings.TrimSuffix("/"+strings.Join(segments, "/")+"?"+query.Encode(), "?")
}

func (t *Tenant) body(method string, segments []string, body []byte) ([]byte, error) {
	body = []byte(t.names.flipMACs(string(body)))
	path := strings.Join(segments, "/")
	// A registration script sends a form.
	if form, err := url.ParseQuery(string(body)); path == "register" && err == nil && form.Has("host[name]") {
		form.Set("host[name]", t.names.host(form.Get("host[name]")))
		return []byte(form.Encode()), nil
	}
	var fields seed.Fields
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.UseNumber()
	if isObject := decoder.Decode(&fields) == nil; !isObject {
		return body, nil
	}
	var err error
	switch c, rest, found := collectionOf(segments); {
	case path == "api/hosts/facts":
		edit(fields, "name", t.names.host)
		t.tagFacts(member(fields, "facts"))
	case path == "api/config_reports":
		edit(member(fields, "config_report"), "host", t.names.host)
	case path == "register":
		edit(member(fields, "host"), "name", t.names.host)
	case strings.HasPrefix(path, "api/settings/"):
		err = t.rememberSetting(segments[2])
	case found && len(rest) <= 1:
		err = t.tagRecord(c, member(fields, c.wrapper), method == http.MethodPost)
	case c.route == hosts && rest[1] == "interfaces":
		edit(member(fields, "interface"), "name", t.names.host)
	default:
		return body, nil
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// tagFacts tags the facts from which Foreman creates records.
func (t *Tenant) tagFacts(facts seed.Fields) {
	edit(facts, "fqdn", t.names.host)
	for fact, route := range map[string]string{"operatingsystem": "operatingsystems", "domain": "domains", "productname": "models"} {
		edit(facts, fact, t.names.word)
		t.noteCreate(route)
	}
}

func (t *Tenant) tagRecord(c collection, record seed.Fields, isNew bool) error {
	if record == nil {
		return nil
	}
	edit(record, c.nameField(), func(name string) string { return t.names.record(c, name) })
	for _, field := range c.unique {
		edit(record, field, t.names.word)
	}
	interfaces, _ := record["interfaces_attributes"].([]any)
	for _, item := range interfaces {
		nic, _ := item.(seed.Fields)
		edit(nic, "name", t.names.host)
	}
	if isNew {
		t.place(c, record)
		t.noteCreate(c.route)
	}
	if isNew && c.route == hosts {
		setDefault(record, "type", hostType)
	}
	// Foreman dials both of these, so they must not be addresses that a test made up.
	switch c.route {
	case "smart_proxies":
		edit(record, "url", t.proxy.urlFor)
	case "compute_resources":
		if record["server"] != nil || record["url"] != nil && record["url"] != seed.LibvirtURL {
			return errors.New("a compute resource must have the url " + seed.LibvirtURL)
		}
		if record["url"] != nil && t.server.HasHypervisor() {
			record["url"] = t.server.config.LibvirtURL
		}
	}
	return nil
}

// place puts a new record in the first organization and location, unless the tenant has made another.
// Foreman does that itself while it has only one of each, which other tenants can change at any moment.
func (t *Tenant) place(c collection, record seed.Fields) {
	for taxonomy, id := range map[string]int{"organization": t.server.organizationID, "location": t.server.locationID} {
		switch {
		case t.hasCreated(taxonomy+"s") || c.wrapper == taxonomy:
		case c.route == hosts:
			setDefault(record, taxonomy+"_id", id)
		case c.placed:
			setDefault(record, taxonomy+"_ids", []int{id})
		}
	}
}

// serverTotal is the count of every tenant's records, before that of the rows that match.
var serverTotal = regexp.MustCompile(`^(\{\s*"total":\s*)\d+(,\s*"subtotal":\s*)(\d+)`)

func (t *Tenant) restore(reply string, r *http.Request) string {
	reply = t.proxy.restoreURLs(t.names.restore(reply))
	if t.server.HasHypervisor() {
		reply = strings.ReplaceAll(reply, t.server.config.LibvirtURL, seed.LibvirtURL)
	}
	// A client that follows a link, such as a registration command, comes back to the relay.
	for _, public := range t.server.publicURLs {
		for _, route := range []string{"/register", "/unattended/"} {
			reply = strings.ReplaceAll(reply, public+route, "http://"+r.Host+t.options.BasePath+route)
		}
	}
	if !r.URL.Query().Has("search") {
		reply = serverTotal.ReplaceAllString(reply, "${1}${3}${2}${3}")
	}
	return reply
}

func member(fields seed.Fields, key string) seed.Fields {
	nested, _ := fields[key].(seed.Fields)
	return nested
}

func edit(fields seed.Fields, key string, change func(string) string) {
	if text, isText := fields[key].(string); isText {
		fields[key] = change(text)
	}
}

func setDefault(fields seed.Fields, key string, value any) {
	if _, given := fields[key]; !given {
		fields[key] = value
	}
}
