package host

import (
	"reflect"
	"testing"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/host/hostattr"
	"terraform-provider-foreman/provider/internal/shared"
)

func TestDescribeBuild(t *testing.T) {
	ended := foreman.Time{Time: time.Unix(1, 0)}
	for want, host := range map[string]*foreman.Host{
		"never_built": {},
		"pending":     {Build: true, InstalledAt: ended},
		"expired":     {Build: true, BuildStatus: foreman.StatusTokenExpired},
		"failed":      {BuildStatus: foreman.StatusFailed, InstalledAt: ended},
		"installed":   {InstalledAt: ended},
	} {
		if got := describeBuild(host); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestDataSourceShowsAnInterfaceWithoutIdentifier(t *testing.T) {
	host, values := metalHost(), parse(t, `"name": "node"`)
	host.Interfaces[1].Identifier = ""
	fillDataSource(values, host)
	if hostattr.InterfacesOf(values)["11"] == nil || values.Text(hostattr.Name) != "node" || !values.Has(hostattr.Parameters) {
		t.Errorf("got %s", values.Object(dataSourceFields().Types()))
	}
}

func TestSearchResultsFillEveryFlaggedField(t *testing.T) {
	var summary foreman.HostSummary
	for _, member := range reflect.ValueOf(&summary).Elem().Fields() {
		switch member.Kind() {
		case reflect.String:
			member.SetString("x")
		case reflect.Bool:
			member.SetBool(true)
		case reflect.Int64:
			member.SetInt(1)
		}
	}
	fields := searchResultFields()
	result := fields.FromObject(shared.ValueAs[types.Object](searchResults([]foreman.HostSummary{summary}, false).Elements()[0]))
	for _, f := range fields {
		if result[f].Equal(f.Get(&foreman.Host{})) {
			t.Errorf("%s is empty", f.Name)
		}
	}
}
