package standin

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"terraform-provider-foreman/lab/machine"
)

const noPowerSupport = "Power operations are not enabled on this host."

var (
	powerActions = words("start stop poweroff reboot reset soft cycle state on off status ready?")
	// bmcActions are the proxy's names for them.
	bmcActions = map[string]string{
		"start": "on", "on": "on", "stop": "off", "off": "off", "poweroff": "off", "reboot": "soft", "soft": "soft",
		"reset": "cycle", "cycle": "cycle", "state": "status", "status": "status", "ready?": "status",
	}
	bootDevices = map[string]machine.Device{"disk": machine.Disk, "cdrom": machine.ISO, "pxe": machine.Network, "bios": machine.NoOverride}
)

func init() {
	handleHost("GET /api/hosts/:id/power", "power_hosts", (*call).showPower)
	handleHost("PUT /api/hosts/:id/power", "power_hosts", (*call).changePower)
	handleHost("PUT /api/hosts/:id/boot", "ipmi_boot_hosts", (*call).setBootDevice)
}

func (h *host) isVM() bool { return h.get("compute_resource_id") != nil && !blank(h.get("uuid")) }

func (h *host) hasBMC() bool {
	return h.bmc().get("provider") == "SSH" || !blank(h.bmc().get("username")) && !blank(h.bmc().get("password"))
}

// A failure is a 200 too, and a BMC proxy that fails reads as off.
func (c *call) showPower(h *host) *reply {
	unknown := func(why string) *reply {
		return success(object{"id": h.id, "state": "na", "title": "N/A", "statusText": why})
	}
	if !h.isVM() && !h.hasBMC() {
		return unknown(noPowerSupport)
	}
	state, err := c.power(h, "status")
	switch {
	case err != nil:
		return unknown("Failed to fetch power status: " + err.Error())
	case state == "on" || state == "running" || state == "poweredOn":
		return success(object{"id": h.id, "state": "on", "title": "On"})
	}
	return success(object{"id": h.id, "state": "off", "title": "Off"})
}

func (c *call) changePower(h *host) *reply {
	action := c.param("power_action")
	if !h.isVM() && !h.hasBMC() {
		return unprocessable(noPowerSupport)
	}
	if !slices.Contains(powerActions, action) {
		return unknownChoice("Unknown power action: available methods are ", powerActions)
	}
	result, err := c.power(h, action)
	if err != nil {
		return exception(err.Error())
	}
	return success(object{"power": result})
}

func unknownChoice(text string, choices []string) *reply {
	return &reply{status: http.StatusUnprocessableEntity, body: object{"error": text + strings.Join(choices, ", ")}}
}

func (c *call) power(h *host, action string) (result any, err error) {
	if !h.isVM() {
		return c.powerBMC(h.bmc(), bmcActions[action])
	}
	resource, vm := c.related(h.record, "compute_resource_id"), c.vmOf(h)
	if vm == nil {
		return nil, fmt.Errorf("ERF42-1251 [Foreman::Exception]: Error has occurred while communicating with %s: ActiveRecord::RecordNotFound",
			resourceLabel(resource))
	}
	b := backendOf(resource)
	c.unlocked(func() { result, err = c.powerVM(b, vm, action) })
	return result, err
}

// powerVM runs without the server's lock.
func (s *Server) powerVM(b *backend, vm *VM, action string) (any, error) {
	on, meaning := vm.Machine.IsOn(), bmcActions[action]
	graceful := action == "off" || action == "stop" || meaning == "soft"
	switch {
	case action == "ready?":
		return on, nil
	case meaning == "status" && on:
		return b.runningState, nil
	case meaning == "status":
		return "off", nil
	case meaning == "on":
		s.start(vm)
	case !on:
		return nil, errors.New(b.refuseWhenOff(vm, graceful))
	case meaning == "soft":
		vm.Machine.Reset()
	case graceful && (!b.needsTools || vm.toolsRun(on)):
		vm.Machine.Shutdown()
	case meaning == "off":
		vm.Machine.PowerOff()
	default:
		vm.Machine.PowerOff()
		s.start(vm)
	}
	return true, nil
}

// throughBMCProxy runs an action on the machine behind a BMC interface, and reports whether the BMC answered.
func (c *call) throughBMCProxy(bmc *record, request proxyRequest, action func(*machine.Machine)) (answered bool, err error) {
	request.proxy, request.feature = c.proxyOf(bmc, "bmc_id"), BMC
	if request.proxy == nil {
		return false, errors.New(noBMCProxy)
	}
	ip := bmc.text("ip")
	request.path = "/" + ip + "/chassis/" + request.path
	answered = c.callProxy(request) == nil
	if answered && c.options.BMC != nil {
		c.unlocked(func() {
			target := c.options.BMC(ip)
			answered = target != nil
			if answered {
				action(target)
			}
		})
	}
	return answered, nil
}

func (c *call) powerBMC(bmc *record, action string) (any, error) {
	if action == "status" {
		on := true
		answered, err := c.throughBMCProxy(bmc, proxyRequest{method: http.MethodGet, path: "power/status"},
			func(m *machine.Machine) { on = m.IsOn() })
		switch {
		case !answered:
			// Not recorded. By Foreman's source, the failed call gives false, which is passed on as text.
			return "false", err
		case on:
			return "on", err
		}
		return "off", err
	}
	request := proxyRequest{method: http.MethodPut, path: "power/" + action, form: map[string]string{"action": action}}
	answered, err := c.throughBMCProxy(bmc, request, func(m *machine.Machine) {
		switch {
		case action == "on":
			m.PowerOn()
		case action == "off":
			m.PowerOff()
		case action == "soft":
			m.Shutdown()
		case m.IsOn():
			m.PowerOff()
			m.PowerOn()
		}
	})
	// Foreman compares the proxy's result with true, and from Redfish that is the BMC's response.
	return answered && bmc.get("provider") != "Redfish", err
}

func (c *call) setBootDevice(h *host) *reply {
	name := c.param("device")
	device, known := bootDevices[name]
	if !known {
		return unknownChoice("Unknown device: available devices are ", words("disk cdrom pxe bios"))
	}
	if !h.hasBMC() {
		return message(http.StatusUnprocessableEntity, "ERF42-2860 [Foreman::Exception]: No BMC NIC available for host "+h.name())
	}
	request := proxyRequest{
		method: http.MethodPut, path: "config/bootdevice/" + name, form: map[string]string{"function": "bootdevice", "device": name},
	}
	answered, err := c.throughBMCProxy(h.bmc(), request, func(m *machine.Machine) { m.SetOverride(machine.Override{Device: device}) })
	if err != nil {
		return message(http.StatusUnprocessableEntity, err.Error())
	}
	if answered && h.bmc().get("provider") == "Redfish" {
		return success(object{"boot": object{"action": name, "result": object{"device": name, "reboot": nil, "persistent": nil}}})
	}
	return success(object{"boot": object{"result": answered}})
}
