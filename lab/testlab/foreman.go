package testlab

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/standin"
)

// RealForeman is a server that is reserved for tests.
type RealForeman struct {
	URL, Username, Password string
	// Hostgroup supplies all that a managed host needs besides a name and a MAC.
	Hostgroup string
}

func (l *Lab) startForeman(options Options) (machine.Foreman, error) {
	connect := l.startStandIn
	if options.RealForeman != nil {
		connect = l.forwardToRealForeman
	}
	if err := connect(options); err != nil {
		return machine.Foreman{}, err
	}

	api := l.Tap.Handler("foreman", l.Direct)
	if options.WrapForeman != nil {
		api = options.WrapForeman(api)
	}
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Installers' requests bypass the tap, so that tests count and break only the provider's.
		if strings.HasPrefix(r.URL.Path, l.BasePath+"/unattended/") {
			l.Direct.ServeHTTP(w, r)
		} else {
			api.ServeHTTP(w, r)
		}
	}))
	front.Config.ErrorLog = log.New(io.Discard, "", 0) // clients that distrust the certificate are expected
	front.TLS = options.ForemanTLS
	if front.TLS == nil {
		front.Start()
	} else {
		front.StartTLS()
		l.variables.ForemanCACertificate = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}))
	}
	// Unlike front.Close, this does not wait for requests that a fault holds.
	l.closers = append(l.closers, func() { _ = front.Config.Close() })
	l.URL = front.URL + l.BasePath
	return machine.Foreman{URL: l.URL, Client: front.Client()}, nil
}

func (l *Lab) startStandIn(options Options) error {
	if path := strings.Trim(options.BasePath, "/"); path != "" {
		l.BasePath = "/" + path
	}
	config := standin.Options{
		Username: ForemanUsername, Password: ForemanPassword, BasePath: l.BasePath,
		Log: l.Log, InstallTime: options.InstallTime, RealReplyTimes: options.RealReplyTimes,
	}
	if options.StandIn != nil {
		options.StandIn(&config)
	}
	l.Foreman = standin.New(config)
	l.closers = append(l.closers, l.Foreman.Close)
	l.Direct = l.Foreman
	l.variables = Variables{ForemanUsername: ForemanUsername, ForemanPassword: ForemanPassword}
	if options.Empty {
		return nil
	}
	l.variables.Hostgroup = "lab"
	var err error
	l.Seed, err = l.Foreman.SeedLab()
	if err != nil {
		return fmt.Errorf("seeding Foreman: %w", err)
	}
	if options.VMs {
		l.VMSeed, err = l.Foreman.SeedVMs()
		if err != nil {
			return fmt.Errorf("seeding Foreman's compute resources: %w", err)
		}
		l.Foreman.ImportPuppetClasses("production", "ntp", "motd")
	}
	if options.OtherHosts > 0 {
		l.Foreman.Fill(options.OtherHosts)
	}
	return nil
}

func (l *Lab) forwardToRealForeman(options Options) error {
	server := options.RealForeman
	target, err := url.Parse(server.URL)
	if err != nil {
		return fmt.Errorf("reading the URL of the real Foreman: %w", err)
	}
	// The base path is kept, since Foreman's session cookie is bound to it.
	l.BasePath, target.Path = strings.TrimRight(target.Path, "/"), ""
	l.Direct = &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) { request.SetURL(target) }}
	l.variables = Variables{ForemanUsername: server.Username, ForemanPassword: server.Password, Hostgroup: server.Hostgroup}
	return nil
}
