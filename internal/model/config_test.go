package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// block is a module that is repeated over rows of one sort.
type block string

const (
	metal  block = "metal"
	vms    block = "vm"
	clones block = "clone"
)

// The resource types, in the order in which those of one row depend on each other.
const (
	hostType    = "foreman_host"
	biosType    = "foreman_bios"
	accountType = "foreman_bmc_account"
	tokenType   = "foreman_build_token"
	wipeType    = "foreman_disk_wipe"
	readyType   = "foreman_host_ready"
	rebootType  = "foreman_reboot"
	powerType   = "foreman_power_state"
)

var resourceTypes = []string{hostType, biosType, accountType, tokenType, wipeType, readyType, rebootType, powerType}

// row is one line of an inventory.
type row struct {
	block block
	// key is the for_each key, and name the host's.
	key, name string
	// about is the server that the author of the row has in mind. It is nil for a VM.
	about *node

	mac, address, serial string
	waivesIdentity       bool
	// formerMAC and formerSerial are the statement that a board was swapped.
	formerMAC, formerSerial string
	// uuid names a VM that exists already.
	uuid    string
	comment string

	// tokenLabel ends the token's resource name.
	tokenLabel                 string
	release                    int
	allowReinstall, recordOnly bool
	ifInUse, boot, shutdown    string

	waits bool
	// kernel is the reboot's triggers and power the power state. A zero value leaves that resource out.
	kernel int
	power  string
	// bios is the value of the one BIOS attribute, or empty for no foreman_bios.
	bios string
	// account is the version of the BMC account's password, or zero for no account.
	account int
	wipe    wipe
}

func (r row) String() string {
	parts := []string{string(r.block), r.name}
	for _, setting := range []struct{ name, value string }{
		{"mac", r.mac}, {"address", r.address}, {"serial", r.serial}, {"replaces", r.formerSerial}, {"uuid", r.uuid},
		{"release", strconv.Itoa(r.release)}, {"allow_reinstall", strconv.FormatBool(r.allowReinstall)}, {"if_in_use", r.ifInUse},
		{"record_only", strconv.FormatBool(r.recordOnly)}, {"waives_identity", strconv.FormatBool(r.waivesIdentity)},
		{"boot", r.boot}, {"shutdown", r.shutdown}, {"waits", strconv.FormatBool(r.waits)}, {"reboot", strconv.Itoa(r.kernel)}, {"power", r.power},
		{"bios", r.bios}, {"account", strconv.Itoa(r.account)},
	} {
		if !slices.Contains([]string{"", "0", "false"}, setting.value) {
			parts = append(parts, setting.name+"="+setting.value)
		}
	}
	if r.wipe.ticket != 0 {
		parts = append(parts, fmt.Sprintf("wipe=%+v", r.wipe))
	}
	return "{" + strings.Join(parts, " ") + "}"
}

// config is a root module.
type config struct {
	foreman *server
	byCount bool
	rows    []row
	// maxParallel puts every token in one rollout, unless it is zero. Skip is the name in rollout.skip.
	maxParallel int
	skip        string
}

func (c config) clone() config {
	c.rows = slices.Clone(c.rows)
	return c
}

// address names a resource instance.
type address struct {
	block            block
	key, kind, label string
}

func (a address) String() string { return fmt.Sprintf("%s[%s].%s%s", a.block, a.key, a.kind, a.label) }

func (a address) stage() int { return slices.Index(resourceTypes, a.kind) }

func (a address) compare(b address) int {
	return cmp.Or(cmp.Compare(a.stage(), b.stage()), cmp.Compare(a.String(), b.String()))
}

// addresses lists the resources of one row, the host first.
func (c config) addresses(index int) []address {
	r := c.rows[index]
	key := r.key
	if c.byCount {
		key = strconv.Itoa(len(slices.DeleteFunc(slices.Clone(c.rows[:index]), func(other row) bool { return other.block != r.block })))
	}
	all := []address{{r.block, key, hostType, ""}}
	if r.block != clones && !r.wipe.retired {
		all = append(all, address{r.block, key, tokenType, r.tokenLabel})
	}
	if r.wipe.ticket != 0 {
		all = append(all, address{r.block, key, wipeType, r.tokenLabel})
	}
	if r.wipe.retired {
		return all
	}
	if r.block != clones && r.waits {
		all = append(all, address{r.block, key, readyType, ""})
	}
	if r.kernel != 0 {
		all = append(all, address{r.block, key, rebootType, ""})
	}
	if r.power != "" {
		all = append(all, address{r.block, key, powerType, ""})
	}
	if r.bios != "" {
		all = append(all, address{r.block, key, biosType, ""})
	}
	if r.account != 0 {
		all = append(all, address{r.block, key, accountType, ""})
	}
	return all
}

// arguments is the configuration of one resource of a row. The host and the token are those that it refers to.
func (c config) arguments(r row, kind string, host, token object) object {
	switch kind {
	case hostType:
		return c.hostArguments(r)
	case tokenType:
		arguments := withoutZeros(object{
			"host_id": host["id"], "bmc": r.bmc(), "triggers": object{"release": strconv.Itoa(r.release)}, "boot": r.boot, "shutdown": r.shutdown,
			"allow_reinstall": r.allowReinstall, "if_in_use": r.ifInUse, "record_only": r.recordOnly,
		})
		if c.maxParallel > 0 {
			c.addRollout(arguments)
		}
		return arguments
	case biosType:
		return object{"host_id": host["id"], "bmc": r.bmc(), "attributes": object{profile: r.bios}}
	case accountType:
		return r.accountArguments(host)
	case wipeType:
		return c.wipeArguments(r, host)
	case readyType:
		return object{"host_id": host["id"], "build_id": token["id"], "timeouts": object{"create": "20s", "update": "20s"}}
	case rebootType:
		return withoutZeros(object{"host_id": host["id"], "bmc": r.bmc(), "shutdown": r.shutdown, "triggers": object{"kernel": strconv.Itoa(r.kernel)}})
	default:
		return withoutZeros(object{"host_id": host["id"], "bmc": r.bmc(), "shutdown": r.shutdown, "state": r.power})
	}
}

func (c config) hostArguments(r row) object {
	host := object{"name": r.name, "hostgroup_id": int64(c.foreman.seed.HostgroupID), "comment": r.comment}
	nic := object{"primary": true, "compute_attributes": object{"type": "network", "network": "default"}}
	switch {
	case r.block == metal:
		nic = object{"primary": true, "provision": true, "mac": r.mac}
	case r.block == clones:
		host["image_id"], host["compute_attributes"] = int64(c.foreman.vmSeed.UserDataImageID), `{"cpus":1}`
	case r.uuid != "":
		host["compute_resource_id"], host["uuid"] = int64(c.foreman.vmSeed.LibvirtID), r.uuid
	default:
		host["compute_resource_id"], host["compute_attributes"] = int64(c.foreman.vmSeed.LibvirtID), `{"cpus":1}`
	}
	host["interfaces"] = object{"eth0": nic}
	if r.formerMAC != "" && r.formerMAC != r.mac {
		host["moved_macs"] = []any{r.formerMAC}
	}
	return withoutZeros(host)
}

func (r row) bmc() any {
	if r.block != metal {
		return nil
	}
	bmc := withoutZeros(object{"address": r.address, "serial": r.serial, "replaces": r.formerSerial})
	if r.waivesIdentity {
		bmc["require_identity"] = false
	}
	return bmc
}

func withoutZeros(value object) object {
	for name, member := range value {
		if member == nil || member == "" || member == false {
			delete(value, name)
		}
	}
	return value
}
