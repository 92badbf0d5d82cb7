package hosts

import (
	"net/http"
	"net/url"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
)

func scriptedClient(serve http.HandlerFunc) *Client {
	return New(foreman.New(foreman.Config{
		URL:       &url.URL{Scheme: "https", Host: "foreman.test"},
		Username:  "admin",
		Password:  foremantest.Password,
		Transport: foremantest.Transport(serve),
	}))
}
