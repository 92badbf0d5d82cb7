package shared

import (
	"errors"
	"fmt"

	"terraform-provider-foreman/power"
)

// bmcAdvice names the argument to change for each cause that the BMC drivers report.
var bmcAdvice = []struct {
	cause  error
	advice string
}{
	{power.ErrSystemPath, "Set bmc.address to the address of the system that you mean, with its path."},
	{power.ErrOtherOrigin, "If that is the machine's BMC, put it in bmc.address."},
	{power.ErrFingerprintMismatch, "If the certificate was replaced on purpose, put the new one in bmc.fingerprint. " +
		"Otherwise this address may lead to another device."},
	{power.ErrMayNeedLegacyTLS, "If the BMC's TLS or its certificate is old, update its firmware or set bmc.legacy_tls = true."},
	{power.ErrMayNeedSession, "In that case, set redfish_session = true beside the password."},
	{power.ErrProxy, "Check bmc.proxy."},
	{power.ErrKeyRequired, "Set ipmi_key beside the password."},
	{power.ErrWrongKey, "Correct ipmi_key, or use credentials without one."},
	{power.ErrCipherSuite, "Remove bmc.cipher_suite to try both 17 and 3."},
	{power.ErrPrivilegeTooLow, `Also set bmc.privilege = "administrator", or leave it unset.`},
	{power.ErrPrivilegeRefused, "Raise the account's privilege on the BMC, or change bmc.privilege."},
	{power.ErrNoBootOverride, `Put the device first in the machine's own boot order, and use boot = "default".`},
	{power.ErrBootMode, "Remove boot_mode, and choose the mode in the machine's own setup."},
}

// WithBMCAdvice returns the text of an error, followed by the BMC argument to change if its cause has one.
func WithBMCAdvice(err error) string {
	if unknown, ok := errors.AsType[*power.UnknownCertificateError](err); ok {
		return fmt.Sprintf("%v. If the BMC's own console shows the same SHA-256 fingerprint, set bmc.fingerprint = %q. "+
			"Or give the authority that signed it in bmc.ca_certificate, or turn the check off with bmc.insecure.", err, unknown.Fingerprint)
	}
	for _, known := range bmcAdvice {
		if errors.Is(err, known.cause) {
			return err.Error() + ". " + known.advice
		}
	}
	return err.Error()
}
