package record

import (
	"context"
	"errors"
	"maps"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

// create returns the id of the new record if it exists, even with an error.
// defaults has the values for attributes that are not configured.
func (s store) create(ctx context.Context, c change, defaults foreman.Record) (foreman.ID, foreman.Record, error) {
	if s.InOrganization {
		in, err := s.inOrganization(ctx, s.collection(c.planned))
		if err != nil {
			return 0, nil, err
		}
		c.planned[OrganizationAttribute] = valueOf(int64(in.OrganizationID))
	}
	e := s.editOf(c, nil)
	for key, value := range defaults {
		if c.planned[key].IsNull() {
			e.body[key] = value
		}
	}
	if s.BeforeCreate != nil {
		s.BeforeCreate(e.body)
	}
	if err := s.beforeWrite(ctx, e); err != nil {
		return 0, nil, err
	}
	// If the reply is lost, only a record that was not there before can be the new one.
	sameName, err := s.idsWithSameName(ctx, c.planned)
	if err != nil {
		return 0, nil, err
	}
	id, err := s.post(ctx, e)
	if id != 0 && err != nil { // Kind.Create has made the record, and failed at a later step
		record, _ := s.client.Record(ctx, s.collection(c.planned), id)
		return id, record, err
	}
	if foreman.OutcomeUnknown(err) {
		id, err = s.recoverCreate(ctx, c, sameName, err)
	}
	if err != nil {
		return 0, nil, explainNameTaken(err, sameName)
	}
	record, err := s.finishWrite(ctx, id, e, nil)
	return id, record, err
}

func (s store) post(ctx context.Context, e *edit) (foreman.ID, error) {
	unlock, err := s.lockLinks(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	if s.Create != nil {
		return s.Create(ctx, s.client, e.body)
	}
	return s.client.CreateRecord(ctx, s.collection(e.planned), e.body)
}

func (s store) idsWithSameName(ctx context.Context, planned Values) (ids []foreman.ID, err error) {
	key := s.FindBy[0]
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
	after, err := s.idsWithSameName(ctx, c.planned)
	if err != nil {
		return 0, explainUnknownCreate(failure)
	}
	var matches []foreman.ID
	for _, id := range Without(after, before) {
		record, err := s.load(ctx, s.collection(c.planned), id, false)
		if err != nil {
			return 0, explainUnknownCreate(failure)
		}
		if s.couldResultFrom(c, record) {
			matches = append(matches, id)
		}
	}
	switch {
	case len(matches) == 1:
		if errors.Is(failure, foreman.ErrAfterSave) {
			s.warnAfterSave(failure)
		}
		return matches[0], nil
	case len(matches) > 1, foreman.MayStillRun(failure):
		return 0, explainUnknownCreate(failure)
	default:
		return 0, failure
	}
}

// couldResultFrom reports whether a record has the values of a create, apart from its collections.
func (k *Kind) couldResultFrom(c change, record foreman.Record) bool {
	scalars := change{prior: maps.Clone(c.prior), planned: maps.Clone(c.planned), config: c.config}
	if title := k.field("title"); title != nil {
		// The parts of the title must match even if they are not configured: web is not rack7/web.
		for _, name := range title.spec().derivedFrom {
			scalars.prior[name] = shared.RawUnknown(k.field(name).valueType())
		}
	}
	for _, f := range k.Fields {
		if isCollection(f) {
			scalars.planned[f.spec().name] = nullOf(f)
		}
	}
	return len(k.editOf(scalars, record).differences) == 0
}
