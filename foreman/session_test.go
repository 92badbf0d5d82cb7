package foreman

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman/foremantest"
)

func TestFailedSignInIsTriedAgainUnlessItWasRefused(t *testing.T) {
	for name, test := range map[string]struct {
		failure   error
		wantTries int32
	}{
		"the KDC is down":    {errors.New("no KDC answers"), 2},
		"the key is refused": {fmt.Errorf("wrong key: %w", ErrSignInRefused), 1},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var tries atomic.Int32
				signIn := func(*http.Request) error {
					tries.Add(1)
					return test.failure
				}
				client := scriptedClient(Config{SignIn: signIn}, func(_ http.ResponseWriter, r *http.Request) {
					t.Errorf("Foreman was asked for %s", r.URL)
				})
				for range 2 {
					foremantest.InParallel(20, func() {
						_, err := client.UpdateHost(t.Context(), 5, HostFields{"build": true})
						if err == nil || !strings.Contains(err.Error(), test.failure.Error()) || errors.Is(err, ErrLogin) || OutcomeUnknown(err) {
							t.Errorf("got %v", err)
						}
					})
					time.Sleep(2 * loginRetryDelay)
				}
				if tries.Load() != test.wantTries {
					t.Errorf("signing in was tried %d times, want %d", tries.Load(), test.wantTries)
				}
			})
		})
	}
}

func TestARunOutlivesAFailedSignInAfterItsSessionExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var kdcError error
		expired := false
		client := scriptedClient(Config{SignIn: func(*http.Request) error { return kdcError }}, func(w http.ResponseWriter, r *http.Request) {
			if _, err := r.Cookie("_session_id"); err == nil && expired {
				foremantest.Reply(w, http.StatusUnauthorized, "")
				return
			}
			expired = false
			http.SetCookie(w, &http.Cookie{Name: "_session_id", Value: "1", Path: "/"})
			foremantest.Reply(w, http.StatusOK, `{"id":5}`)
		})
		if _, err := client.Host(t.Context(), 5); err != nil {
			t.Fatal(err)
		}
		expired = true
		kdcError = errors.New("no KDC answers")
		if _, err := client.Host(t.Context(), 5); !IsTransient(err) {
			t.Errorf("while the KDC is down: got %v, want a transient error", err)
		}
		kdcError = nil
		time.Sleep(loginRetryDelay)
		if _, err := client.Host(t.Context(), 5); err != nil {
			t.Errorf("once the KDC is back: %v", err)
		}
	})
}

func TestASignInThatHangsEndsWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silentKDC := func(*http.Request) error {
			time.Sleep(time.Hour)
			return errors.New("no KDC answers")
		}
		client := scriptedClient(Config{SignIn: silentKDC}, nil)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := client.Host(ctx, 5)
		if !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != time.Second {
			t.Errorf("got %v after %s", err, time.Since(start))
		}
		time.Sleep(time.Hour)
	})
}

func TestRefusedLoginIsTriedOnce(t *testing.T) {
	var tries atomic.Int32
	client := scriptedClient(Config{}, func(w http.ResponseWriter, _ *http.Request) {
		tries.Add(1)
		foremantest.Reply(w, http.StatusUnauthorized, `{"error":{"message":"Unable to authenticate user admin"}}`)
	})
	foremantest.InParallel(20, func() {
		_, readErr := client.Host(t.Context(), 5)
		_, writeErr := client.UpdateHost(t.Context(), 5, HostFields{"build": true})
		if !errors.Is(readErr, ErrLogin) || !errors.Is(writeErr, ErrLogin) || OutcomeUnknown(writeErr) {
			t.Errorf("got %v and %v", readErr, writeErr)
		}
	})
	if tries.Load() != 1 {
		t.Errorf("the password was offered %d times", tries.Load())
	}
}

func TestOneLoginServesUntilTheSessionExpires(t *testing.T) {
	var logins, valid, writes atomic.Int32
	client := scriptedClient(Config{}, func(w http.ResponseWriter, r *http.Request) {
		cookie, err := r.Cookie("_session_id")
		switch {
		case err != nil:
			valid.Store(logins.Add(1))
			http.SetCookie(w, &http.Cookie{Name: "_session_id", Value: fmt.Sprint(valid.Load()), Path: "/"})
		case cookie.Value != fmt.Sprint(valid.Load()):
			foremantest.Reply(w, http.StatusUnauthorized, "")
			return
		case r.Method == http.MethodPut:
			writes.Add(1)
		}
		foremantest.Reply(w, http.StatusOK, `{"id":5,"build":true}`)
	})
	for round := int32(1); round <= 2; round++ {
		foremantest.InParallel(20, func() {
			if _, err := client.UpdateHost(t.Context(), 5, HostFields{"build": true}); err != nil {
				t.Error(err)
			}
		})
		if logins.Load() != round || writes.Load() != 20*round {
			t.Errorf("round %d: %d logins, %d writes", round, logins.Load(), writes.Load())
		}
		valid.Store(0)
	}
}

func TestCookiesThatNeverWorkAreGivenUp(t *testing.T) {
	refused := 0
	client := scriptedClient(Config{}, func(w http.ResponseWriter, r *http.Request) {
		if _, _, hasPassword := r.BasicAuth(); !hasPassword {
			refused++
			foremantest.Reply(w, http.StatusUnauthorized, "")
			return
		}
		http.SetCookie(w, &http.Cookie{Name: "_session_id", Value: "useless", Path: "/"})
		foremantest.Reply(w, http.StatusOK, `{"id":5}`)
	})
	for range 10 {
		if _, err := client.Host(t.Context(), 5); err != nil {
			t.Fatal(err)
		}
	}
	if refused != 1 {
		t.Errorf("%d requests counted towards a lock-out", refused)
	}
}

func TestSilentForemanCostsOneTimeOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries atomic.Int32
		client := scriptedClient(Config{}, func(_ http.ResponseWriter, r *http.Request) {
			tries.Add(1)
			<-r.Context().Done()
		})
		foremantest.InParallel(48, func() {
			if _, err := client.Host(t.Context(), 5); !errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), "no reply came within 1m0s") {
				t.Errorf("got %v", err)
			}
		})
		if tries.Load() != 1 {
			t.Errorf("%d requests were sent", tries.Load())
		}
	})
}
