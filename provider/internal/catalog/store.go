package catalog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"terraform-provider-foreman/foreman"
)

// Foreman takes a list of links only as a whole, so changing one is a read and
// then a write. linking keeps the provider's other writes from falling in between.
var linking sync.RWMutex

// store reads and writes the records of one kind.
type store struct {
	*kind
	client *foreman.Client
	// warn is told of a step that failed after Foreman had saved a write.
	warn func(error)
}

// change is what one apply is to do to a record.
type change struct {
	prior, planned, config values
	// adopted lists the attributes whose prior value may never have been declared.
	adopted []string
}

// load reads a record. Parameters that matter come from their own route, which
// leaves out inherited ones, and tells a missing permission from an empty list.
func (s store) load(ctx context.Context, in foreman.Collection, id foreman.ID, withParameters bool) (foreman.Record, error) {
	record, err := s.client.Record(ctx, in, id)
	if err != nil || !withParameters {
		return record, err
	}
	rows, err := s.client.Records(ctx, parameterCollection.Under(in, id), nil)
	record[parametersKey] = encode(rows)
	return record, err
}

func (c change) touchesParameters() bool {
	return len(valuesOf(c.prior[parametersKey]))+len(valuesOf(c.planned[parametersKey])) > 0
}

// editOf works out what a record lacks of a change. Asked again after the write,
// it tells whether Foreman has carried the change out.
func (s store) editOf(c change, current foreman.Record) *edit {
	e := &edit{current: current, prior: c.prior, planned: c.planned, config: c.config, body: foreman.Record{}}
	for _, f := range s.fields {
		name := f.about().name
		prior, planned := c.prior[name], c.planned[name]
		if _, shared := f.(sharedField); shared && slices.Contains(c.adopted, name) && !prior.Equal(planned) {
			prior = null(f.valueType()) // so that nothing is removed
		}
		f.write(e, prior, planned)
	}
	return e
}

// create returns the id of the new record even with an error, if it exists.
func (s store) create(ctx context.Context, c change, defaults foreman.Record) (foreman.ID, foreman.Record, error) {
	linking.RLock()
	defer linking.RUnlock()
	in, e := s.collection(c.planned), s.editOf(c, nil)
	for key, value := range defaults {
		if c.planned[key].IsNull() {
			e.body[key] = value
		}
	}
	if s.complete != nil {
		s.complete(e.body)
	}
	// Only a record that was not there before can be the outcome of a create in doubt.
	namesakes, err := s.namesakes(ctx, c.planned)
	if err != nil {
		return 0, nil, err
	}
	id, err := s.client.CreateRecord(ctx, in, e.body)
	if doubt := err; foreman.OutcomeUnknown(doubt) {
		if id, err = s.recoverCreate(ctx, c, namesakes, doubt); err == nil && errors.Is(doubt, foreman.ErrAfterSave) {
			s.warn(doubt)
		}
	}
	if err != nil {
		return 0, nil, withNamesakes(err, namesakes)
	}
	record, err := s.finish(ctx, c, id, e, nil)
	return id, record, err
}

func (s store) namesakes(ctx context.Context, planned values) (ids []foreman.ID, err error) {
	key := s.findBy[0]
	if key == "title" {
		key = "name" // the title is not known yet
	}
	rows, err := s.search(ctx, s.collection(planned), s.criteria(planned, key))
	for _, row := range rows {
		ids = append(ids, row.ID())
	}
	return ids, err
}

