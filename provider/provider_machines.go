package provider

import (
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
)

// machineSettings are the provider's settings for BMCs and installs.
type machineSettings struct{}

func machineSettingsAttributes() map[string]schema.Attribute { return nil }
