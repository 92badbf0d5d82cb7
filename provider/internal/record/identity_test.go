package record

import (
	"maps"
	"strings"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
)

var (
	domain = Declare(Kind{Noun: "domain", Fields: []Field{
		String("name", "").NormalizedBy(func(name string) string { return strings.Trim(name, ".") }),
	}})
	operatingSystem = Declare(Kind{NamedBy: []string{"name", "major", "minor"}, Fields: []Field{String("name", ""), String("major", ""), String("minor", "")}})
	httpProxy       = Declare(Kind{Noun: "HTTP proxy", RecognizedBy: []string{"url"}, Fields: []Field{String("name", ""), URL("url", "")}})
)

func TestIsSameRecord(t *testing.T) {
	t.Parallel()
	const here, elsewhere = "https://a.test", "https://b.test"
	const sameTime, inTokyo, later = `, "created_at": "2026-01-02 03:04:05 UTC"`, `, "created_at": "2026-01-02 12:04:05 +0900"`,
		`, "created_at": "2026-01-02 03:04:06 UTC"`
	created := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	timed, untimed := identity{Server: here, CreatedAt: created}, identity{Server: here}
	named := Values{"name": valueOf("a.test.")}
	system := Values{"name": valueOf("Rocky"), "major": valueOf("9")}
	proxy := Values{"name": valueOf("web"), "url": valueOf("http://web.test/")}
	for name, c := range map[string]struct {
		kind           *Kind
		known          identity
		state          Values
		server, record string
		want           bool
	}{
		"unchanged":                      {domain, timed, named, here, `"name": "a.test"` + sameTime, true},
		"another time zone":              {domain, timed, named, here, `"name": "a.test"` + inTokyo, true},
		"renamed":                        {domain, timed, named, here, `"name": "b.test"` + sameTime, true},
		"Foreman has moved":              {domain, timed, named, elsewhere, `"name": "a.test"` + sameTime, true},
		"same name in a rebuilt Foreman": {domain, timed, named, here, `"name": "a.test"` + later, false},
		"same second in another Foreman": {domain, timed, named, elsewhere, `"name": "b.test"` + sameTime, false},
		"old state":                      {domain, identity{}, named, here, `"name": "a.test"` + later, true},
		"old state, another name":        {domain, identity{}, named, here, `"name": "b.test"` + sameTime, false},
		"old state, another release":     {operatingSystem, identity{}, system, here, `"name": "Rocky", "major": "8"` + sameTime, false},
		"old state, undeclared minor":    {operatingSystem, identity{}, system, here, `"name": "Rocky", "major": "9", "minor": "1"` + sameTime, true},
		"proxy renamed":                  {httpProxy, untimed, proxy, here, `"name": "b", "url": "http://web.test"`, true},
		"proxy with a new URL":           {httpProxy, untimed, proxy, here, `"name": "web", "url": "http://b.test"`, true},
		"another proxy":                  {httpProxy, untimed, proxy, here, `"name": "b", "url": "http://b.test"`, false},
		"same proxy name elsewhere":      {httpProxy, untimed, proxy, elsewhere, `"name": "web", "url": "http://b.test"`, false},
		"proxy after Foreman has moved":  {httpProxy, untimed, proxy, elsewhere, `"name": "web", "url": "http://web.test"`, true},
	} {
		state := c.kind.nulls()
		maps.Copy(state, c.state)
		record := recordFrom(t, c.record)
		if got := c.kind.isSameRecord(c.known, identity{Server: c.server, CreatedAt: createdAt(record)}, state, record); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}

func TestTheOwnerIdentifiesARecordWithNoCreationTime(t *testing.T) {
	t.Parallel()
	created := time.Unix(1e9, 0)
	known := identity{Server: "a", Owner: ownerIdentity{"Rocky", created}}
	for found, want := range map[identity]bool{
		known: true,
		{Server: "a", Owner: ownerIdentity{"Alma", created}}:                   true,
		{Server: "b", Owner: ownerIdentity{"Rocky", created}}:                  true,
		{Server: "b", Owner: ownerIdentity{"Alma", created}}:                   false,
		{Server: "a", Owner: ownerIdentity{"Rocky", created.Add(time.Second)}}: false,
		{Server: "a"}: false,
	} {
		if got := image.isSameRecord(known, found, image.nulls(), foreman.Record{}); got != want {
			t.Errorf("%+v: got %t, want %t", found, got, want)
		}
	}
}

func TestADescriptionMasksPasswords(t *testing.T) {
	t.Parallel()
	if got := httpProxy.describe(Values{"url": valueOf("http://reader:hunter@web.test")}, identity{}); !strings.Contains(got, "reader:xxxxx@") {
		t.Errorf("got %s", got)
	}
}

func TestTheStoredFormOfAnIdentity(t *testing.T) {
	t.Parallel()
	created := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	const want = `{"server":"a","created_at":"2026-01-02T03:04:05Z","owner":{"name":"b","created_at":"2026-01-02T03:04:05Z"}}`
	if got := string(ToJSON(identity{"a", created, ownerIdentity{"b", created}})); got != want {
		t.Errorf("got %s", got)
	}
}
