package redfish

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stmcginnis/gofish/common"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// job is a Job or a Task.
type job struct {
	part
	JobState, TaskState string
	Messages            []common.ErrExtendedInfo
}

func (j job) state() power.JobState {
	switch cmp.Or(j.JobState, j.TaskState) {
	case "Completed", "CompletedWithErrors", "Exception", "Failed", "Cancelled", "Killed":
		return power.JobEnded
	case "Running", "Stopping":
		return power.JobRunning
	default:
		return power.JobScheduled
	}
}

// readBIOSJobs prefers the job service, since tasks vanish soon after their end. Found is false if the BMC has neither list.
func (c *controller) readBIOSJobs(ctx context.Context) (jobs []job, found bool, err error) {
	var root struct {
		transport.Resource
		JobService, Tasks common.Link
	}
	if err := c.client.Get(ctx, transport.RootPath, &root); err != nil {
		return nil, false, err
	}
	var service struct {
		transport.Resource
		Jobs, Tasks common.Link
	}
	if err := c.getIfPresent(ctx, cmp.Or(root.JobService, root.Tasks).String(), &service); err != nil {
		return nil, false, err
	}
	jobs, _, err = readParts[job](ctx, c, cmp.Or(service.Jobs, service.Tasks))
	// An update of the BIOS's firmware is "Firmware Update: BIOS".
	return slices.DeleteFunc(jobs, func(listed job) bool { return !strings.Contains(listed.Name.Text, "BIOS.Setup") }), jobs != nil, err
}

// deleteJob also tries the places where iDRAC takes the request, if the job itself does not.
func (c *controller) deleteJob(ctx context.Context, scheduled job) error {
	links := []string{scheduled.Self}
	for _, bmc := range c.last.Links.ManagedBy.ToStrings() {
		links = append(links, pathOf(bmc)+"/Oem/Dell/Jobs/"+scheduled.id(), pathOf(bmc)+"/Jobs/"+scheduled.id())
	}
	var first error
	for _, link := range links {
		err := c.client.Delete(ctx, link)
		if !transport.IsUnavailable(err) {
			return err
		}
		first = cmp.Or(first, err)
	}
	return fmt.Errorf("%w. Delete the job on the BMC, or let a restart run it", first)
}
