package standin

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const maxRequestBytes = 16 << 20

// call is one request being served, with the server's lock held.
type call struct {
	*Server
	request *http.Request
	header  http.Header
	query   url.Values
	path    map[string]string
	raw     []byte
	body    object

	user *record
	// scope holds the organization_id and location_id that the request is limited to.
	scope map[string]int
	now   time.Time
	cost  time.Duration
	// requestUUID is shared by the audits of this request, and made for the first.
	requestUUID string
	// afterUnlock runs once the lock is released, before the reply is sent.
	afterUnlock []func()
}

func (c *call) read() *reply {
	c.query = c.request.URL.Query()
	if c.request.Body == nil {
		return nil
	}
	var err error
	c.raw, err = io.ReadAll(http.MaxBytesReader(nil, c.request.Body, maxRequestBytes))
	if err != nil {
		return plain(http.StatusRequestEntityTooLarge, "")
	}
	if !c.sentJSON() || len(bytes.TrimSpace(c.raw)) == 0 {
		return nil
	}
	if err := decodeJSON(c.raw, &c.body); err != nil {
		return &reply{status: http.StatusBadRequest, body: object{
			"status": http.StatusBadRequest, "error": "There was a problem in the JSON you submitted: " + err.Error(),
		}}
	}
	return nil
}

// decodeJSON keeps numbers as they were written.
func decodeJSON(text []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(into)
}

func (c *call) sentJSON() bool {
	return strings.HasPrefix(c.request.Header.Get("Content-Type"), "application/json")
}

// input is the wrapped part of the body. Rails wraps a body that has no wrapper.
func (c *call) input(wrapper string) object {
	if wrapped := asObject(c.body[wrapper]); wrapped != nil {
		return wrapped
	}
	if c.body == nil {
		return object{}
	}
	return c.body
}

// param is a value from the query or from beside the wrapper.
func (c *call) param(name string) string {
	if c.query.Has(name) {
		return c.query.Get(name)
	}
	return asText(c.body[name])
}

func (c *call) remoteIP() string {
	ip, _, _ := net.SplitHostPort(c.request.RemoteAddr) // a direct call may have no address
	return ip
}

// Rails names zones after cities. Summer time is left out.
var timeZones = map[string]*time.Location{
	"Tokyo":                      time.FixedZone("", 9*3600),
	"Kolkata":                    time.FixedZone("", 5*3600+1800),
	"Berlin":                     time.FixedZone("", 3600),
	"Eastern Time (US & Canada)": time.FixedZone("", -5*3600),
	"Pacific Time (US & Canada)": time.FixedZone("", -8*3600),
}

const (
	viewTime = "2006-01-02 15:04:05 UTC"
	rowTime  = "2006-01-02T15:04:05.000Z"
)

// shown writes a time as views do, in the user's zone, and leaves other values alone.
func (c *call) shown(value any) any {
	moment, isTime := value.(time.Time)
	if !isTime {
		return value
	}
	if zone := timeZones[c.user.text("timezone")]; zone != nil {
		return moment.In(zone).Format("2006-01-02 15:04:05 -0700")
	}
	return moment.Format(viewTime)
}
