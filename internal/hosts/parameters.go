package hosts

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-foreman/foreman"
)

// ErrParameterExists means that another client has created a parameter of that name first.
var ErrParameterExists = errors.New("the host already has that parameter")

// errMayNotEdit explains Foreman's 404 to the creation or deletion of a parameter on a host that is there.
var errMayNotEdit = fmt.Errorf("%w: edit_hosts, for this host", foreman.ErrForbidden)

// TextParameter is a visible parameter of type string.
func TextParameter(name, text string) foreman.ParameterInput {
	return foreman.ParameterInput{Name: name, Value: text, Type: "string"}
}

// SetHostParameter writes one parameter, retries through a short outage, and reads back a write whose
// outcome is unknown. With id zero it creates the parameter, or returns ErrParameterExists.
// Otherwise it updates the one with that id, or returns ErrNotFound.
func (c *Client) SetHostParameter(ctx context.Context, host, id foreman.ID, input foreman.ParameterInput) (foreman.Parameter, error) {
	sentAt := c.cache.get(host).version
	stored, err := c.setParameter(ctx, host, id, input)
	if err != nil {
		c.cache.clear(host)
		return foreman.Parameter{}, err
	}
	c.cache.edit(host, sentAt, func(cached *foreman.Host) *foreman.Host { return withParameter(cached, stored) })
	return stored, nil
}

func (c *Client) setParameter(ctx context.Context, host, id foreman.ID, input foreman.ParameterInput) (foreman.Parameter, error) {
	var stored foreman.Parameter
	send := func() (err error) {
		stored, err = c.Client.SetHostParameter(ctx, host, id, input)
		return err
	}
	tookEffect := func() (done bool, err error) {
		stored, err = c.HostParameter(ctx, host, input.Name)
		if errors.Is(err, foreman.ErrNotFound) {
			return false, nil
		}
		return err == nil && showsInput(stored, input), err
	}
	err := c.write(ctx, checkedWrite{send: send, tookEffect: tookEffect, idempotent: true})

	if id == 0 && errors.Is(err, foreman.ErrNotFound) {
		if _, readErr := c.Host(ctx, host); readErr == nil {
			return foreman.Parameter{}, errMayNotEdit
		}
	}
	// Of two creates at once, Foreman answers the loser with 422 or with 500.
	if id == 0 && (isNameTaken(err) || errors.Is(err, foreman.ErrServer) && stored.ID != 0 && !input.Hidden) {
		// The winner may be an earlier copy of this request.
		if done, _ := tookEffect(); done {
			return stored, nil
		}
		return foreman.Parameter{}, ErrParameterExists
	}
	if err == nil && input.Type == "string" && !stored.Hidden && stored.Text() != input.Value {
		return foreman.Parameter{}, foreman.ErrIgnored
	}
	return stored, err
}

// showsInput reports whether a parameter is what was written. A hidden value cannot be compared.
func showsInput(stored foreman.Parameter, input foreman.ParameterInput) bool {
	sameType := input.Type == "" || input.Type == stored.Type
	return sameType && !input.Hidden && !stored.Hidden && stored.Holds(input.Value)
}

func isNameTaken(err error) bool {
	return slices.Contains(foreman.FieldErrors(err, "name"), "has already been taken")
}

// DeleteHostParameter deletes one parameter, with the same retries and checks as SetHostParameter.
// One that is already gone is no error.
func (c *Client) DeleteHostParameter(ctx context.Context, host foreman.ID, parameter foreman.Parameter) error {
	sentAt := c.cache.get(host).version
	isGone := func() (bool, error) {
		found, err := c.HostParameter(ctx, host, parameter.Name)
		if errors.Is(err, foreman.ErrNotFound) {
			return true, nil
		}
		return found.ID != parameter.ID, err
	}
	send := func() error { return c.Client.DeleteHostParameter(ctx, host, parameter.ID) }
	err := c.write(ctx, checkedWrite{send: send, tookEffect: isGone, idempotent: true})
	if errors.Is(err, foreman.ErrNotFound) {
		var gone bool
		gone, err = isGone()
		if err == nil && !gone {
			err = errMayNotEdit
		}
	}
	if err != nil {
		c.cache.clear(host)
		return err
	}
	c.cache.edit(host, sentAt, func(cached *foreman.Host) *foreman.Host { return withoutParameter(cached, parameter.Name) })
	return nil
}

func withParameter(h *foreman.Host, stored foreman.Parameter) *foreman.Host {
	changed := withoutParameter(h, stored.Name)
	changed.Parameters = append(changed.Parameters, stored)
	return changed
}

func withoutParameter(h *foreman.Host, name string) *foreman.Host {
	changed := *h
	changed.Parameters = slices.DeleteFunc(slices.Clone(h.Parameters), func(old foreman.Parameter) bool { return old.Name == name })
	return &changed
}
