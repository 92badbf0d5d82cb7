package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/diag"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// store reads and writes the records of one kind, for one Terraform request.
type store struct {
	*Kind
	client   *foreman.Client
	provider *shared.ProviderData
	// warnings takes the failures that do not stop an apply.
	warnings *diag.Diagnostics
	// declared has the state and the plan of a resource. It is nil for an import or a data source.
	declared []Values
}

// newStore adds an error if the provider has no Foreman client.
func newStore(k *Kind, provider *shared.ProviderData, diags *diag.Diagnostics) store {
	return store{Kind: k, client: provider.RequireClient(diags), provider: provider, warnings: diags}
}

func (s store) warnAfterSave(err error) {
	s.warnings.AddWarning("Foreman saved the "+s.Noun+", but reported an error",
		shared.Sentence(err.Error())+"\n\nThe record is as planned. Fix the error before hosts use it.")
}

// load reads a record. Parameters come from their own route, which leaves out inherited
// ones and tells a missing permission from an empty list.
func (s store) load(ctx context.Context, in foreman.Collection, id foreman.ID, withParameters bool) (foreman.Record, error) {
	record, err := s.client.Record(ctx, in, id)
	if err == nil && s.Complete != nil {
		err = s.Complete(ctx, s.client, record)
	}
	if err == nil && s.FromOwner != nil {
		var owner foreman.Record
		owner, err = s.client.Record(ctx, in.Owner.Collection, in.Owner.ID)
		for _, key := range s.FromOwner {
			record[key] = owner[key]
		}
	}
	for attribute, complete := range s.CompleteFor {
		if err == nil && slices.ContainsFunc(s.declared, func(v Values) bool { return v.IsSet(attribute) }) {
			err = complete(ctx, s.client, record)
		}
	}
	if err != nil || !withParameters {
		return record, err
	}
	rows, err := s.client.Records(ctx, parameterCollection.Under(in, id), nil)
	record[parametersKey] = ToJSON(rows)
	return record, err
}

// update sets known once it has recognized the record, even if the write then fails.
func (s store) update(ctx context.Context, c change, known *identity) (foreman.Record, error) {
	unlock, err := s.lockLinks(ctx, s.changedLinkRoutes(c)...)
	if err != nil {
		return nil, err
	}
	defer unlock()

	in, id := s.collection(c.prior), c.prior.ID("id")
	current, err := s.load(ctx, in, id, c.hasParameters())
	if err != nil {
		return nil, err
	}
	*known, err = s.verify(ctx, *known, c.prior, current)
	if err != nil {
		return nil, err
	}
	e := s.editOf(c, current)
	if err := s.beforeWrite(ctx, e); err != nil {
		return nil, err
	}
	switch {
	case len(e.body)+len(e.nestedWrites) == 0:
		return current, nil
	case s.Lockable && len(e.body) > 0:
		err = s.updateTemplate(ctx, e)
	case len(e.body) > 0:
		err = s.client.UpdateRecord(ctx, in, id, e.body)
	}
	if err != nil && !foreman.OutcomeUnknown(err) {
		return nil, err
	}
	unlock()
	return s.finishWrite(ctx, id, e, err)
}

func (s store) beforeWrite(ctx context.Context, e *edit) error {
	if s.BeforeWrite == nil || len(e.body) == 0 {
		return nil
	}
	return s.BeforeWrite(ctx, s.client, e.planned, e.current, e.body)
}

// finishWrite sends an edit's nested writes, and reads everything back. unconfirmed is the error of
// a write whose outcome is unknown. Such a write counts as done only if the record has all its changes.
func (s store) finishWrite(ctx context.Context, id foreman.ID, e *edit, unconfirmed error) (foreman.Record, error) {
	in := s.collection(e.planned)
	unverifiable := unconfirmed != nil && e.unverifiable
	err := s.unlockedFor(ctx, id, e, func() error {
		for _, send := range e.nestedWrites {
			err := send(ctx, s.client, in, id)
			if err != nil && !foreman.OutcomeUnknown(err) {
				return err
			}
			if unconfirmed == nil {
				unconfirmed = err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	record, err := s.load(ctx, in, id, e.hasParameters())
	if err != nil {
		return nil, errors.Join(unconfirmed, err)
	}
	switch differences := s.editOf(e.change, record).differences; {
	case unconfirmed != nil && len(differences) > 0:
		return nil, unconfirmed
	case unverifiable:
		return nil, shared.WithNextStep(unconfirmed,
			"Foreman does not return all that was sent, so the provider cannot tell whether the change was made. Run apply again to resend it.")
	case len(differences) > 0:
		return nil, shared.WithNextStep(
			fmt.Errorf("%w: reading back shows another value for %s", foreman.ErrIgnored, strings.Join(differences, ", ")),
			"Check that this Foreman, with its plugins, supports the attribute for this "+s.Noun+", and that the account may set and view it.",
		)
	case errors.Is(unconfirmed, foreman.ErrAfterSave):
		s.warnAfterSave(unconfirmed)
	}
	return record, nil
}

// delete counts a record that is already gone as deleted. mayUnlock is set if the configuration locked the template.
func (s store) delete(ctx context.Context, state Values, known identity, mayUnlock bool) error {
	var rewritten []string
	if s.Unlink != nil {
		rewritten = []string{s.Route, s.Unlink.Route}
	}
	unlock, err := s.lockLinks(ctx, rewritten...)
	if err != nil {
		return err
	}
	defer unlock()

	in, id := s.collection(state), state.ID("id")
	record, err := s.client.Record(ctx, in, id)
	if errors.Is(err, foreman.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := s.verify(ctx, known, state, record); err != nil {
		return err
	}
	if s.BeforeDelete != nil {
		if err := s.BeforeDelete(ctx, s.client, record); err != nil {
			return err
		}
	}
	var undo []func() error
	if s.Lockable && isLocked(record) && mayUnlock {
		err = s.setLocked(ctx, id, false)
		undo = append(undo, func() error { return s.setLocked(context.WithoutCancel(ctx), id, true) })
	}
	if s.Unlink != nil && err == nil {
		var restore func() error
		restore, err = s.Unlink.Run(ctx, s.client, record)
		undo = append(undo, restore)
	}
	if err == nil && s.Delete != nil {
		err = s.Delete(ctx, s.client, record)
	} else if err == nil {
		err = s.client.DeleteRecord(ctx, in, id)
	}
	if err == nil {
		return nil
	}
	for _, step := range slices.Backward(undo) {
		if undoErr := step(); undoErr != nil {
			err = shared.WithNextStep(err, "The record was unlocked or unlinked for the deletion, and that could not be undone: "+undoErr.Error()+".")
		}
	}
	return explainInUse(err)
}
