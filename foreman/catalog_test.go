package foreman_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"terraform-provider-foreman/foreman"
)

func TestSpells(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		text, stored string
		want         bool
	}{
		{"a", `"a"`, true}, {"a ", `"a"`, false}, {"01", `"1"`, false},
		{"", `null`, true}, {"a", `null`, false}, {"", `false`, false}, {"", `0`, false},
		{"yes", `true`, true}, {"0", `false`, true}, {"no", `true`, false}, {"maybe", `false`, false},
		{"010", `8`, true}, {"0x10", `16`, true}, {"1.50", `1.5`, true}, {"2", `1`, false},
		{"[a, 1]", `["a",1]`, true}, {"[1, a]", `["a",1]`, false}, {"[", `[]`, false},
		{"b: 2\na: [x]", `{"a":["x"],"b":2}`, true}, {`{"a": "1"}`, `{"a":1}`, false},
	} {
		if got := foreman.Spells(c.text, json.RawMessage(c.stored)); got != c.want {
			t.Errorf("Spells(%q, %s) = %t", c.text, c.stored, got)
		}
	}
}

// catalogServer answers each "METHOD path" with its body: a 404 if that says "not found".
func catalogServer(t *testing.T, replies map[string]string) *foreman.Client {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, known := replies[r.Method+" "+r.URL.Path]
		if !known {
			body = `{"version": "3.12.0", "api_version": 2}`
		} else if strings.Contains(body, "not found") {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w, body)
	}))
	t.Cleanup(server.Close)
	address, err := foreman.ParseURL(server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return foreman.New(foreman.Config{URL: address, Username: "user", Password: "password"})
}

func TestRecordIsGoneOnlyOnForemansOwnWord(t *testing.T) {
	t.Parallel()
	client := catalogServer(t, map[string]string{
		"GET /api/domains/1/parameters/5": `{"message": "Domain not found by id '1'"}`,
		"GET /api/domains/1":              `{"error": {"message": "Resource domain not found by id '1'"}}`,
		"GET /api/domains/2/parameters/5": `{"message": "Domain not found by id '2'"}`,
		"GET /api/domains/2":              `{"id": 2}`,
		"DELETE /api/domains/2":           `{"id": 2}`,
		"GET /api/domains/3":              `{"id": 9, "name": "3"}`,
	})
	domains, parameters := foreman.Collection{Route: "domains", Wrapper: "domain"}, foreman.Collection{Route: "parameters", Wrapper: "parameter"}
	if _, err := client.Record(t.Context(), parameters.Under(domains, 1), 5); !errors.Is(err, foreman.ErrNotFound) {
		t.Errorf("with its owner gone: %v", err)
	}
	if _, err := client.Record(t.Context(), parameters.Under(domains, 2), 5); err == nil || errors.Is(err, foreman.ErrNotFound) {
		t.Errorf("with its owner still there: %v", err)
	}
	if _, err := client.Record(t.Context(), domains, 3); err == nil || !strings.Contains(err.Error(), "record 9") {
		t.Errorf("with another record named as its id: %v", err)
	}
	if err := client.DeleteRecord(t.Context(), domains, 2); !errors.Is(err, foreman.ErrIgnored) {
		t.Errorf("a deletion that left the record: %v", err)
	}
}
