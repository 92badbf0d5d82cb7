package hosts

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/lab/standin"
)

// slowClient holds the first request that matches, until the test ends.
func (b testForeman) slowClient(matches func(*http.Request) bool) (client *Client, held <-chan struct{}) {
	reached := make(chan struct{})
	var taken atomic.Bool
	return scriptedClient(func(w http.ResponseWriter, r *http.Request) {
		if matches(r) && !taken.Swap(true) {
			close(reached)
			<-b.t.Context().Done()
			return
		}
		b.ServeHTTP(w, r)
	}), reached
}

func requestFor(method, path string) func(*http.Request) bool {
	return func(r *http.Request) bool { return r.Method == method && r.URL.Path == path }
}

// inTime returns work's error, and fails the test if work does not return.
func inTime(t *testing.T, work func() error) error {
	t.Helper()
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return err
	case <-time.After(5 * time.Second):
		t.Fatal("the call is still waiting for a lock")
		return nil
	}
}

type clientCall func(context.Context, testForeman, *Client) error

func deleteHost(id foreman.ID) clientCall {
	return func(ctx context.Context, _ testForeman, client *Client) error {
		_, err := client.DeleteHost(ctx, HostDeletion{ID: id})
		return err
	}
}

func createNode(number int) clientCall {
	return func(ctx context.Context, b testForeman, client *Client) error {
		_, err := client.CreateHost(ctx, b.node(number))
		return err
	}
}

func claimRegistered(ctx context.Context, _ testForeman, client *Client) error {
	_, err := client.ClaimRegistration(ctx, 2, Registrant{Holder: "us"})
	return err
}

func readRecent(ctx context.Context, _ testForeman, client *Client) error {
	_, err := client.RecentHost(ctx, 1)
	return err
}

func readPlugins(ctx context.Context, _ testForeman, client *Client) error {
	_, err := client.Plugins(ctx)
	return err
}

// whileHeld starts first, on a Foreman with the managed host 1 and the self-registered host 2,
// and returns once it is waiting for the slow request.
func whileHeld(t *testing.T, slow func(*http.Request) bool, first clientCall) (testForeman, *Client) {
	t.Helper()
	b := newTestForeman(t, standin.Options{})
	b.create(b.client(), b.node(1))
	b.send(http.MethodPost, "/api/hosts", `{"host": {"name": "registered", "managed": false}}`)
	client, held := b.slowClient(slow)
	if _, err := client.Status(t.Context()); err != nil {
		t.Fatal(err)
	}
	go func() { _ = first(t.Context(), b, client) }()
	<-held
	return b, client
}

func TestWaitingForALockEndsWithTheContext(t *testing.T) {
	for name, test := range map[string]struct {
		slow          func(*http.Request) bool
		first, second clientCall
	}{
		"a claim behind a delete":    {requestFor(http.MethodDelete, "/api/hosts/2"), deleteHost(2), claimRegistered},
		"a delete behind a claim":    {requestFor(http.MethodPost, "/api/hosts/2/parameters"), claimRegistered, deleteHost(2)},
		"a takeover behind a delete": {requestFor(http.MethodDelete, "/api/hosts/1"), deleteHost(1), createNode(1)},
		"two creates with one MAC":   {requestFor(http.MethodPost, "/api/hosts"), createNode(3), createNode(3)},
		"two reads of one host":      {requestFor(http.MethodGet, "/api/hosts/1"), readRecent, readRecent},
		"two reads of the plugins":   {requestFor(http.MethodGet, "/api/plugins"), readPlugins, readPlugins},
	} {
		t.Run(name, func(t *testing.T) {
			b, client := whileHeld(t, test.slow, test.first)
			ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
			defer cancel()
			err := inTime(t, func() error { return test.second(ctx, b, client) })
			if !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the context's error", err)
			}
		})
	}
}

func TestASlowDeleteDoesNotBlockOtherHosts(t *testing.T) {
	b, client := whileHeld(t, requestFor(http.MethodDelete, "/api/hosts/1"), deleteHost(1))
	if err := inTime(t, func() error { return claimRegistered(t.Context(), b, client) }); err != nil {
		t.Error(err)
	}
}

func TestACloneWaitingForAnAddressChangeEndsWithTheContext(t *testing.T) {
	b, client := whileHeld(t, requestFor(http.MethodPut, "/api/hosts/1"), func(ctx context.Context, _ testForeman, client *Client) error {
		_, err := client.reallocate(ctx, &foreman.Host{ID: 1, Managed: true}, nil)
		return err
	})
	clone := b.node(3)
	clone.Host.ImageID = 1
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	err := inTime(t, func() error {
		_, err := client.CreateHost(ctx, clone)
		return err
	})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, want the context's error", err)
	}
}
