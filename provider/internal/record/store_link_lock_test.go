package record

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// stalledForeman is in memory. It answers every request with the same record, but holds back the first PUT until resume is closed.
type stalledForeman struct {
	resume, stalled chan struct{}
}

func (f stalledForeman) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodPut {
		select {
		case f.stalled <- struct{}{}:
			<-f.resume
		default:
		}
	}
	reply := httptest.NewRecorder()
	reply.Header().Set("Content-Type", "application/json")
	reply.Header().Set("Foreman_api_version", "2")
	_, _ = reply.WriteString(`{"id": 1, "name": "a", "results": []}`)
	return reply.Result(), nil
}

// duringALinkUpdate runs a test while Foreman has not answered an update of a group's hypervisor_ids.
func duringALinkUpdate(t *testing.T, test func(t *testing.T, open func(*Kind) store, resume func())) {
	synctest.Test(t, func(t *testing.T) {
		server := stalledForeman{resume: make(chan struct{}), stalled: make(chan struct{}, 1)}
		client := foreman.New(foreman.Config{URL: &url.URL{Scheme: "http", Host: "localhost"}, Username: "a", Password: "b", Transport: server})
		provider := &shared.ProviderData{Foreman: client}
		open := func(k *Kind) store { return newStore(k, provider, &diag.Diagnostics{}) }
		linking := changeOf(t, group, `"hypervisor_ids": [1]`)
		go func() { _, _ = open(group).update(t.Context(), linking, &identity{}) }()
		synctest.Wait()
		if len(server.stalled) == 0 {
			t.Fatal("the update was not sent")
		}
		resumed := false
		resume := func() {
			if !resumed {
				resumed = true
				close(server.resume)
				synctest.Wait()
			}
		}
		defer resume()
		test(t, open, resume)
	})
}

func changeOf(t *testing.T, k *Kind, added string) change {
	t.Helper()
	const stored = `"id": 1, "name": "a"`
	planned := valuesFrom(t, k, strings.TrimSuffix(stored+", "+added, ", "))
	return change{prior: valuesFrom(t, k, stored), planned: planned, config: planned}
}

// startWrites creates, updates and deletes a record at once. Each result is sent to the channel.
func startWrites(ctx context.Context, t *testing.T, s store) chan error {
	results := make(chan error, 3)
	c := changeOf(t, s.Kind, "")
	go func() {
		_, _, err := s.create(ctx, c, nil)
		results <- err
	}()
	go func() {
		_, err := s.update(ctx, c, &identity{})
		results <- err
	}()
	go func() { results <- s.delete(ctx, c.prior, identity{}, false) }()
	synctest.Wait()
	return results
}

func TestWritesToLinkedRecordsWaitForALinkUpdate(t *testing.T) {
	duringALinkUpdate(t, func(t *testing.T, open func(*Kind) store, resume func()) {
		results := startWrites(t.Context(), t, open(hypervisor))
		if len(results) != 0 {
			t.Errorf("%d writes ran between the read of a list of links and its write", len(results))
		}
		resume()
		if len(results) != cap(results) {
			t.Errorf("only %d writes ran after the update", len(results))
		}
	})
}

func TestAWriteThatWaitsForALinkUpdateCanBeCanceled(t *testing.T) {
	duringALinkUpdate(t, func(t *testing.T, open func(*Kind) store, _ func()) {
		ctx, cancel := context.WithCancel(t.Context())
		results := startWrites(ctx, t, open(hypervisor))
		cancel()
		for range cap(results) {
			if err := <-results; !errors.Is(err, context.Canceled) {
				t.Errorf("got %v, want the cancellation", err)
			}
		}
	})
}

func TestOtherWritesDoNotWaitForALinkUpdate(t *testing.T) {
	duringALinkUpdate(t, func(t *testing.T, open func(*Kind) store, _ func()) {
		for _, k := range []*Kind{image, group} {
			if results := startWrites(t.Context(), t, open(k)); len(results) != cap(results) {
				t.Errorf("only %d writes of the kind %s ran", len(results), k.Name)
			}
		}
	})
}

func TestBothSidesOfALinkCanChangeAtOnce(t *testing.T) {
	duringALinkUpdate(t, func(t *testing.T, open func(*Kind) store, resume func()) {
		results := make(chan error, 8)
		for range cap(results) / 2 {
			for k, links := range map[*Kind]string{group: `"hypervisor_ids": [2]`, hypervisor: `"group_ids": [2]`} {
				c := changeOf(t, k, links)
				go func() {
					_, err := open(k).update(t.Context(), c, &identity{})
					results <- err
				}()
			}
		}
		synctest.Wait()
		waiting := cap(results) - len(results)
		resume()
		if waiting != cap(results) || len(results) != cap(results) {
			t.Errorf("%d updates waited and %d ended, want %d of each", waiting, len(results), cap(results))
		}
	})
}
