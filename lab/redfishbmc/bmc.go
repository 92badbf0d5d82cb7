// Package redfishbmc is a Redfish BMC for a simulated machine. It serves a tree
// in DMTF's mockup form and, unlike DMTF's mockup server, checks logins,
// validates writes and acts on them.
package redfishbmc

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/machine"
)

// Config describes one BMC.
type Config struct {
	Machine *machine.Machine
	// Neighbours are further systems behind the same endpoint. In the built-in
	// tree, Machine is /redfish/v1/Systems/1 and they follow as 2, 3 and so on.
	Neighbours         []*machine.Machine
	Username, Password string
	Tap                *fault.Tap
	// TLS serves HTTPS, with a self-signed certificate unless Certificate is set.
	TLS bool
	// Certificate implies TLS. Authority.Issue makes one.
	Certificate *tls.Certificate
	// Tree holds redfish/v1/index.json and the rest. Nil means a small built-in
	// tree that has the machine's MAC, serial number, UUID and boot entry.
	Tree   fs.FS
	Quirks Quirks
}

// BMC is a running Redfish service on a loopback port.
type BMC struct {
	quirks      Quirks
	builtIn     bool
	address     string
	certificate []byte
	server      *http.Server
	silent      atomic.Bool

	mu        sync.Mutex
	accounts  accounts
	resources tree
	systems   []*system
	drives    []*drive
	tasks     []*task
	jobs      []*job
	revision  int // of every resource; any write increments it
	patched   bool
}

// Start serves a BMC until Close.
func Start(config Config) (*BMC, error) {
	if config.Machine == nil {
		return nil, errors.New("a Redfish BMC needs a machine")
	}
	bmc := &BMC{quirks: config.Quirks, accounts: accounts{users: firstUsers(config), sessions: map[string]*session{}}}
	bmc.accounts.own = bmc.userNamed(config.Username)
	if err := bmc.load(config); err != nil {
		return nil, err
	}
	secure, err := config.serverTLS()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	bmc.address = "redfish+http://" + listener.Addr().String()
	if secure != nil {
		bmc.address = "redfish://" + listener.Addr().String()
		bmc.certificate = secure.Certificates[0].Certificate[0]
		listener = tls.NewListener(listener, secure)
	}
	bmc.server = &http.Server{
		Handler:           bmc.network(config.Tap.Handler(config.Machine.Name, http.HandlerFunc(bmc.serve))),
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0), // clients that refuse the certificate are expected
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context {
			return context.WithValue(ctx, connectionUsed{}, new(atomic.Bool))
		},
	}
	go func() { _ = bmc.server.Serve(listener) }()
	return bmc, nil
}

func (b *BMC) load(config Config) (err error) {
	machines := append([]*machine.Machine{config.Machine}, config.Neighbours...)
	if config.Tree == nil {
		b.builtIn = true
		b.resources, err = builtInTree(machines, config.Quirks)
	} else {
		b.resources, err = readTree(config.Tree)
	}
	if err != nil {
		return fmt.Errorf("reading the Redfish tree: %w", err)
	}
	for _, path := range b.resources.members(systemsPath) {
		if b.resources[path].action(resetAction) == "" {
			continue
		}
		if len(machines) == 0 {
			machines = append(machines, machine.New(machine.Config{Name: path}))
		}
		b.addSystem(path, machines[0])
		machines = machines[1:]
	}
	return nil
}

type connectionUsed struct{}

// network simulates the faults that occur before a request reaches the service.
func (b *BMC) network(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if b.silent.Load() {
			_, _ = io.Copy(io.Discard, r.Body) // until then the server does not notice the client leave
			<-r.Context().Done()
			panic(http.ErrAbortHandler)
		}
		if used, ok := r.Context().Value(connectionUsed{}).(*atomic.Bool); ok && used.Swap(true) && b.quirks.DropsReusedConnections {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
}

// Address is what goes into bmc.address.
func (b *BMC) Address() string { return b.address }

// Fingerprint is what goes into bmc.fingerprint, or "" without TLS.
func (b *BMC) Fingerprint() string {
	if b.certificate == nil {
		return ""
	}
	return strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(b.certificate)), " ", ":")
}

// CertificatePEM is the BMC's own certificate, or "" without TLS.
func (b *BMC) CertificatePEM() string {
	if b.certificate == nil {
		return ""
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: b.certificate}))
}

// OpenSessions counts the logins that nobody has closed.
func (b *BMC) OpenSessions() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.accounts.sessions)
}

// FailedLogins counts the times that a user name and password were refused.
func (b *BMC) FailedLogins() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.accounts.failures
}

// SetPassword changes the password, which also unlocks the account.
func (b *BMC) SetPassword(password string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.accounts.own.password, b.accounts.own.failuresInARow = password, 0
}

// SetSilent makes the BMC accept connections and answer nothing. The tap does
// not see those requests.
func (b *BMC) SetSilent(silent bool) { b.silent.Store(silent) }

// Close stops the BMC and drops its connections.
func (b *BMC) Close() { _ = b.server.Close() }

func (q Quirks) systemID(index int) string {
	if index == 0 {
		return cmp.Or(q.SystemID, "1")
	}
	return fmt.Sprint(index + 1)
}
