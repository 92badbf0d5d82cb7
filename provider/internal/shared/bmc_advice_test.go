package shared

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"terraform-provider-foreman/power"
)

func TestExplainNamesTheBMCArgumentToChange(t *testing.T) {
	for cause, want := range map[error]string{
		&power.UnknownCertificateError{Fingerprint: "AB:CD"}: `bmc.fingerprint = "AB:CD"`,
		power.ErrSystemPath:          "bmc.address",
		power.ErrOtherOrigin:         "bmc.address",
		power.ErrFingerprintMismatch: "bmc.fingerprint",
		power.ErrMayNeedLegacyTLS:    "bmc.legacy_tls = true",
		power.ErrMayNeedSession:      "redfish_session = true",
		power.ErrProxy:               "bmc.proxy",
		power.ErrKeyRequired:         "ipmi_key",
		power.ErrWrongKey:            "ipmi_key",
		power.ErrCipherSuite:         "bmc.cipher_suite",
		power.ErrPrivilegeTooLow:     "bmc.privilege",
		power.ErrPrivilegeRefused:    "bmc.privilege",
		power.ErrNoBootOverride:      `boot = "default"`,
		power.ErrBootMode:            "boot_mode",
	} {
		got := Explain(fmt.Errorf("BMC node01: %w", power.WithCause(errors.New("it failed"), cause)))
		if !strings.HasPrefix(got, "BMC node01: it failed. ") || !strings.Contains(got, want) {
			t.Errorf("%v: got %q, want advice with %q", cause, got, want)
		}
	}
}
