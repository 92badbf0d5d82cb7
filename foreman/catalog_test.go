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

func TestATextHoldsWhatForemanCastsItTo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		kind         foreman.ParameterType
		text, stored string
		want         bool
	}{
		{"string", "a", `"a"`, true}, {"string", "a ", `"a"`, false}, {"string", "01", `"1"`, false}, {"string", "1", `1`, true},
		{"string", "", `null`, true}, {"string", "null", `null`, false}, {"boolean", "", `false`, false}, {"integer", "", `0`, false},
		{"boolean", "yEs", `true`, true}, {"boolean", "t", `true`, true}, {"boolean", "0", `false`, true},
		{"boolean", "no", `true`, false}, {"boolean", "null", `false`, false}, {"boolean", "<%= 1 %>", `"<%= 1 %>"`, true},
		{"integer", "010", `8`, true}, {"integer", "-010", `-10`, true}, {"integer", "09", `9`, true},
		{"integer", "0x10", `16`, true}, {"integer", "2", `1`, false},
		{"real", "1.50", `1.5`, true}, {"real", "010", `10.0`, true}, {"real", "0x10", `16`, true},
		{"array", "[a, 1]", `["a",1]`, true}, {"array", "[1, a]", `["a",1]`, false}, {"array", "[", `[]`, false},
		{"hash", "b: 2\r\na: [x]", `{"a":["x"],"b":2}`, true}, {"hash", `{"a": "1"}`, `{"a":1}`, false},
		{"json", `"a"`, `"a"`, true}, {"yaml", "a\n", `"a"`, true},
		{"yaml", "a: yes\nb: Off\nc: 'no'\nd: y", `{"a":true,"b":false,"c":"no","d":"y"}`, true}, {"yaml", "a: yes", `{"a":"yes"}`, false},
		{"yaml", "80: http\n:a: :b", `{"80":"http","a":"b"}`, true}, {"yaml", "a: &a {x: 1}\nb: {<<: *a}", `{"a":{"x":1},"b":{"x":1}}`, true},
	} {
		if got := (foreman.Parameter{Type: c.kind, Value: json.RawMessage(c.stored)}).Holds(c.text); got != c.want {
			t.Errorf("the %s %s holds %q: %t", c.kind, c.stored, c.text, got)
		}
	}
	if !(foreman.Setting{Type: "integer", Value: json.RawMessage("10")}).Holds("010") {
		t.Error("a setting's number was read as octal")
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
