package ipmi

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

const unreachableAdvice = "check the address, that UDP can reach it from here, " +
	"and that IPMI over LAN is switched on in the BMC's settings (it is often off by default)"

var errNoReply = fmt.Errorf("%w: %s", power.ErrUnreachable, unreachableAdvice)

var (
	// busyCodes refuse a request temporarily.
	busyCodes = []types.CompletionCode{
		types.CodeNodeBusy, types.CodeOutOfSpace,
		types.CodeCannotProvideResponseFirmwareUpdate, types.CodeCannotProvideResponseBMCInitialize,
	}
	// unsupportedCodes say that the BMC has no such command, parameter or data.
	unsupportedCodes = []types.CompletionCode{
		types.CodeInvalidCommand, types.CodeInvalidCommandForLUN, types.CodeParameterOutOfRange,
		types.CodeRequestedDataNotPresent, types.CodeRequestDataFieldInvalid, types.CodeIllegalCommand,
		types.CodeSubFnDisabled, types.CodeParameterNotSupported,
	}
)

// codeHeldByAnother is "device busy" from a FRU, and "set in progress" from the boot options.
const codeHeldByAnother types.CompletionCode = 0x81

// codeWrongState is "not supported in present state".
const codeWrongState = types.CodeNotSupported

// refusal is a completion code other than success.
type refusal struct {
	command types.Command
	code    types.CompletionCode
}

func (r refusal) Error() string {
	advice := "look at the BMC's event log, and restart the BMC if this persists"
	switch {
	case r.code == types.CodeInsufficientPrivilege:
		advice = "give the account administrator rights over LAN"
	case isTransient(r):
		advice = "it stayed busy, so try again later"
	case errors.Is(r, power.ErrUnsupported):
		advice = "use Redfish if the BMC has it"
	}
	return fmt.Sprintf("the BMC answered %s with %q (%#02x): %s", r.command.Name, types.StrCC(r.command, uint8(r.code)), uint8(r.code), advice)
}

func (r refusal) Is(target error) bool {
	return target == power.ErrUnsupported && slices.Contains(unsupportedCodes, r.code) ||
		target == power.ErrBusy && isTransient(r) ||
		target == power.ErrPrivilegeTooLow && r.code == types.CodeInsufficientPrivilege
}

func hasCode(err error, codes ...types.CompletionCode) bool {
	refused, ok := errors.AsType[refusal](err)
	return ok && slices.Contains(codes, refused.code)
}

// isTransient is true of "timeout" too, after which the request may have been carried out.
func isTransient(err error) bool {
	return hasCode(err, busyCodes...) || hasCode(err, types.CodeProcessTimeout, codeHeldByAnother)
}
