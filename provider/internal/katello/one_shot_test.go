package katello

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/lab/standin"
)

const promoteLabel = "Actions::Katello::ContentView::Promote"

// site is a Katello with one repository in one view, and two environments after Library. It runs on a fake clock.
type site struct {
	*standin.Server
	t                            *testing.T
	tap                          fault.Tap
	client                       *foreman.Client
	repository, view, test, live foreman.ID
}

func onSite(t *testing.T, name string, test func(*site)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			s := &site{t: t, Server: standin.New(standin.Options{Plugins: []standin.Plugin{standin.Katello}})}
			s.client = foreman.New(foreman.Config{URL: &url.URL{Scheme: "https", Host: "foreman.test"}, Username: "admin", Password: "changeme", Transport: s})
			product := s.create("products", `"name": "OS"`)
			s.repository = s.create("repositories", `"name": "OS", "content_type": "yum", "url": "https://mirror.test", "product_id": `+product.String())
			s.view = s.create("content_views", `"name": "OS", "repository_ids": [`+s.repository.String()+`]`)
			s.test = s.create("environments", `"name": "Test", "prior_id": 1`)
			s.live = s.create("environments", `"name": "Live", "prior_id": `+s.test.String())
			test(s)
		})
	})
}

// RoundTrip turns a connection that the tap drops into an error.
func (s *site) RoundTrip(r *http.Request) (reply *http.Response, err error) {
	defer func() {
		switch cause := recover(); cause {
		case nil:
		case http.ErrAbortHandler:
			err = io.ErrUnexpectedEOF
		default:
			panic(cause)
		}
	}()
	if r.Body == nil {
		r.Body = http.NoBody
	}
	return foremantest.Transport(s.tap.Handler("foreman", s.Server).ServeHTTP).RoundTrip(r)
}

func (s *site) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) create(route, members string) foreman.ID {
	s.t.Helper()
	var body foreman.Record
	s.must(json.Unmarshal([]byte(`{"organization_id": 1, `+members+`}`), &body))
	id, err := s.client.CreateRecord(s.t.Context(), foreman.Collection{Root: foreman.KatelloAPI, Route: route}, body)
	s.must(err)
	return id
}

func (s *site) failNextWrite(with fault.Fault) {
	s.tap.Inject(func(request fault.Request) fault.Fault {
		if !request.Write {
			return fault.None
		}
		s.tap.Inject(nil)
		return with
	})
}

func (s *site) briefly() context.Context {
	ctx, cancel := context.WithTimeout(s.t.Context(), 10*time.Minute)
	s.t.Cleanup(cancel)
	return ctx
}

func (s *site) publish(stamp string) foreman.ID {
	s.t.Helper()
	version, err := publish(s.briefly(), s.client, order{target: s.view, stamp: stamp})
	s.must(err)
	return version.ID
}

func (s *site) expectTasks(label string, want int) {
	s.t.Helper()
	if got := len(s.Tasks(label)); got != want {
		s.t.Errorf("Katello ran %s %d times, want %d", label, got, want)
	}
}

func (s *site) expectError(err error, text string) {
	s.t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		s.t.Errorf("got %v, want an error with %q", err, text)
	}
}

// operations has, by the label of its task, each thing that must happen once however often it is asked for.
var operations = map[string]func(*site) func() error{
	"Actions::Katello::Repository::Sync": func(s *site) func() error {
		return func() error {
			_, err := repositorySync.run(s.briefly(), s.client, order{target: s.repository, stamp: "a"})
			return err
		}
	},
	"Actions::Katello::ContentView::Publish": func(s *site) func() error {
		return func() error {
			_, err := publication.run(s.briefly(), s.client, order{target: s.view, stamp: "a"})
			return err
		}
	},
	promoteLabel: func(s *site) func() error {
		wanted := promotion{view: s.view, environment: s.test, version: s.publish("a")}
		return func() error { return wanted.apply(s.briefly(), s.client) }
	},
}

func TestTaskRunsOnceWhateverBecomesOfItsRequest(t *testing.T) {
	for label, prepare := range operations {
		for _, with := range []fault.Fault{fault.None, fault.Refused, fault.ServerError, fault.DoneButError, fault.ReplyLost} {
			onSite(t, label+" "+string(with), func(s *site) {
				run := prepare(s)
				s.failNextWrite(with)
				if err := run(); (err == nil) != (len(s.Tasks(label)) == 1) {
					s.t.Errorf("the first run gave %v, with %d tasks", err, len(s.Tasks(label)))
				}
				s.must(run())
				s.must(run())
				s.expectTasks(label, 1)
			})
		}
		onSite(t, label+" in two runs at once", func(s *site) {
			run := prepare(s)
			foremantest.InParallel(2, func() {
				if err := run(); err != nil {
					s.t.Error(err)
				}
			})
			s.expectTasks(label, 1)
		})
	}
}

