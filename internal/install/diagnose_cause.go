package install

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/internal/marker"
	"terraform-provider-foreman/power"
)

// shutdownAllowance covers a report that the old system sent between the arming and its shutdown.
const shutdownAllowance = 5 * time.Minute

// likelyCause is empty if there is nothing to add, as when the installer itself has reported a failure.
func (d *diagnosis) likelyCause() string {
	var cause string
	switch d.status {
	case marker.StatusPending, marker.StatusExpired:
		cause = d.whyNoReport()
	case marker.StatusInstalled, marker.StatusAdopted:
		cause = d.whyNotHealthy()
	default:
	}
	if fault := d.events.last(power.EventFault); fault.Message != "" {
		cause += fmt.Sprintf(" The BMC has logged a fault since the power-on (%s), so check the hardware too.", fault.Message)
	}
	return strings.TrimSpace(cause)
}

// whyNoReport takes the firmest evidence first. Foreman's API does not show whether an installer has fetched its template.
func (d *diagnosis) whyNoReport() string {
	boot := d.events.last(power.EventBootFailed, power.EventDiskBoot, power.EventNetworkBoot)
	bootMAC := marker.MachineOf(d.host).BootMAC()
	switch {
	case d.power == power.Off && d.marker.Start == marker.StartManual:
		return `Likely cause: nobody has started the machine. It is off, and boot is "none". Boot it from the network.`
	case d.power == power.Off && !wasStarted(&d.marker):
		return "Likely cause: the machine is off, and may never have been started. Apply its foreman_build_token, or boot it from the network."
	case d.power == power.Off:
		return "Likely cause: the machine was turned off during the install, by someone, by a power failure or by its installer. " +
			"Find out why. To go on, boot it from its install medium or the network while the host is still armed."
	case d.host.ProvisionMethod == foreman.ProvisionImage:
		return "Likely cause: the clone has not run its user data, or cannot reach Foreman. Look at the VM's console and at cloud-init's log."
	case d.progress.Stage == power.StageSetup:
		return "Likely cause: the machine is in its firmware's setup menu, so the installer never started. Leave the menu at the machine's console."
	case d.progress.Stage == power.StageFirmware:
		return "Likely cause: the firmware has not finished starting, so the installer never started. " +
			"Look at the machine's console for a hardware error, or a prompt such as \"Press F1\"."
	case boot.Kind == power.EventBootFailed:
		return "Likely cause: " + d.bootMethod() + " failed, so the installer never started: the firmware has logged a boot error. " + d.bootAdvice()
	case boot.Kind == power.EventDiskBoot:
		return "Likely cause: " + d.bootMethod() + " failed, and the machine booted from its disk. " + d.bootAdvice() +
			" If the disk has the new system, the installer finished but could not reach Foreman."
	case !d.host.InitiatedAt.IsZero() && d.host.LastReport.After(d.host.InitiatedAt.Add(shutdownAllowance)):
		return "Likely cause: " + d.bootMethod() + " failed, and the machine booted from its disk: a system on it reported to Foreman at " +
			marker.FormatTime(d.host.LastReport.Time) + ". " + d.bootAdvice()
	case boot.Kind == power.EventNetworkBoot:
		return "Likely cause: the installer has stopped at a question or an error, or is still working. " +
			"The machine did boot from the network. " + installerAdvice
	case !d.marker.ISO && len(d.macs) > 0 && bootMAC != "" && !slices.Contains(d.macs, bootMAC):
		return fmt.Sprintf("Likely cause: a wrong MAC. The host boots from %s, but the BMC lists only %s. "+
			"Correct the provisioning interface, unless it is on a card that the BMC does not list.", bootMAC, strings.Join(d.macs, ", "))
	case d.progress.Stage == power.StageSystem:
		return "Likely cause: the installer has stopped at a question or an error, or is still working. The firmware has handed over, " +
			"though the BMC does not say to what: if the console shows an old system or a boot error, " + d.bootMethod() + " failed. " + installerAdvice
	}
	known := "The machine is on, but nothing shows whether its installer started."
	if d.power != power.On {
		known = "Nothing shows whether the machine is on, or whether its installer started."
	}
	return known + " Either " + d.bootMethod() + " failed, or the installer has stopped at a question or an error. The machine's console tells which, " +
		"and so does Foreman's production.log: an installer that has started asks for /unattended/provision. " + d.bootAdvice()
}

const installerAdvice = "Look at the machine's console, and check that the provisioning template and the partition table answer every question."

func (d *diagnosis) bootMethod() string {
	if d.marker.ISO {
		return "the boot from the ISO"
	}
	return "the network boot"
}

func (d *diagnosis) bootAdvice() string {
	mac := marker.MachineOf(d.host).BootMAC()
	switch {
	case d.marker.ISO:
		return "Check that the BMC can fetch iso_url, and that the image suits the machine's boot mode."
	case mac == "":
		return "Check DHCP and TFTP for the host's subnet, and its PXE loader."
	case slices.Contains(d.macs, mac) || d.host.IsVM():
		return "The machine does have the MAC " + mac + ". Check that this NIC is connected and boots first, then DHCP, TFTP and the host's PXE loader."
	default:
		return "Check that " + mac + " is the MAC of the NIC that the machine boots from, then DHCP, TFTP and the host's PXE loader."
	}
}

func (d *diagnosis) whyNotHealthy() string {
	boot := d.events.last(power.EventBootFailed, power.EventDiskBoot, power.EventNetworkBoot)
	switch {
	case d.power == power.Off:
		return "Likely cause: the machine is off. Someone turned it off, or the provisioning template ends with a power-off instead of a reboot. " +
			"Turn it on at its BMC, and apply again."
	case d.progress.Stage == power.StageFirmware, d.progress.Stage == power.StageSetup:
		return "Likely cause: the machine has stopped in its firmware. Look at its console."
	case boot.Kind == power.EventBootFailed:
		return "Likely cause: the installed system does not boot: the firmware has logged a boot error. " +
			"Check the boot loader, the boot order, and that the boot mode is the one that it was installed in."
	case d.status == marker.StatusInstalled && (d.host.LastReport.After(d.host.InstalledAt.Time) || d.host.LastFacts.After(d.host.InstalledAt.Time)):
		return "Likely cause: the service that is checked is not up, or cannot be reached from here. The host has reported to Foreman since its install."
	default:
		return "Either the installed system does not boot, or the service that is checked is not up or cannot be reached from here. " +
			"The machine's console tells which."
	}
}
