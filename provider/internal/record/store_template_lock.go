package record

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"terraform-provider-foreman/foreman"
)

// LockedAttribute is the boolean that a Lockable kind must declare.
const LockedAttribute = "locked"

func isLocked(template foreman.Record) bool { return foreman.Member[bool](template, LockedAttribute) }

func (s store) setLocked(ctx context.Context, id foreman.ID, locked bool) error {
	return s.client.UpdateRecord(ctx, s.collection(nil), id, foreman.Record{LockedAttribute: ToJSON(locked)})
}

// updateTemplate unlocks a template for an edit and locks it again, but only if the
// configuration has locked = true. A lock that someone else set stays.
func (s store) updateTemplate(ctx context.Context, e *edit) error {
	in, id := s.collection(nil), e.current.ID()
	if !s.editsLockedContent(e.body) || !e.config.Bool(LockedAttribute) {
		return s.client.UpdateRecord(ctx, in, id, e.body)
	}
	unlocked := maps.Clone(e.body)
	delete(unlocked, LockedAttribute)
	if isLocked(e.current) {
		unlocked[LockedAttribute] = ToJSON(false)
	}
	err := s.client.UpdateRecord(ctx, in, id, unlocked)
	if err != nil && !foreman.OutcomeUnknown(err) {
		return err
	}
	return cmp.Or(s.lockAgain(ctx, id), err)
}

// unlockedFor unlocks a template for an edit's nested writes, on the same terms as updateTemplate.
func (s store) unlockedFor(ctx context.Context, id foreman.ID, e *edit, write func() error) error {
	if !s.Lockable || len(e.nestedWrites) == 0 || !e.config.Bool(LockedAttribute) {
		return write()
	}
	err := s.setLocked(ctx, id, false)
	if err == nil || foreman.OutcomeUnknown(err) {
		err = write()
	}
	return cmp.Or(s.lockAgain(ctx, id), err)
}

func (s store) lockAgain(ctx context.Context, id foreman.ID) error {
	err := s.setLocked(context.WithoutCancel(ctx), id, true)
	if err == nil {
		return nil
	}
	// finishWrite checks only the planned changes, so this must not reach it as an unknown outcome.
	if record, readErr := s.client.Record(ctx, s.collection(nil), id); readErr != nil || !isLocked(record) {
		return errors.New("the template is left unlocked until the next apply: " + err.Error())
	}
	return nil
}

// editsLockedContent reports whether a body has more than links and the lock, which Foreman lets change on a locked template.
func (k *Kind) editsLockedContent(body foreman.Record) bool {
	content := maps.Clone(body)
	delete(content, LockedAttribute)
	for _, f := range k.Fields {
		if links, is := f.(*LinksField); is {
			delete(content, links.apiKey)
		}
	}
	return len(content) > 0
}
