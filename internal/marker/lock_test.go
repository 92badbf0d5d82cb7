package marker

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/hosts"
)

func mustLock(t *testing.T, l *link, host foreman.ID) *Lock {
	t.Helper()
	lock, err := TakeLock(t.Context(), l.Client, host, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return lock
}

// Foreman 3.12 answers such an account with 404, as if the host or the parameter were gone.
func TestAnAccountWithoutEditHostsIsToldSo(t *testing.T) {
	s := newSite(t)
	ctx, admin, host := t.Context(), s.connect(), s.addHost(1)
	permissions, err := admin.Records(ctx, foreman.Collection{Route: "permissions"}, nil)
	if err != nil {
		t.Fatal(err)
	}
	role := s.send(http.MethodPost, "/api/roles", `{"role": {"name": "power"}}`)
	for _, permission := range permissions {
		if name := foreman.Member[string](permission, "name"); name == "view_hosts" || strings.HasSuffix(name, "_params") {
			s.send(http.MethodPost, "/api/filters", `{"filter": {"role_id": %d, "permission_ids": [%d]}}`, role, permission.ID())
		}
	}
	record := s.read(host)
	s.send(http.MethodPost, "/api/users", `{"user": {"login": "power", "password": %q, "auth_source_id": 1, "role_ids": [%d],
		"organization_ids": [%d], "location_ids": [%d]}}`, testPassword, role, record.OrganizationID, record.LocationID)
	client := hosts.New(foreman.New(foreman.Config{
		URL: &url.URL{Scheme: "http", Host: "foreman.test"}, Username: "power", Password: testPassword, Transport: admin,
	}))
	theirs, err := admin.SetHostParameter(ctx, host, 0, hosts.TextParameter("rack", "7"))
	if err != nil {
		t.Fatal(err)
	}

	_, lockErr := TakeLock(ctx, client, host, func() {})
	for write, err := range map[string]error{"lock": lockErr, "delete": client.DeleteHostParameter(ctx, host, theirs)} {
		if !errors.Is(err, foreman.ErrForbidden) || !strings.Contains(err.Error(), "edit_hosts") {
			t.Errorf("the %s gave %v", write, err)
		}
	}
	if _, err := TakeLock(ctx, client, host+1, func() {}); !errors.Is(err, foreman.ErrNotFound) {
		t.Errorf("the lock of a host that is gone gave %v", err)
	}
}

func TestOneRunAtATimeHoldsALock(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		host := s.addHost(1)
		var holders, turns atomic.Int32
		var runs sync.WaitGroup
		for range 5 {
			runs.Go(func() {
				lock, err := TakeLock(t.Context(), s.connect().Client, host, func() {})
				if err != nil {
					t.Error(err)
					return
				}
				if holders.Add(1) > 1 {
					t.Error("two runs hold the lock")
				}
				// A slow shutdown lasts many leases.
				time.Sleep(4 * lease)
				holders.Add(-1)
				turns.Add(1)
				if err := errors.Join(lock.Check(t.Context()), lock.Release(t.Context())); err != nil {
					t.Error(err)
				}
			})
		}
		runs.Wait()
		if turns.Load() != 5 || IsLocked(s.read(host)) {
			t.Errorf("%d runs had their turn; still locked: %t", turns.Load(), IsLocked(s.read(host)))
		}
	})
}

// The clock is the test's own, so the times here are arithmetic and not measurements.
func TestSilentHolderLosesItsLockAfterALease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		host, cutOff := s.addHost(1), s.connect()
		first := mustLock(t, cutOff, host)
		cutOff.down.Store(true)

		start := time.Now()
		second := mustLock(t, s.connect(), host)
		if waited := time.Since(start); waited < lease || waited > 2*lease || !second.Waited() {
			t.Errorf("the lock was taken over after %s", waited)
		}
		cutOff.down.Store(false)
		if err := first.Check(t.Context()); !errors.Is(err, ErrLockLost) {
			t.Errorf("the first holder was told %v", err)
		}
		if err := first.Release(t.Context()); err != nil || !IsLocked(s.read(host)) {
			t.Errorf("the first holder's release gave %v, or removed the second one's lock", err)
		}
		if err := second.Release(t.Context()); err != nil {
			t.Error(err)
		}
	})
}

func TestLockOfARunThatEndedOnThisComputerIsTakenAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		host, cutOff := s.addHost(1), s.connect()
		first := mustLock(t, cutOff, host)
		cutOff.down.Store(true)
		if err := first.Release(t.Context()); err == nil {
			t.Fatal("a release that did not reach Foreman succeeded")
		}
		start := time.Now()
		if err := mustLock(t, s.connect(), host).Release(t.Context()); err != nil || time.Since(start) > time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
	})
}

func TestWaitForALockEndsWithItsContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		host := s.addHost(1)
		held := mustLock(t, s.connect(), host)
		ctx, cancel := context.WithTimeout(t.Context(), 5*lease)
		defer cancel()
		if _, err := TakeLock(ctx, s.connect().Client, host, func() {}); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}

		// Any client that sends a whole parameter list deletes the lock.
		s.send(http.MethodPut, "/api/hosts/"+host.String(), `{"host": {"host_parameters_attributes": []}}`)
		time.Sleep(renewEvery + time.Second)
		if err := held.Check(t.Context()); !errors.Is(err, ErrLockLost) {
			t.Errorf("got %v", err)
		}
		if err := held.Release(t.Context()); err != nil {
			t.Error(err)
		}
	})
}
