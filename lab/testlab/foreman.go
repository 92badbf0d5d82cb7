package testlab

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"terraform-provider-foreman/lab/live"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/seed"
	"terraform-provider-foreman/lab/standin"
)

// SmartProxy is the stub that answers for every smart proxy, of either Foreman.
type SmartProxy interface {
	FailProxy(feature standin.Feature, failing bool)
	ProxyCalls() []standin.ProxyCall
	Reservations() []standin.Reservation
	Reserve(standin.Reservation)
}

// Hypervisor holds the VMs of either Foreman.
type Hypervisor interface {
	VMs() []standin.VM
	VM(nameOrUUID string) (vm standin.VM, found bool)
	DestroyedWithData() []standin.VM
	AddVM(computeResourceID int, name string) standin.VM
}

func (l *Lab) startForeman(options Options) (machine.Foreman, error) {
	if path := strings.Trim(options.BasePath, "/"); path != "" {
		l.BasePath = "/" + path
	}
	l.variables = Variables{ForemanUsername: ForemanUsername, ForemanPassword: ForemanPassword}
	if !options.Empty {
		l.variables.Hostgroup = seed.Hostgroup
	}
	connect := l.startStandIn
	if options.RealForeman != nil {
		connect = l.joinRealForeman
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
	config := standin.Options{
		Username: ForemanUsername, Password: ForemanPassword, BasePath: l.BasePath,
		Log: l.Log, InstallTime: options.InstallTime, RealReplyTimes: options.RealReplyTimes, BMC: options.ProxiedBMC,
	}
	if options.Katello != "" {
		config.Plugins, config.KatelloVersion = append(config.Plugins, standin.Katello), options.Katello
	}
	if options.AnsibleRoles != nil {
		config.Plugins = append(config.Plugins, standin.Ansible)
	}
	if options.Plugins {
		config.Plugins = append(config.Plugins, standin.Discovery, standin.RemoteExecution, standin.Webhooks)
	}
	if options.StandIn != nil {
		options.StandIn(&config)
	}
	l.Foreman = standin.New(config)
	l.closers = append(l.closers, l.Foreman.Close)
	if options.Plugins {
		l.Foreman.SeedPuppetClass()
	}
	l.Direct, l.SmartProxy, l.Hypervisor = l.Foreman, l.Foreman, l.Foreman
	l.API = &live.Client{Handler: l.Foreman, BasePath: l.BasePath, Username: ForemanUsername, Password: ForemanPassword}
	l.Foreman.ImportAnsibleRoles(options.AnsibleRoles...)
	if options.Empty {
		return nil
	}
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

func (l *Lab) joinRealForeman(options Options) error {
	tenant, err := options.RealForeman.NewTenant(live.Options{
		Username: ForemanUsername, Password: ForemanPassword, BasePath: l.BasePath, ChangesSettings: options.ChangesSettings,
		Log: l.Log, InstallTime: options.InstallTime, BMC: options.ProxiedBMC,
	})
	if err != nil {
		return err
	}
	l.closers = append(l.closers, func() { l.leftBehind = tenant.Close() })
	l.Direct, l.SmartProxy, l.API = tenant, tenant.SmartProxy(), tenant.API
	if options.Empty {
		return nil
	}
	l.Seed, err = tenant.SeedLab()
	if err == nil && options.VMs {
		l.VMSeed, l.Hypervisor, err = tenant.SeedVMs(l.Seed)
	}
	if err == nil {
		err = tenant.Fill(options.OtherHosts)
	}
	if err != nil {
		return fmt.Errorf("seeding the real Foreman: %w", err)
	}
	return nil
}

// LeftBehind tells, after Close, what could not be deleted from a real Foreman.
func (l *Lab) LeftBehind() error { return l.leftBehind }
