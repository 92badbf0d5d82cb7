package hostattr

import (
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// parseDiskLayout drops the carriage returns of a file from Windows.
func parseDiskLayout(text string) (string, error) {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r", "")), nil
}

func parseProvisionMethod(text string) (string, error) {
	return shared.ParseWord(strings.ToLower(strings.TrimSpace(text)))
}

// ProvisionsByImage reports whether provision_method is "image".
func ProvisionsByImage(v Values) bool {
	return v.Parsed(ProvisionMethod, parseProvisionMethod) == string(foreman.ProvisionImage)
}

// parsePXELoader corrects the case of Foreman's built-in loaders, and leaves others for Foreman to validate.
var parsePXELoader = shared.ParseKnownSpelling(
	"None", "PXELinux BIOS", "PXELinux UEFI", "Grub UEFI", "Grub2 BIOS", "Grub2 ELF", "Grub2 UEFI", "Grub2 UEFI SecureBoot", "Grub2 UEFI HTTP",
	"Grub2 UEFI HTTPS", "Grub2 UEFI HTTPS SecureBoot", "iPXE Embedded", "iPXE UEFI HTTP", "iPXE Chain BIOS", "iPXE Chain UEFI",
)

// parseIdentifier allows the spaces that Windows puts in the names of interfaces.
func parseIdentifier(text string) (string, error) {
	if text == "" || text != strings.TrimSpace(text) {
		return shared.ParseWord(text)
	}
	return text, nil
}

var parseShortIdentifier = shared.AtMost(shared.ColumnLength, parseIdentifier)
