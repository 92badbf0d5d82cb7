package acctest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

// Admin is a client of Foreman's API that shares no code with the provider's.
// Paths start with /api. A body is JSON
// in a string, a value to marshal, or nil.
type Admin struct {
	t   testing.TB
	lab *testlab.Lab
}

// Try returns the reply whatever its status. It may be called from any goroutine.
func (a Admin) Try(method, path string, body any) (status int, reply JSON) {
	a.t.Helper()
	var payload []byte
	switch body := body.(type) {
	case nil:
	case string:
		payload = []byte(body)
	default:
		var err error
		payload, err = json.Marshal(body)
		if err != nil {
			a.t.Errorf("%s %s: %v", method, path, err)
		}
	}
	response := a.lab.API.Send(method, path, payload)
	return response.Code, ParseJSON(a.t, method+" "+path, response.Body.Bytes())
}

func (a Admin) do(method, path string, body any) JSON {
	a.t.Helper()
	status, reply := a.Try(method, path, body)
	if status >= http.StatusMultipleChoices {
		a.t.Fatalf("%s %s: status %d: %s", method, path, status, reply)
	}
	return reply
}

// Get fails the test unless Foreman accepts the request, as do Post, Put and Delete.
func (a Admin) Get(path string) JSON {
	a.t.Helper()
	return a.do(http.MethodGet, path, nil)
}

// Post creates a record.
func (a Admin) Post(path string, body any) JSON {
	a.t.Helper()
	return a.do(http.MethodPost, path, body)
}

// Put changes a record.
func (a Admin) Put(path string, body any) JSON {
	a.t.Helper()
	return a.do(http.MethodPut, path, body)
}

// Delete deletes a record.
func (a Admin) Delete(path string) JSON {
	a.t.Helper()
	return a.do(http.MethodDelete, path, nil)
}

// Host reads a host by its full or its short name.
func (a Admin) Host(name string) JSON {
	a.t.Helper()
	return a.Get(a.HostPath(name))
}

// UpdateHost changes a host, as in UpdateHost("node01", `{"build": true}`).
func (a Admin) UpdateHost(name, fields string) JSON {
	a.t.Helper()
	return a.Put(a.HostPath(name), `{"host": `+fields+`}`)
}

// HostPath returns /api/hosts/ID for a full or a short name.
func (a Admin) HostPath(name string) string {
	a.t.Helper()
	ids := a.hostIDs(name)
	if len(ids) != 1 {
		a.t.Fatalf("Foreman has %d hosts named %s, want one", len(ids), name)
	}
	return fmt.Sprintf("/api/hosts/%d", ids[0])
}

// HasHost reports whether Foreman lists a host with this full or short name.
func (a Admin) HasHost(name string) bool {
	a.t.Helper()
	return len(a.hostIDs(name)) > 0
}

func (a Admin) hostIDs(name string) (ids []int64) {
	a.t.Helper()
	var hosts []struct {
		ID   int64
		Name string
	}
	a.Get("/api/hosts?thin=true&per_page=all").Get("results").Decode(&hosts)
	for _, host := range hosts {
		if short, _, _ := strings.Cut(host.Name, "."); name == short || name == host.Name {
			ids = append(ids, host.ID)
		}
	}
	return ids
}
