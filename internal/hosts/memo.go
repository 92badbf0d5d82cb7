package hosts

import (
	"context"
	"sync"

	"terraform-provider-foreman/internal/keyed"
)

// memo keeps what the hosts of a run would each ask Foreman for. It keeps no error.
type memo[Key comparable, Value any] struct {
	locks  keyed.Locks[Key]
	values sync.Map
}

// get reads again if the kept value is not usable, since the run may have changed it meanwhile.
func (m *memo[Key, Value]) get(ctx context.Context, key Key, usable func(Value) bool, read func(context.Context, Key) (Value, error)) (Value, error) {
	var value Value
	unlock, err := m.locks.Lock(ctx, key)
	if err != nil {
		return value, err
	}
	defer unlock()
	stored, _ := m.values.Load(key)
	if kept, found := stored.(Value); found && usable(kept) {
		return kept, nil
	}
	value, err = read(ctx, key)
	if err == nil {
		m.values.Store(key, value)
	}
	return value, err
}

func always[Value any](Value) bool { return true }
