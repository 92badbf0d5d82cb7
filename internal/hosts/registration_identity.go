package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"terraform-provider-foreman/foreman"
)

// RegisteredRecord is what a caller remembers of its self-registered record. It tells
// that record from one with the same id or name in another Foreman, or in a rebuilt one.
type RegisteredRecord struct {
	ID foreman.ID
	// Name is the record's name when it was last read.
	Name string
	// Server and CreatedAt are zero if the caller has not stored them yet.
	Server    string
	CreatedAt time.Time
}

// WrongRegisteredRecordError means that Foreman shows another record than the caller's.
type WrongRegisteredRecordError struct{ Known, Found RegisteredRecord }

func (e *WrongRegisteredRecordError) Error() string {
	return fmt.Sprintf("this is not the record that the state was written for, so it was left alone. The state has %s. Foreman has %s",
		e.Known, e.Found)
}

func (r RegisteredRecord) String() string {
	text := fmt.Sprintf("%s (id %d)", r.Name, r.ID)
	if !r.CreatedAt.IsZero() {
		text += ", created " + r.CreatedAt.UTC().Format("2006-01-02 15:04:05 MST")
	}
	if r.Server != "" {
		text += ", at " + r.Server
	}
	return text
}

// RegisteredRecordOf returns what to remember of a host.
func (c *Client) RegisteredRecordOf(host *foreman.Host) RegisteredRecord {
	return RegisteredRecord{ID: host.ID, Name: host.Name, Server: c.BaseAddress(), CreatedAt: host.CreatedAt.Truncate(time.Second)}
}

// matches reports whether found is this record, or one that its machine may have made since.
func (r RegisteredRecord) matches(found RegisteredRecord) bool {
	sameServer := r.Server == found.Server
	switch {
	case found.ID != r.ID:
		// Within one Foreman, a later record has a higher id.
		return (sameServer || r.Server == "") && found.ID > r.ID && !found.CreatedAt.Before(r.CreatedAt)
	case r.CreatedAt.IsZero():
		return found.Name == r.Name
	default:
		// Two servers can each make a record in the same second. Within one, another name is a rename.
		return found.CreatedAt.Equal(r.CreatedAt) && (sameServer || found.Name == r.Name)
	}
}

// CheckRegisteredRecord returns a WrongRegisteredRecordError unless the host is the
// registrant's record, or one that its machine has made since.
func (c *Client) CheckRegisteredRecord(host *foreman.Host, registrant Registrant) error {
	known, found := registrant.Record, c.RegisteredRecordOf(host)
	known.Name = cmp.Or(known.Name, registrant.Name)
	// A holder is random, so the registrant's own claim is proof in any Foreman.
	if registrant.Holder != "" && RegistrationHolder(host) == registrant.Holder || known.matches(found) {
		return nil
	}
	return &WrongRegisteredRecordError{Known: known, Found: found}
}

// RegisteredHost reads the registrant's record from Foreman or, if that is gone, the one that its
// machine has made since: a deleted host comes back with its next facts, under a new id.
func (c *Client) RegisteredHost(ctx context.Context, registrant Registrant) (*foreman.Host, error) {
	host, err := c.Host(ctx, registrant.Record.ID)
	if gone := err; errors.Is(gone, foreman.ErrNotFound) {
		host, err = c.HostWithFullName(ctx, registrant.Name)
		if err == nil && (CheckSelfRegistered(host) != nil || registrant.isHeldByAnother(host)) {
			return nil, gone
		}
	}
	if err == nil {
		err = c.CheckRegisteredRecord(host, registrant)
	}
	if err != nil {
		return nil, err
	}
	return host, nil
}
