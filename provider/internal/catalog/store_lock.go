package catalog

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"terraform-provider-foreman/foreman"
)

const lockedKey = "locked"

func isLocked(template foreman.Record) bool { return foreman.Member[bool](template, lockedKey) }

func (s store) setLock(ctx context.Context, id foreman.ID, locked bool) error {
	return s.client.UpdateRecord(ctx, s.collection(nil), id, foreman.Record{lockedKey: encode(locked)})
}

// updateLockable edits a template whose lock is the configuration's own: it opens
// the lock for the edit, and shuts it afterwards. Anyone else's lock stands.
func (s store) updateLockable(ctx context.Context, c change, e *edit) error {
	in, id := s.collection(nil), e.current.ID()
	// Links may change under a lock.
	editsContent := slices.ContainsFunc(slices.Collect(maps.Keys(e.body)), func(key string) bool {
		return key != lockedKey && !strings.HasSuffix(key, "_ids") && key != combinationsKey
	})
	if !editsContent || !native[bool](c.config[lockedKey]) {
		return s.client.UpdateRecord(ctx, in, id, e.body)
	}
	unlocked := maps.Clone(e.body)
	if delete(unlocked, lockedKey); isLocked(e.current) {
		unlocked[lockedKey] = encode(false)
	}
	err := s.client.UpdateRecord(ctx, in, id, unlocked)
	if err != nil && !foreman.OutcomeUnknown(err) {
		return err
	}
	if lockErr := s.setLock(context.WithoutCancel(ctx), id, true); lockErr != nil {
		// Reading back checks only what was to change, so this must not pass for a doubt.
		if record, readErr := s.client.Record(ctx, in, id); readErr != nil || !isLocked(record) {
			return errors.New("the template is left unlocked until the next apply: " + lockErr.Error())
		}
	}
	return err
}
