package install

import (
	"context"
	"sync"
	"time"
)

// HostWait is one of the waits of WaitAll.
type HostWait struct {
	WaitRequest
	Timeout time.Duration
}

// WaitResult is what Wait returned for one host.
type WaitResult struct {
	Outcome
	Err error
}

// WaitAll waits for all the hosts at once. One that fails does not end the waits for the others.
func (in *Installer) WaitAll(ctx context.Context, waits map[string]HostWait) map[string]WaitResult {
	var mu sync.Mutex
	var running sync.WaitGroup
	results := map[string]WaitResult{}
	for key, wait := range waits {
		running.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, wait.Timeout)
			defer cancel()
			outcome, err := in.Wait(ctx, wait.WaitRequest)
			mu.Lock()
			defer mu.Unlock()
			results[key] = WaitResult{outcome, err}
		})
	}
	running.Wait()
	return results
}

// spacing is the pause that each running wait must take for all of them together to act once in the given time.
func (in *Installer) spacing(once time.Duration) time.Duration {
	return time.Duration(in.stages.running()) * once
}