func TestUnfinishedTaskIsAwaitedAndFailedOneRunsAgain(t *testing.T) {
	for label, prepare := range operations {
		for end, text := range map[standin.TaskEnd]string{standin.TaskHeld: "50% done", standin.TaskPaused: "is paused"} {
			onSite(t, label+" "+string(end), func(s *site) {
				run := prepare(s)
				s.NextTask(label, end)
				s.expectError(run(), text)
				s.expectError(run(), text)
				s.EndTasks(standin.TaskSuccess)
				s.must(run())
				s.expectTasks(label, 1)
			})
		}
		for _, end := range []standin.TaskEnd{standin.TaskWarning, standin.TaskError} {
			onSite(t, label+" "+string(end), func(s *site) {
				run := prepare(s)
				s.NextTask(label, end)
				s.expectError(run(), "result "+string(end)+": Pulp could not")
				s.must(run())
				s.must(run())
				s.expectTasks(label, 2)
			})
		}
	}
}

func TestReturnToEarlierTriggersActsOnce(t *testing.T) {
	for label, shot := range map[string]*oneShot{"Actions::Katello::Repository::Sync": repositorySync, "Actions::Katello::ContentView::Publish": publication} {
		onSite(t, label, func(s *site) {
			target := map[*oneShot]foreman.ID{repositorySync: s.repository, publication: s.view}[shot]
			run := func(stamp, after string) string {
				time.Sleep(time.Minute)
				results, err := shot.run(s.briefly(), s.client, order{target: target, stamp: stamp, after: after})
				s.must(err)
				return strings.Trim(results[shot.position].String(), `"`)
			}
			first := run("a", "")
			second := run("b", first)
			third := run("a", second)
			for cause, after := range map[string]string{"a retry": second, "an old state": first, "a taint": "", "another Foreman's state": "99.0"} {
				if got := run("a", after); got != third {
					s.t.Errorf("%s gave %s, want %s", cause, got, third)
				}
			}
			s.expectTasks(label, 3)
		})
	}
}

func TestSyncIsFoundBehindThoseOfASyncPlan(t *testing.T) {
	const label, nights = "Actions::Katello::Repository::Sync", 25
	onSite(t, "nightly", func(s *site) {
		run := operations[label](s)
		s.must(run())
		for range nights {
			time.Sleep(24 * time.Hour)
			_, err := s.client.StartSync(s.briefly(), s.repository, "plan")
			s.must(err)
		}
		s.must(run())
		s.expectTasks(label, 1+nights)
	})
}

func TestPublishThatArrivesAfterItsRetryMakesNoVersion(t *testing.T) {
	onSite(t, "late", func(s *site) {
		s.failNextWrite(fault.Late)
		if _, err := publish(s.briefly(), s.client, order{target: s.view, stamp: "a"}); err == nil {
			s.t.Error("a publish that never arrived succeeded")
		}
		s.publish("a")
		s.tap.ReleaseLate()
		s.expectTasks("Actions::Katello::ContentView::Publish", 1)
	})
}

func TestWritesWaitForTheTaskInTheirWay(t *testing.T) {
	const syncLabel = "Actions::Katello::Repository::Sync"
	for name, write := range map[string]func(*site) error{
		"publish": func(s *site) error {
			_, err := publish(s.briefly(), s.client, order{target: s.view, stamp: "a"})
			return err
		},
		"edit": func(s *site) error {
			return s.client.UpdateRecord(s.briefly(), foreman.Repositories, s.repository, foreman.Record{"name": []byte(`"New"`)})
		},
	} {
		onSite(t, name, func(s *site) {
			s.NextTask(syncLabel, standin.TaskPaused)
			_, err := s.client.StartSync(s.briefly(), s.repository, "theirs")
			s.must(err)
			s.expectError(write(s), "another task is in the way")
			s.EndTasks(standin.TaskHeld)
			time.AfterFunc(time.Minute, func() { s.EndTasks(standin.TaskError) })
			s.must(write(s))
		})
	}
}

func TestPromotionRefusesTheWrongVersion(t *testing.T) {
	onSite(t, "refusals", func(s *site) {
		good := s.publish("a")
		s.expectError(promotion{view: s.view, environment: s.live, version: good}.apply(s.briefly(), s.client), "out of sequence")
		other := s.create("content_views", `"name": "Other"`)
		s.expectError(promotion{view: other, environment: s.test, version: good}.apply(s.briefly(), s.client), "another content view")

		s.NextTask("Actions::Katello::ContentView::Publish", standin.TaskWarning)
		if _, err := publish(s.briefly(), s.client, order{target: s.view, stamp: "b"}); !errors.Is(err, foreman.ErrTaskFailed) {
			s.t.Fatalf("the publish gave %v", err)
		}
		s.expectError(promotion{view: s.view, environment: s.test, version: good + 1}.apply(s.briefly(), s.client), "may lack content")
		s.expectTasks(promoteLabel, 0)

		s.must(promotion{view: s.view, environment: s.live, version: good, force: true}.apply(s.briefly(), s.client))
		s.expectTasks(promoteLabel, 1)
	})
}
