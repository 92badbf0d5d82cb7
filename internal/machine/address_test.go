package machine

import (
	"strings"
	"testing"
)

func TestParseAddressAcceptsForeman(t *testing.T) {
	for _, text := range []string{"foreman://", "FOREMAN://", " foreman:///\n"} {
		if got, err := ParseAddress(text); err != nil || got.Protocol != ViaForeman || got.String() != "foreman://" {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestParseAddressErrorsGiveTheNextStep(t *testing.T) {
	for text, want := range map[string]string{
		"foreman://proxy":         "takes no host",
		"foreman://root:SECRET@":  "takes no host",
		"foreman:///path":         "takes no host",
		"https://bmc7":            "with an optional :PORT, or foreman://",
		"ipmi://root:SECRET@bmc7": "give them in the provider's bmc or bmc_credentials",
	} {
		if _, err := ParseAddress(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}
