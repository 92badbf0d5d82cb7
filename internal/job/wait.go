package job

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/backoff"
)

const (
	// An error quotes the last outputLines of the first hostsQuoted hosts that failed.
	hostsQuoted = 3
	outputLines = 10
	lineLength  = 200
)

// awaitAll returns nil only if the jobs together have succeeded on each host.
func (r *run) awaitAll(ctx context.Context, ids []foreman.ID) error {
	var failures []string
	unmatched := slices.Clone(r.Hosts)
	for _, id := range ids {
		job, err := r.await(ctx, id)
		if err != nil {
			return err
		}
		unmatched = without(unmatched, job.Targeting.Hosts)
		for _, host := range r.unsuccessful(job) {
			failure := fmt.Sprintf("%s: %s (%s)", host.Name, strings.Replace(string(host.Result), "N/A", "not started", 1), r.client.JobURL(id))
			// A script can print a secret in forms that cannot be recognized.
			if len(failures) < hostsQuoted && len(r.SecretInputs) == 0 {
				failure += r.lastOutput(ctx, id, host.ID)
			}
			failures = append(failures, failure)
		}
	}
	switch {
	case len(failures) > 0:
		return fmt.Errorf("%w on %d of %d hosts:\n  %s", ErrFailed, len(failures), len(r.Hosts), strings.Join(failures, "\n  "))
	case len(unmatched) > 0:
		return fmt.Errorf("%w for the ids %v, which %s left out", ErrNoHost, unmatched, r.client.JobURL(slices.Max(ids)))
	}
	return nil
}

func (r *run) unsuccessful(job foreman.Job) []foreman.JobHost {
	return slices.DeleteFunc(slices.Clone(job.Targeting.Hosts), func(host foreman.JobHost) bool {
		return host.Result == foreman.TaskSucceeded || !slices.Contains(r.Hosts, host.ID)
	})
}

// await outlasts an outage of Foreman.
func (r *run) await(ctx context.Context, id foreman.ID) (foreman.Job, error) {
	pace := backoff.Backoff{First: 200 * time.Millisecond, Max: 5 * time.Second}
	page, standing := r.client.JobURL(id), "has not been read"
	for {
		job, err := r.client.Job(ctx, id)
		switch {
		case err != nil && (foreman.IsTransient(err) || ctx.Err() != nil):
		case err != nil:
			return job, fmt.Errorf("%w, or cannot be read (%s): %w", ErrUnfinished, page, err)
		case job.Task.State == foreman.TaskPaused:
			return job, fmt.Errorf("%w: the task of %s is paused until someone resumes it", ErrUnfinished, page)
		case job.Status != foreman.JobQueued && job.Status != foreman.JobRunning:
			return job, nil
		case r.describe(job) != standing:
			standing = r.describe(job)
			r.Progress(page + " " + standing)
		}
		if err := pace.Wait(ctx); err != nil {
			return job, fmt.Errorf("%w: %s %s, and goes on (%w)", ErrUnfinished, page, standing, err)
		}
	}
}

func (r *run) describe(job foreman.Job) string {
	var names []string
	for _, host := range r.unsuccessful(job) {
		names = append(names, host.Name)
	}
	if len(names) > hostsQuoted {
		names = append(names[:hostsQuoted], fmt.Sprintf("and %d more", len(names)-hostsQuoted))
	}
	if len(names) == 0 {
		return "is under way"
	}
	return "has yet to succeed on " + strings.Join(names, ", ")
}

func (r *run) lastOutput(ctx context.Context, job, host foreman.ID) string {
	output, err := r.client.JobOutput(ctx, job, host)
	if err != nil || output == "" {
		return "" // the job's page has it
	}
	var quoted strings.Builder
	lines := strings.Split(output, "\n")
	for _, line := range lines[max(0, len(lines)-outputLines):] {
		fmt.Fprintf(&quoted, "\n    %.*s", lineLength, line)
	}
	return quoted.String()
}