// recoverCreate looks for the record that a failed create may have made.
func (s store) recoverCreate(ctx context.Context, c change, before []foreman.ID, failure error) (foreman.ID, error) {
	after, err := s.namesakes(ctx, c.planned)
	if err != nil {
		return 0, mayExist(failure)
	}
	ownValues := change{prior: maps.Clone(c.prior), planned: maps.Clone(c.planned), config: c.config}
	if title := s.field("title"); title != nil {
		// What tells namesakes apart must match even if it is not declared: web is not rack7/web.
		for _, name := range title.about().derivedFrom {
			ownValues.prior[name] = unknown(s.field(name).valueType())
		}
	}
	for _, f := range s.fields {
		if _, shared := f.(sharedField); shared {
			ownValues.planned[f.about().name] = null(f.valueType())
		}
	}
	var matches []foreman.ID
	for _, id := range without(after, before) {
		record, err := s.client.Record(ctx, s.collection(c.planned), id)
		if err != nil {
			return 0, mayExist(failure)
		}
		if len(s.editOf(ownValues, record).pending) == 0 {
			matches = append(matches, id)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1, foreman.MayStillRun(failure):
		return 0, mayExist(failure)
	default:
		return 0, failure
	}
}

// update refreshes known once it has recognized the record, even if the write then fails.
func (s store) update(ctx context.Context, c change, known *identity) (foreman.Record, error) {
	lock := linking.RLocker()
	if slices.ContainsFunc(s.fields, func(f field) bool {
		_, isLinks := f.(*linksField)
		return isLinks && !f.same(c.prior[f.about().name], c.planned[f.about().name])
	}) {
		lock = &linking
	}
	lock.Lock()
	defer lock.Unlock()

	in, id := s.collection(c.prior), c.prior.id("id")
	current, err := s.load(ctx, in, id, c.touchesParameters())
	if err != nil {
		return nil, err
	}
	*known, err = s.verify(ctx, *known, c.prior, current)
	if err != nil {
		return nil, err
	}
	e := s.editOf(c, current)
	switch {
	case len(e.body)+len(e.followUps) == 0:
		return current, nil
	case s.lockable:
		err = s.updateLockable(ctx, c, e)
	case len(e.body) > 0:
		err = s.client.UpdateRecord(ctx, in, id, e.body)
	}
	if err != nil && !foreman.OutcomeUnknown(err) {
		return nil, err
	}
	return s.finish(ctx, c, id, e, err)
}

// finish sends an edit's follow-ups, and reads everything back. A write in doubt
// counts as done only if all that it was to change is seen to have changed.
func (s store) finish(ctx context.Context, c change, id foreman.ID, e *edit, doubt error) (foreman.Record, error) {
	in, unverifiable := s.collection(c.planned), doubt != nil && e.unseen
	for _, send := range e.followUps {
		switch err := send(ctx, s.client, in, id); {
		case err != nil && !foreman.OutcomeUnknown(err):
			return nil, err
		case doubt == nil:
			doubt = err
		}
	}
	record, err := s.load(ctx, in, id, c.touchesParameters())
	if err != nil {
		return nil, errors.Join(doubt, err)
	}
	switch pending := s.editOf(c, record).pending; {
	case doubt != nil && len(pending) > 0:
		return nil, doubt
	case unverifiable:
		return nil, advised{doubt, "Foreman does not show all that was sent, so whether it has the change is not known. Applying again sends it again."}
	case len(pending) > 0:
		return nil, advised{
			fmt.Errorf("%w: reading back shows another value for %s", foreman.ErrIgnored, strings.Join(pending, ", ")),
			"Check that this Foreman, with its plugins, supports the attribute for this " + s.noun + ", and that the account may set and view it.",
		}
	case errors.Is(doubt, foreman.ErrAfterSave):
		s.warn(doubt)
	}
	return record, nil
}

// delete counts a record that is already gone as deleted.
func (s store) delete(ctx context.Context, state values, known identity, ownsLock bool) error {
	lock := linking.RLocker()
	if s.detach != nil {
		lock = &linking
	}
	lock.Lock()
	defer lock.Unlock()

	in, id := s.collection(state), state.id("id")
	record, err := s.client.Record(ctx, in, id)
	if errors.Is(err, foreman.ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if _, err := s.verify(ctx, known, state, record); err != nil {
		return err
	}
	var undo []func() error
	if s.lockable && isLocked(record) && ownsLock {
		err = s.setLock(ctx, id, false)
		undo = append(undo, func() error { return s.setLock(context.WithoutCancel(ctx), id, true) })
	}
	if s.detach != nil && err == nil {
		var restore func() error
		restore, err = s.detach(ctx, s.client, record)
		undo = append(undo, restore)
	}
	if err == nil {
		err = s.client.DeleteRecord(ctx, in, id)
	}
	if err == nil {
		return nil
	}
	for _, step := range slices.Backward(undo) {
		if undoErr := step(); undoErr != nil {
			err = advised{err, "The lock or the links that were removed to let it be deleted could not be put back: " + undoErr.Error() + "."}
		}
	}
	return whileInUse(err)
}
