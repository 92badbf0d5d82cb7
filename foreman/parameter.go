package foreman

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
)

// BuildMarker is the host parameter that is reserved for the record of installs.
const BuildMarker = "terraform_build"

// ErrParameterExists means that another client has created a parameter of that name first.
var ErrParameterExists = errors.New("the host already has that parameter")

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
	c.seen.update(host, func(host *Host) *Host { return host.withParameter(stored) })
	return stored, nil
}

// SetHostParameter stores a text, and carries that through a short outage. With id zero it
// creates the parameter, or returns ErrParameterExists. Otherwise it rewrites the one with
// that id, or returns ErrNotFound.
func (c *Client) SetHostParameter(ctx context.Context, host, id ID, name, text string) (stored Parameter, err error) {
	input := ParameterInput{Name: name, Value: text, Type: "string"}
	tookEffect := func() (bool, error) {
		var err error
		stored, err = c.HostParameter(ctx, host, name)
		if errors.Is(err, ErrNotFound) {
			return false, nil
		}
		return err == nil && stored.Text() == text, err
	}
	err = c.write(ctx, checkedWrite{tookEffect: tookEffect, harmlessTwice: true, send: func() (err error) {
		if id == 0 {
			stored, err = c.CreateHostParameter(ctx, host, input)
		} else {
			stored, err = c.UpdateHostParameter(ctx, host, id, input)
		}
		return err
	}})
	// Of two creates at once, Foreman answers the loser with 422 or with 500.
	if id == 0 && (len(refusals(err, "name")) > 0 || errors.Is(err, ErrServer) && stored.ID != 0) {
		// The winner may be an earlier copy of this request.
		if done, _ := tookEffect(); done {
			return stored, nil
		}
		return Parameter{}, ErrParameterExists
	}
	if err == nil && stored.Text() != text {
		err = ErrIgnored
	}
	return stored, err
}

// RemoveHostParameter deletes the parameter with that id, and carries that through a short outage.
// One that is already gone is no error.
func (c *Client) RemoveHostParameter(ctx context.Context, host ID, parameter Parameter) error {
	req := request{method: http.MethodDelete, path: route("hosts", host.String(), "parameters", parameter.ID.String())}
	err := c.write(ctx, checkedWrite{
		harmlessTwice: true,
		send: func() error {
			_, err := call[struct{}](ctx, c, req)
			return err
		},
		tookEffect: func() (bool, error) {
			found, err := c.HostParameter(ctx, host, parameter.Name)
			if errors.Is(err, ErrNotFound) {
				return true, nil
			}
			return found.ID != parameter.ID, err
		},
	})
	if err != nil && !errors.Is(err, ErrNotFound) {
		return err
	}
	c.seen.update(host, func(host *Host) *Host { return host.withoutParameter(parameter.Name) })
	return nil
}

func (h *Host) withParameter(stored Parameter) *Host {
	changed := h.withoutParameter(stored.Name)
	changed.Parameters = append(changed.Parameters, stored)
	return changed
}

func (h *Host) withoutParameter(name string) *Host {
	changed := *h
	changed.Parameters = slices.DeleteFunc(slices.Clone(h.Parameters), func(old Parameter) bool { return old.Name == name })
	return &changed
}
