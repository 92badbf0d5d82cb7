package redfishbmc

import (
	"fmt"
	"maps"
	"slices"

	"terraform-provider-foreman/lab/machine"
)

const jobsPath = rootPath + "/JobService/Jobs"

// job applies a system's staged settings at its next start.
type job struct {
	path   string
	system *system
	// runsBefore is the machine's count of BIOS runs when the job was made.
	runsBefore     int
	state, message string
	gone           bool
}

func (j *job) isOpen() bool { return !j.gone && (j.state == "Pending" || j.state == "Running") }

func (b *BMC) openJob(s *system) *job {
	if at := slices.IndexFunc(b.jobs, func(j *job) bool { return j.system == s && j.isOpen() }); at >= 0 {
		return b.jobs[at]
	}
	return nil
}

// addJob returns nil if nothing is staged.
func (b *BMC) addJob(s *system) *job {
	status := s.machine.BIOS()
	if status.Next.Equal(status.Current) {
		return nil
	}
	added := &job{path: fmt.Sprintf("%s/JID_%d", jobsPath, len(b.jobs)+1), system: s, runsBefore: status.Runs, state: "Pending"}
	b.jobs = append(b.jobs, added)
	return added
}

func (j *job) follow(status machine.BIOSStatus) {
	switch {
	case status.Runs > j.runsBefore && len(status.Refused) > 0:
		j.state, j.message = "Exception", "Job completed with errors."
	case status.Runs > j.runsBefore:
		j.state, j.message = "Completed", "Job completed successfully."
	case status.Applying:
		j.state, j.message = "Running", "Job in progress."
	case status.Next.Equal(status.Current):
		j.state, j.message = "Cancelled", "The pending values were discarded."
	default:
		j.state, j.message = "Pending", "Task successfully scheduled."
	}
}

func (b *BMC) syncJobs() {
	if b.quirks.BIOS != BIOSJobs {
		return
	}
	for _, j := range b.jobs {
		if j.isOpen() {
			j.follow(j.system.machine.BIOS())
		}
	}
	// A test may stage settings on the machine itself, as another tool would through the BMC.
	for _, s := range b.systems {
		if b.openJob(s) != nil {
			continue
		}
		if added := b.addJob(s); added != nil {
			added.follow(s.machine.BIOS())
		}
	}
	parts := builder{Quirks: b.quirks, resources: tree{}}
	var members []object
	for _, j := range b.jobs {
		delete(b.resources, j.path)
		if j.isOpen() || !j.gone && !b.quirks.LosesJobs {
			members = append(members, parts.add(j.path, object{"JobState": j.state, "Messages": []object{{"Message": j.message}}}))
			parts.resources[j.path]["Name"] = "ConfigBIOS:BIOS.Setup.1-1"
		}
	}
	parts.collection(jobsPath, members...)
	rebuilt, _ := deepCopy(parts.resources) // the builder writes only what encodes
	maps.Copy(b.resources, rebuilt)
}

// deleteJob also discards the settings of a job that has not run. It is false if the path is not a job's.
func (b *BMC) deleteJob(r request) (response, bool) {
	b.syncBIOS()
	at := slices.IndexFunc(b.jobs, func(j *job) bool { return j.path == r.path && !j.gone })
	if at < 0 {
		return response{}, false
	}
	switch j := b.jobs[at]; j.state {
	case "Running":
		return badRequest("IDRAC.2.9.JCP016", "The job cannot be deleted, because it is in progress."), true
	case "Pending":
		j.system.machine.ChangeBIOS(func(*machine.BIOS) {})
	}
	b.jobs[at].gone = true
	b.revision++
	return done, true
}
