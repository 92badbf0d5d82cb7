package redfish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// expandMembers asks for a collection's members in full, which saves a request for each.
const expandMembers = "?$expand=.($levels=1)"

type bootOption struct {
	transport.Resource
	DisplayName, UefiDevicePath, Description, Name transport.Field
}

type bootOptionPage struct {
	transport.Resource
	Members []bootOption
	Next    string `json:"Members@odata.nextLink"`
}

// InstalledSystem counts an entry that is disabled or whose disk is missing, since the system may still be there.
func (c *controller) InstalledSystem(ctx context.Context) (string, error) {
	current, err := c.knownSystem(ctx)
	if err != nil || current.Boot.Options == "" {
		return "", err
	}
	page, err := c.firstBootOptions(ctx, current.Boot.Options.String())
	if transport.RefusalIn(err).HasStatus(http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented) {
		return "", nil
	}
	var name string
	if err == nil {
		name, err = c.findInstalledSystem(ctx, page)
	}
	if err != nil {
		return "", fmt.Errorf("reading the boot entries: %w", err)
	}
	return name, nil
}

// firstBootOptions tries $expand without asking whether it is supported. Some BMCs ignore it, and some refuse it.
func (c *controller) firstBootOptions(ctx context.Context, link string) (*bootOptionPage, error) {
	page := &bootOptionPage{}
	if !strings.Contains(link, "?") {
		err := c.client.Get(ctx, link+expandMembers, page)
		if err == nil || errors.Is(err, power.ErrUnreachable) || errors.Is(err, power.ErrLogin) || errors.Is(err, power.ErrBusy) {
			return page, err
		}
	}
	return page, c.client.Get(ctx, link, page)
}

// findInstalledSystem reads no further than the first installed system.
func (c *controller) findInstalledSystem(ctx context.Context, page *bootOptionPage) (string, error) {
	listed := 0
	for range transport.MaxMembers {
		listed += len(page.Members)
		if listed > transport.MaxMembers {
			break
		}
		for _, option := range page.Members {
			if !option.DisplayName.Present && !option.UefiDevicePath.Present && option.Self != "" {
				if err := c.client.Get(ctx, option.Self, &option); err != nil {
					return "", err
				}
			}
			name := cmp.Or(strings.TrimSpace(option.DisplayName.Text), option.Description.Text, option.Name.Text)
			if isInstalledSystem(name, option.UefiDevicePath.Text) {
				return cmp.Or(c.client.Quote(name), c.client.Quote(option.UefiDevicePath.Text)), nil
			}
		}
		next := page.Next
		if next == "" {
			return "", nil
		}
		page = &bootOptionPage{}
		if err := c.client.Get(ctx, next, page); err != nil {
			return "", err
		}
	}
	return "", fmt.Errorf("the BMC lists more than %d", transport.MaxMembers)
}

// Parts of a UEFI device path.
var (
	// notOnDisk is an optical disc, a download or a program in the firmware.
	notOnDisk = regexp.MustCompile(`(?i)\b(CDROM|Uri|Fv|FvFile)\(`)
	// utility is a vendor's tool or a firmware updater, which can lie on a partition.
	utility = regexp.MustCompile(`(?i)[\\/]EFI[\\/](Dell|HPE?|Lenovo|tools)[\\/]|[\\/](shell|fwupd?)\w*\.efi`)
	loader  = regexp.MustCompile(`(?i)[\\/]EFI[\\/].+\.efi`)
	// fallbackLoader is what the firmware looks for on any medium, an installer's included.
	fallbackLoader = regexp.MustCompile(`(?i)[\\/]EFI[\\/]BOOT[\\/]`)
	partition      = regexp.MustCompile(`(?i)\bHD\(`)
	usb            = regexp.MustCompile(`(?i)\bUsb\w*\(`)
	// hiddenPath is what AMI's firmware shows in place of the path of an entry that a system made.
	hiddenPath = regexp.MustCompile(`(?i)VenHw\(99E275E7-75A0-4B37-A2E6-C5385E6C00CB\)`)
	device     = regexp.MustCompile(`(?i)\b(Pci|MAC|Sata|Scsi|NVMe|BBS|Usb\w*)\(`)
)

// Parts of an entry's name.
var (
	systemName = regexp.MustCompile(`(?i)\b(windows|ubuntu|debian|red ?hat|rhel|centos|rocky|fedora|\w*suse|sles|\w*linux|esxi|proxmox|` +
		`\w*bsd|xenserver|xcp-ng|flatcar|talos|grub|\w+ OS)\b`)
	firmwareName = regexp.MustCompile(`(?i)\b(PXE|HTTP|virtual|CD|DVD|shell)`)
)

// isInstalledSystem uses the device path, and the name only where the path says nothing, as on Supermicro and Lenovo.
func isInstalledSystem(name, path string) bool {
	switch {
	case notOnDisk.MatchString(path), utility.MatchString(path):
		return false
	case loader.MatchString(path) && !fallbackLoader.MatchString(path), hiddenPath.MatchString(path):
		return true
	case partition.MatchString(path):
		return !usb.MatchString(path) // virtual media are USB devices
	case device.MatchString(path):
		return false
	}
	return systemName.MatchString(name) && !firmwareName.MatchString(name)
}
