// Package job runs a remote execution job once on each of its hosts, and waits for it.
//
// Foreman's own list of jobs is the memory: each job's description has a stamp, which a later run searches for.
package job

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/internal/hosts"
	"terraform-provider-foreman/internal/marker"
)

// lateWithin is how long a job may take to appear after the reply to its start was lost.
const lateWithin = time.Minute

// The ways in which a run fails, besides Foreman's errors.
var (
	// ErrNoHost means that a host is not there to run the job on.
	ErrNoHost = errors.New("Foreman matches no host")
	// ErrNotHidden means that Foreman would show a secret input to everyone who may view the job.
	ErrNotHidden = errors.New("the template has no input with hidden_value")
	// ErrOtherInputs means that the job may be an edited copy of one that has run, or may be a job of its own. Foreman cannot tell.
	ErrOtherInputs = errors.New("the template has been run for these triggers with other inputs or another user")
	// ErrFailed means that the job has ended, and not with success on each host.
	ErrFailed = errors.New("the job did not succeed")
	// ErrUnfinished means that the wait has ended before the job.
	ErrUnfinished = errors.New("the job has not ended")
)

// Request is a job that is to have run on each of its hosts, of which it has at least one. Run sets the description.
type Request struct {
	foreman.JobInput
	// Triggers tell one run from the next. Without them, each call is a new run.
	Triggers marker.Digest
	// After is the job of the previous triggers, if any. No job up to that one counts for these.
	After foreman.ID
	// Progress may be nil.
	Progress func(message string)
}

// triggersStamp is the same for a template's jobs with these triggers, whatever their inputs.
func (r Request) triggersStamp() string {
	return "[terraform " + string(marker.DigestOf(fmt.Sprintf("%d %s", r.TemplateID, r.Triggers)))[:16] + " "
}

// stamp is the same for the same job on any hosts. It leaves out the values of secrets, since everyone can read it.
func (r Request) stamp() string {
	encoded, _ := json.Marshal(struct { // strings always encode, and keys are sorted
		User    string            `json:"user,omitempty"`
		Inputs  map[string]string `json:"inputs,omitempty"`
		Secrets []string          `json:"secrets,omitempty"`
	}{r.EffectiveUser, r.Inputs, slices.Sorted(maps.Keys(r.SecretInputs))})
	return r.triggersStamp() + string(marker.DigestOf(string(encoded)))[:12] + " "
}

// fullStamp names the hosts too. It finds a job whose hosts Foreman has yet to work out.
func (r Request) fullStamp() string {
	return r.stamp() + string(marker.DigestOf(fmt.Sprint(r.Hosts)))[:8] + "]"
}

type run struct {
	Request
	client *hosts.Client
}

// Run starts the job on those of the hosts on which it has never been started, and waits for all.
// It returns the id of the newest job that counts.
func Run(ctx context.Context, client *hosts.Client, request Request) (foreman.ID, error) {
	r := run{Request: request, client: client}
	r.Hosts = slices.Sorted(slices.Values(r.Hosts))
	if r.Progress == nil {
		r.Progress = func(string) {}
	}
	if err := r.check(ctx); err != nil {
		return 0, err
	}
	start := r.startOnce
	if r.Triggers == "" {
		r.Triggers, start = marker.Digest(rand.Text()), r.startAnew
	}
	ids, err := start(ctx)
	if err != nil {
		return 0, err
	}
	return slices.Max(ids), r.awaitAll(ctx, ids)
}

func (r *run) check(ctx context.Context) error {
	visible, err := r.client.VisibleHosts(ctx, r.Hosts)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(r.Hosts), func(id foreman.ID) bool {
		return slices.ContainsFunc(visible, func(host foreman.Ref) bool { return host.ID == id })
	})
	if len(missing) > 0 {
		return fmt.Errorf("%w for the ids %v, so nothing was started", ErrNoHost, missing)
	}
	if len(r.SecretInputs) == 0 {
		return nil
	}
	inputs, err := r.client.Records(ctx, foreman.TemplateInputs(r.TemplateID), nil)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(r.SecretInputs)) {
		if !slices.ContainsFunc(inputs, func(input foreman.Record) bool {
			return foreman.Member[string](input, "name") == name && foreman.Member[bool](input, "hidden_value")
		}) {
			return fmt.Errorf("%w that is named %q, so nothing was started", ErrNotHidden, name)
		}
	}
	return nil
}

