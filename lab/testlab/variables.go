package testlab

// Variables is what a configuration needs to use the lab, in the form of a .tfvars.json file.
type Variables struct {
	ForemanURL           string                      `json:"foreman_url"`
	ForemanUsername      string                      `json:"foreman_username"`
	ForemanPassword      string                      `json:"foreman_password"`
	ForemanCACertificate string                      `json:"foreman_ca_certificate,omitempty"`
	BMCUsername          string                      `json:"bmc_username"`
	BMCPassword          string                      `json:"bmc_password"`
	BMCCACertificate     string                      `json:"bmc_ca_certificate,omitempty"`
	Hostgroup            string                      `json:"hostgroup,omitempty"`
	Machines             map[string]MachineVariables `json:"machines"`
}

// MachineVariables is one line of the rack's inventory.
type MachineVariables struct {
	MAC        string `json:"mac"`
	Serial     string `json:"serial"`
	BMCAddress string `json:"bmc_address"`
	// The port is closed unless the machine is up.
	HealthAddress string `json:"health_address"`
	HealthPort    int    `json:"health_port"`
}

// Variables describes the lab with the boards that its machines have now.
func (l *Lab) Variables() Variables {
	variables := l.variables
	variables.ForemanURL, variables.BMCUsername, variables.BMCPassword = l.URL, BMCUsername, BMCPassword
	if l.authority != nil {
		variables.BMCCACertificate = l.authority.PEM()
	}
	variables.Machines = map[string]MachineVariables{}
	for _, node := range l.Nodes {
		board := node.Board()
		variables.Machines[node.Name] = MachineVariables{
			MAC: board.MAC, Serial: board.Serial, BMCAddress: node.BMC.Address(), HealthAddress: HealthAddress, HealthPort: node.HealthPort(),
		}
	}
	return variables
}
