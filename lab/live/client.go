package live

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync/atomic"
)

// Client calls Foreman's API through a handler. It shares no code with the provider's client.
type Client struct {
	Handler            http.Handler
	BasePath           string
	Username, Password string
	// KeepSession spares a real server the check of the password at each request.
	KeepSession bool

	cookies atomic.Pointer[[]*http.Cookie]
}

// Send returns the reply whatever its status.
func (c *Client) Send(method, path string, body []byte) *httptest.ResponseRecorder {
	request := httptest.NewRequest(method, c.BasePath+path, bytes.NewReader(body))
	request.SetBasicAuth(c.Username, c.Password)
	request.Header.Set("Accept", "application/json")
	request.Header.Set("Content-Type", "application/json")
	session := c.cookies.Load()
	if session != nil {
		for _, cookie := range *session {
			request.AddCookie(cookie)
		}
	}
	reply := httptest.NewRecorder()
	c.Handler.ServeHTTP(reply, request)
	switch {
	case session != nil && reply.Code == http.StatusUnauthorized:
		c.cookies.Store(nil)
		return c.Send(method, path, body)
	case session == nil && c.KeepSession && method == http.MethodGet && reply.Code == http.StatusOK:
		cookies := (&http.Response{Header: reply.Header()}).Cookies()
		c.cookies.Store(&cookies)
	}
	return reply
}

// Call sends a body and decodes the reply, either of which may be nil. A refusal is an error.
func (c *Client) Call(method, path string, body, into any) error {
	var payload []byte
	if body != nil {
		var err error
		payload, err = json.Marshal(body)
		if err != nil {
			return err
		}
	}
	reply := c.Send(method, path, payload)
	if reply.Code >= http.StatusMultipleChoices {
		return fmt.Errorf("%s %s: status %d: %.500s", method, path, reply.Code, bytes.TrimSpace(reply.Body.Bytes()))
	}
	if into == nil {
		return nil
	}
	if err := json.Unmarshal(reply.Body.Bytes(), into); err != nil {
		return fmt.Errorf("%s %s: %w", method, path, err)
	}
	return nil
}

// row is what is needed of any record.
type row struct {
	ID                 int
	Name, Login, Title string
}

func (c *Client) list(path, search string) ([]row, error) {
	query := url.Values{"search": {search}, "thin": {"true"}, "per_page": {"100000"}}
	var page struct{ Results []row }
	err := c.Call(http.MethodGet, path+"?"+query.Encode(), nil, &page)
	return page.Results, err
}
