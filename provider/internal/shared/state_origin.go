package shared

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"terraform-provider-foreman/internal/marker"
)

// StateOrigin tells the state that this run uses from others: by the directory, the CLI's workspace and
// the backend. Terraform tells a provider none of them, but starts it in the directory of its configuration.
// Whatever cannot be read only makes the origin say less.
func StateOrigin() string {
	directory, _ := os.Getwd()
	data := cmp.Or(os.Getenv("TF_DATA_DIR"), ".terraform")
	selected, _ := os.ReadFile(filepath.Join(data, "environment"))
	workspace := cmp.Or(os.Getenv("TF_WORKSPACE"), strings.TrimSpace(string(selected)), "default")

	var settings struct {
		Backend struct {
			Hash json.Number `json:"hash"`
			// Config has what -backend-config added, which the hash leaves out. It can hold secrets, so only these are read.
			Config struct {
				Bucket, Key, Prefix, Path, Address string
				Container                          string `json:"container_name"`
				Schema                             string `json:"schema_name"`
			} `json:"config"`
		} `json:"backend"`
	}
	text, _ := os.ReadFile(filepath.Join(data, "terraform.tfstate"))
	_ = json.Unmarshal(text, &settings)
	backend, _ := json.Marshal(settings)
	if workspace == "default" && settings.Backend.Hash == "" {
		// This is the origin that release 0.1.0 put in its stamps.
		return directory
	}
	return strings.Join([]string{directory, workspace, string(backend)}, "\n")
}

// WorkspacePrefix is a short word that is the same in each run on one state. The site may be nil.
func (p *ProviderData) WorkspacePrefix() string {
	origin := StateOrigin()
	if p != nil && p.Origin != "" {
		origin = p.Origin
	}
	return string(marker.DigestOf(origin))[:12] + "."
}