func (r *run) startAnew(ctx context.Context) ([]foreman.ID, error) {
	id, err := r.start(ctx, r.Hosts, nil)
	return []foreman.ID{id}, err
}

// startOnce holds the lock of the first host, so that of two applies at the same moment the second finds the job of the first.
func (r *run) startOnce(ctx context.Context) ([]foreman.ID, error) {
	lock, err := marker.TakeLock(ctx, r.client, r.Hosts[0], func() { r.Progress("Waiting for another run that is acting on the first host") })
	if err != nil {
		return nil, fmt.Errorf("host %d: %w", r.Hosts[0], err)
	}
	defer func() { _ = lock.Release(ctx) }() // the next run takes over a lock that is left
	ids, err := r.earlierJobs(ctx)
	if err != nil {
		return nil, err
	}
	remaining := slices.Clone(r.Hosts)
	for _, id := range ids {
		job, err := r.client.Job(ctx, id)
		if err != nil || job.Status == foreman.JobQueued {
			return ids, err
		}
		remaining = without(remaining, job.Targeting.Hosts)
	}
	if len(remaining) == 0 {
		return ids, nil
	}
	if err := r.refuseOtherInputs(ctx, remaining, ids); err != nil {
		return nil, err
	}
	if err := lock.Check(ctx); err != nil {
		return nil, fmt.Errorf("host %d: %w", r.Hosts[0], err)
	}
	id, err := r.start(ctx, remaining, ids)
	return append(ids, id), err
}

// refuseOtherInputs lets new inputs follow only a job that has failed, which they correct.
func (r *run) refuseOtherInputs(ctx context.Context, on, same []foreman.ID) error {
	ids, err := r.client.JobsDescribedAs(ctx, r.triggersStamp(), on...)
	if err != nil {
		return err
	}
	for _, id := range r.onlyNew(ids, same) {
		job, err := r.client.Job(ctx, id)
		if err != nil {
			return err
		}
		if job.Status == foreman.JobQueued || job.Status == foreman.JobRunning || len(r.unsuccessful(job)) == 0 {
			return fmt.Errorf("%w (%s), so nothing was started", ErrOtherInputs, r.client.JobURL(id))
		}
	}
	return nil
}

func (r *run) earlierJobs(ctx context.Context) ([]foreman.ID, error) {
	same, err := r.client.JobsDescribedAs(ctx, r.fullStamp())
	if err != nil {
		return nil, err
	}
	overlapping, err := r.client.JobsDescribedAs(ctx, r.stamp(), r.Hosts...)
	if err != nil {
		return nil, err
	}
	ids := slices.Compact(slices.Sorted(slices.Values(append(same, overlapping...))))
	if r.After != 0 {
		// Without that job, this may be a Foreman whose ids have started again.
		_, err = r.client.Job(ctx, r.After)
	}
	if errors.Is(err, foreman.ErrNotFound) {
		r.After, err = 0, nil
	}
	return r.onlyNew(ids, nil), err
}

func (r *run) onlyNew(ids, known []foreman.ID) []foreman.ID {
	return slices.DeleteFunc(ids, func(id foreman.ID) bool { return id <= r.After || slices.Contains(known, id) })
}

// start sends one request. If the reply is lost, it looks for a job that is not among the earlier ones.
func (r *run) start(ctx context.Context, on, earlier []foreman.ID) (foreman.ID, error) {
	input := r.JobInput
	input.Hosts, input.Description = on, r.fullStamp()+" %{template_name}"
	id, sendErr := r.client.StartJob(ctx, input)
	if !foreman.OutcomeUnknown(sendErr) {
		return id, sendErr
	}
	pace := backoff.Backoff{First: 100 * time.Millisecond, Max: 2 * time.Second, Deadline: time.Now().Add(lateWithin)}
	for {
		found, _ := r.client.JobsDescribedAs(ctx, r.fullStamp()) // an error leaves the outcome unknown, which sendErr says
		found = r.onlyNew(found, earlier)
		if len(found) > 0 {
			return found[0], nil
		}
		if !foreman.MayStillRun(sendErr) || pace.Wait(ctx) != nil {
			return 0, sendErr
		}
	}
}

func without(ids []foreman.ID, unwanted []foreman.JobHost) []foreman.ID {
	return slices.DeleteFunc(ids, func(id foreman.ID) bool {
		return slices.ContainsFunc(unwanted, func(host foreman.JobHost) bool { return host.ID == id })
	})
}
