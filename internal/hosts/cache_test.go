package hosts

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"terraform-provider-foreman/lab/standin"
)

func TestASlowReplyDoesNotReplaceANewerCachedHost(t *testing.T) {
	for name, slowCall := range map[string]func(context.Context, *Client) error{
		"a read": func(ctx context.Context, client *Client) error {
			_, err := client.Host(ctx, 1)
			return err
		},
		"an update": func(ctx context.Context, client *Client) error {
			_, err := client.SetBuild(ctx, 1, true, Content{})
			return err
		},
		"a parameter write": func(ctx context.Context, client *Client) error {
			marker, err := client.HostParameter(ctx, 1, BuildMarker)
			if err == nil {
				_, err = client.SetHostParameter(ctx, 1, marker.ID, TextParameter(BuildMarker, "old"))
			}
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestForeman(t, standin.Options{})
			var delayNext atomic.Bool
			answered, release := make(chan struct{}), make(chan struct{})
			client := scriptedClient(func(w http.ResponseWriter, r *http.Request) {
				b.ServeHTTP(w, r)
				if !strings.HasSuffix(r.URL.Path, BuildMarker) && delayNext.Swap(false) {
					close(answered)
					<-release
				}
			})
			b.create(client, b.node(1))
			marker, err := client.SetHostParameter(t.Context(), 1, 0, TextParameter(BuildMarker, "old"))
			if err != nil {
				t.Fatal(err)
			}

			delayNext.Store(true)
			slow := make(chan error)
			go func() { slow <- slowCall(t.Context(), client) }()
			<-answered
			_, err = client.SetHostParameter(t.Context(), 1, marker.ID, TextParameter(BuildMarker, "new"))
			close(release)
			if err := errors.Join(err, <-slow); err != nil {
				t.Fatal(err)
			}

			host, err := client.RecentHost(t.Context(), 1)
			if err != nil {
				t.Fatal(err)
			}
			if cached, _ := host.Parameter(BuildMarker); cached.Text() != "new" {
				t.Errorf("the cached marker is %q", cached.Text())
			}
		})
	}
}
