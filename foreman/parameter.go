package foreman

import (
	"context"
	"encoding/json"
	"net/http"
)

// BuildMarker is the host parameter that is reserved for the record of installs.
const BuildMarker = "terraform_build"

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

// CreateHostParameter adds one parameter. Of several clients that add the same
// name at once, only one succeeds.
func (c *Client) CreateHostParameter(ctx context.Context, host ID, input ParameterInput) (Parameter, error) {
	return c.writeHostParameter(ctx, host, http.MethodPost, route("hosts", host.String(), "parameters"), input)
}

// UpdateHostParameter rewrites the parameter with that id, and no other.
func (c *Client) UpdateHostParameter(ctx context.Context, host, parameter ID, input ParameterInput) (Parameter, error) {
	return c.writeHostParameter(ctx, host, http.MethodPut, route("hosts", host.String(), "parameters", parameter.String()), input)
}

func (c *Client) writeHostParameter(ctx context.Context, host ID, method, path string, input ParameterInput) (Parameter, error) {
	stored, err := call[Parameter](ctx, c, request{method: method, path: path, body: map[string]ParameterInput{"parameter": input}})
	if err != nil {
		c.seen.forget(host)
		return Parameter{}, err
	}
	c.seen.noteParameter(host, stored)
	return stored, nil
}
