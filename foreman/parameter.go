package foreman

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
)

// ParameterType is the type to which Foreman casts a parameter's value.
type ParameterType string

// Parameter is a parameter as Foreman shows it.
type Parameter struct {
	ID   ID            `json:"id"`
	Name string        `json:"name"`
	Type ParameterType `json:"parameter_type"`
	// Value is typed JSON. That of a hidden parameter is only a mask.
	Value  json.RawMessage `json:"value"`
	Hidden bool            `json:"hidden_value?"`
}

// Text is the value of a string, or the JSON of any other type.
func (p Parameter) Text() string {
	var text string
	if json.Unmarshal(p.Value, &text) != nil {
		return string(p.Value)
	}
	return text
}

// ParameterInput is a parameter to be written.
type ParameterInput struct {
	Name string `json:"name"`
	// Value is always sent as text: Foreman drops a raw list or object.
	Value  string        `json:"value"`
	Type   ParameterType `json:"parameter_type,omitempty"`
	Hidden bool          `json:"hidden_value"`
}

// HostParameter reads one parameter. Unlike the list in a Host, this tells one
// that is absent (ErrNotFound) from one that cannot be read (ErrForbidden).
func (c *Client) HostParameter(ctx context.Context, host ID, name string) (Parameter, error) {
	return get[Parameter](ctx, c, route("hosts", host.String(), "parameters", name), nil)
}

// MayViewParameters reports whether the account has view_params, without which a host's lists of them are silently incomplete.
func (c *Client) MayViewParameters(ctx context.Context, host ID) (bool, error) {
	_, err := get[struct{}](ctx, c, route("hosts", host.String(), "parameters"), url.Values{"per_page": {"1"}})
	if errors.Is(err, ErrForbidden) {
		return false, nil
	}
	return err == nil, err
}

// SetHostParameter updates the parameter with that id or, with id zero, creates one.
// Of several clients that create the same name at once, only one succeeds.
func (c *Client) SetHostParameter(ctx context.Context, host, id ID, input ParameterInput) (Parameter, error) {
	req := request{method: http.MethodPost, path: route("hosts", host.String(), "parameters"), body: map[string]ParameterInput{"parameter": input}}
	if id != 0 {
		req.method = http.MethodPut
		req.path = route("hosts", host.String(), "parameters", id.String())
	}
	return call[Parameter](ctx, c, req)
}

// DeleteHostParameter deletes the parameter with that id.
func (c *Client) DeleteHostParameter(ctx context.Context, host, id ID) error {
	_, err := call[struct{}](ctx, c, request{method: http.MethodDelete, path: route("hosts", host.String(), "parameters", id.String())})
	return err
}

// OperatingSystemParameters lists the parameters that an operating system declares.
func (c *Client) OperatingSystemParameters(ctx context.Context, id ID) ([]Parameter, error) {
	return list[Parameter](ctx, c, route("operatingsystems", id.String(), "parameters"), nil)
}
