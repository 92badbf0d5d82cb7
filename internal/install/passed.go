package install

import (
	"context"
	"errors"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
)

// This file is about what Foreman shows of a wait that some other resource, or an earlier run, has made.

// Verdict says whether a build has come as far as a wait for it needs. It is part of a private state.
type Verdict string

// The zero value is for a build whose host is gone, or has been built again since.
const (
	VerdictUnknown Verdict = ""
	VerdictPassed  Verdict = "passed"
	VerdictOpen    Verdict = "open"
)

// VerdictOn judges a build by what the run last saw of its host.
func (in *Installer) VerdictOn(ctx context.Context, id foreman.ID, buildID string, hasHealthCheck bool) (Verdict, error) {
	host, err := in.Foreman.RecentHost(ctx, id)
	if errors.Is(err, foreman.ErrNotFound) {
		return VerdictUnknown, nil
	}
	if err != nil {
		return VerdictUnknown, failed(err, "Cannot read host "+id.String(), "")
	}
	return verdictOn(host, buildID, hasHealthCheck), nil
}

func verdictOn(host *foreman.Host, buildID string, hasHealthCheck bool) Verdict {
	if marker.WasHealthy(host, buildID) {
		return VerdictPassed
	}
	last, _ := marker.On(host) // the token's refresh reports an unreadable one
	// Foreman's Build button sets InitiatedAt, and the provider never does.
	if last == nil || last.BuildID != buildID || host.InitiatedAt.After(last.ClaimedAt) {
		return VerdictUnknown
	}
	switch status := last.Status(host); {
	case status == marker.StatusSuperseded:
		return VerdictUnknown
	case status == marker.StatusInstalled && !hasHealthCheck:
		return VerdictPassed
	default:
		return VerdictOpen
	}
}

// waitOnce is waitForHost for a request with CheckOnce.
func (in *Installer) waitOnce(ctx context.Context, request WaitRequest) (Outcome, error) {
	// The wait itself reports a host that cannot be read.
	if host, err := in.Foreman.RecentHost(ctx, request.Host); err == nil && marker.WasHealthy(host, request.BuildID) {
		return Outcome{Host: host, Status: marker.StatusInstalled}, nil
	}
	outcome, err := in.waitForHost(ctx, request)
	if err == nil && outcome.Status == marker.StatusInstalled {
		outcome.Notes = append(outcome.Notes, in.recordHealthy(ctx, outcome.Host, request.BuildID)...)
	}
	return outcome, err
}

// recordHealthy only warns if it fails, since a lost record costs no more than another check.
func (in *Installer) recordHealthy(ctx context.Context, host *foreman.Host, buildID string) []Note {
	if marker.WasHealthy(host, buildID) {
		return nil
	}
	writing, cancel := withGracePeriod(ctx, finishWithin)
	defer cancel()
	if err := marker.RecordHealthy(writing, in.Foreman, host, buildID); err != nil {
		return []Note{{"Host " + host.Name + " is healthy, but Foreman has no record of that", "Cause: " + err.Error() + ". A later apply may check it again."}}
	}
	return nil
}
