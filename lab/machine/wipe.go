package machine

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A wipe is logged as these, whether a script or the BMC carries it out.
const (
	WipeStarted  Kind = "wipe_started"
	WipeFinished Kind = "wipe_finished"
	WipeFailed   Kind = "wipe_failed"
)

// Drives is how many drives a machine has.
const Drives = 2

const wipeHeading = "foreman_disk_wipe report 1"

var (
	failedLink = regexp.MustCompile(`/unattended/failed(?:\?token=([0-9a-f-]+))?`)
	wipeOrder  = regexp.MustCompile(`(?m)^\{.*"erase_if":"([0-9a-f-]+) ([a-z0-9 ]*)"`)
	notInName  = regexp.MustCompile(`[^a-z0-9]`)
)

// wipe is a run of the wipe script. Like an install it takes InstallTime, and ends with the machine's power.
type wipe struct {
	id, token string
	timer     *time.Timer
}

// Wiping reports whether the wipe script is erasing the disks.
func (m *Machine) Wiping() (wiping bool) {
	m.with(func() { wiping = m.wipe != nil })
	return wiping
}

// FinishWipe ends the wipe script that is running, if there is one, now. FailNextInstall makes it fail, and keep the data.
func (m *Machine) FinishWipe() { m.with(func() { m.finishWipe(m.wipe) }) }

// AttachLUN gives the machine a disk on a storage network, which the wipe script leaves alone.
func (m *Machine) AttachLUN() { m.with(func() { m.hasLUN = true }) }

// EraseDrive is a drive's own erase, at the BMC's command. The data is gone once every drive has been erased.
func (m *Machine) EraseDrive(index int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.erasedDrives == [Drives]bool{} || m.erasedDrives[index] {
		m.erasedDrives = [Drives]bool{}
		m.Log.add(m.Name, WipeStarted)
	}
	m.erasedDrives[index] = true
	if !slices.Contains(m.erasedDrives[:], false) {
		m.data, m.erasedDrives = false, [Drives]bool{}
		m.Log.add(m.Name, WipeFinished)
	}
}

// runWipeScript does what the shipped script does. It reports false if the template is another.
func (m *Machine) runWipeScript(template string) bool {
	link := failedLink.FindStringSubmatch(template)
	if link == nil || !strings.Contains(template, wipeHeading) {
		return false
	}
	started, names := &wipe{token: link[1]}, ""
	if order := wipeOrder.FindStringSubmatch(template); order != nil {
		started.id, names = order[1], order[2]
	}
	if !slices.Contains(strings.Fields(names), notInName.ReplaceAllString(strings.ToLower(m.Serial), "")) {
		m.reportWipe(started, "failed|the machine that booted the script has another serial number: "+m.Serial)
		m.bootDisk()
		return true
	}
	m.wipe = started
	m.Log.add(m.Name, WipeStarted)
	if m.InstallTime >= 0 {
		started.timer = time.AfterFunc(m.InstallTime, func() { m.with(func() { m.finishWipe(started) }) })
	}
	return true
}

func (m *Machine) abortWipe() {
	if m.wipe != nil && m.wipe.timer != nil {
		m.wipe.timer.Stop()
	}
	m.wipe = nil
}

func (m *Machine) finishWipe(ending *wipe) {
	if ending == nil || ending != m.wipe {
		return
	}
	m.abortWipe()
	if m.nextFailure != "" {
		m.Log.add(m.Name, WipeFailed)
		m.reportWipe(ending, "failed|"+m.nextFailure)
		m.nextFailure = ""
	} else {
		m.data = false
		m.Log.add(m.Name, WipeFinished)
		report := "erased|sda|960197124096|ata-sanitize|D-0\nerased|sdb|960197124096|overwrite|D-1"
		if m.hasLUN {
			report += "\nskipped|sdc|a LUN on a storage network"
		}
		m.reportWipe(ending, report)
	}
	// No real machine boots, wipes and stops between two readings of its power.
	m.offOnceSeen = !m.seenOn
	if m.seenOn {
		m.beginOff()
	}
}

func (m *Machine) reportWipe(ending *wipe, lines string) {
	query := url.Values{"token": {ending.token}}
	if ending.token == "" {
		query = url.Values{"mac": {m.MAC}}
	}
	m.Foreman.call(context.Background(), http.MethodPost, "failed", query, fmt.Sprintf("%s|%s\n%s\nend\n", wipeHeading, ending.id, lines))
}
