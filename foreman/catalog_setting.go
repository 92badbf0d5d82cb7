package foreman

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// DiscoveryAuto is the setting with which each enabled discovery rule arms and reboots the machines that it matches.
const DiscoveryAuto = "discovery_auto"

// settingWriteGap lies between two writes of settings. Each Foreman process reloads only the settings that were stamped after
// it last found a changed one. So if it finds one write while another is still uncommitted, it keeps that one's old value until a restart.
const settingWriteGap = time.Second

// Setting is one of Foreman's global settings. Its values are typed JSON.
type Setting struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	Category    string `json:"category_name"`
	Type        string `json:"settings_type"`
	// Value is only a mask if the setting is encrypted.
	Value     json.RawMessage `json:"value"`
	Default   json.RawMessage `json:"default"`
	ReadOnly  bool            `json:"readonly"`
	Encrypted bool            `json:"encrypted"`
}

// Setting reads a setting. It searches, because the setting's own route answers
// an unknown name with a 500.
func (c *Client) Setting(ctx context.Context, name string) (Setting, error) {
	found, err := list[Setting](ctx, c, route("settings"), url.Values{"search": {equals("name", name)}})
	if err != nil {
		return Setting{}, err
	}
	index := slices.IndexFunc(found, func(setting Setting) bool { return setting.Name == name })
	if index < 0 {
		return Setting{}, fmt.Errorf("%w: no setting is named %q", ErrNotFound, name)
	}
	return found[index], nil
}

// SetSetting writes a setting as text, which Foreman casts to the setting's type.
// An error never quotes the text of a secret.
func (c *Client) SetSetting(ctx context.Context, setting Setting, text string) error {
	unlock, err := c.settingWrite.Lock(ctx)
	if err != nil {
		return err
	}
	defer time.AfterFunc(settingWriteGap, unlock)
	body := map[string]map[string]string{"setting": {"value": text}}
	_, err = call[json.RawMessage](ctx, c, request{method: http.MethodPut, path: route("settings", setting.Name), body: body})
	if failure, failed := errors.AsType[*Error](err); failed && setting.Encrypted {
		failure.redact([]string{text})
	}
	return err
}

// Text is the value of a string, or the JSON of any other type.
func (s Setting) Text() string { return Parameter{Value: s.Value}.Text() }

// DefaultText is Text for the default.
func (s Setting) DefaultText() string { return Parameter{Value: s.Default}.Text() }

// Holds reports whether writing text would leave the setting as it is.
func (s Setting) Holds(text string) bool {
	trimmed := strings.TrimSpace(text)
	switch s.Type {
	case "integer":
		return Parameter{Type: "real", Value: s.Value}.Holds(trimmed) // unlike a parameter's, it is never octal
	case "boolean", "array":
		return Parameter{Type: ParameterType(s.Type), Value: s.Value}.Holds(trimmed)
	default:
		return s.Text() == text || s.Text() == trimmed
	}
}
