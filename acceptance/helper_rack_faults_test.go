package acceptance

import (
	"strings"
	"sync/atomic"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/fault"
)

// applyWith runs an apply, and calls the action just before the first request that matches is served.
func (r *rack) applyWith(matches func(fault.Request) bool, action func(*acctest.Command) fault.Fault, args ...string) acctest.Result {
	r.t.Helper()
	var command *acctest.Command
	var done atomic.Bool
	started := make(chan struct{})
	r.Tap.Inject(func(request fault.Request) fault.Fault {
		if !matches(request) || done.Swap(true) {
			return fault.None
		}
		<-started
		return action(command)
	})
	defer r.Tap.Inject(nil)
	command = r.Start(append([]string{"apply"}, args...)...)
	close(started)
	result := r.show(command.Wait())
	if !done.Load() {
		r.t.Fatalf("the apply never made the request that the test waits for:\n%s", result)
	}
	return result
}

func killProvider(command *acctest.Command) fault.Fault {
	command.KillProvider()
	return fault.Refused
}

func arms(request fault.Request) bool {
	return request.Write && strings.Contains(request.Body, `"build":true`)
}

func commandsBMC(request fault.Request) bool {
	return request.Write && request.Server != "foreman"
}
