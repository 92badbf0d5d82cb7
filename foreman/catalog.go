package foreman

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// writeTaskWithin bounds the wait for an update or a delete that runs as a task.
const writeTaskWithin = time.Hour

// Record is an entry of the catalog, such as a domain, under Foreman's own keys.
// As the body of a write it holds only what is to change.
type Record map[string]json.RawMessage

// Member returns one value of a record. One that is absent, null or of another
// type gives the zero value.
func Member[Value any](record Record, key string) (value Value) {
	_ = json.Unmarshal(record[key], &value)
	return value
}

// ID is the record's number.
func (r Record) ID() ID { return Member[ID](r, "id") }

// Collection is where the records of one kind live.
type Collection struct {
	Root Root
	// Route is the collection's part of a path, and Wrapper the key around a write.
	Route, Wrapper string
	// Model is the Ruby class under which tasks list a record. It is empty if the record has no tasks.
	Model string
	// Owner is set for a collection that is nested under a record.
	Owner *Owner
	// OrganizationID, if set, narrows a search to one organization.
	OrganizationID ID
}

// Owner is the record under which a collection is nested.
type Owner struct {
	Collection
	ID ID
}

// Under returns the collection as one record of another holds it.
func (c Collection) Under(owner Collection, id ID) Collection {
	c.Owner = &Owner{Collection: owner, ID: id}
	return c
}

// wrap makes the body of a write. Katello takes no wrapper.
func (c Collection) wrap(values Record) Record {
	if c.Root == KatelloAPI {
		return values
	}
	wrapped, _ := json.Marshal(values) // each value is JSON already
	return Record{c.Wrapper: wrapped}
}

func (c Collection) route(rest ...string) apiPath { return c.Root.route(c.parts(rest...)...) }

// query is that of an index. The search may be empty.
func (c Collection) query(search string) url.Values {
	query := url.Values{}
	if search != "" {
		query.Set("search", search)
	}
	if c.Root == PuppetAPI && c.Route == "puppetclasses" {
		query.Set("style", "list") // otherwise the rows are grouped by module
	}
	if c.OrganizationID != 0 {
		query.Set("organization_id", c.OrganizationID.String())
	}
	return query
}

func (c Collection) parts(rest ...string) []string {
	own := append([]string{c.Route}, rest...)
	if c.Owner == nil {
		return own
	}
	return append(c.Owner.parts(c.Owner.ID.String()), own...)
}

// Record reads one record, with no scope. ErrNotFound means that it is gone, alone
// or with its owner, or is hidden from this account.
func (c *Client) Record(ctx context.Context, in Collection, id ID) (Record, error) {
	record, err := get[Record](ctx, c, in.route(id.String()), nil)
	failure, failed := errors.AsType[*Error](err)
	switch {
	case failed && failure.Status == http.StatusNotFound && errors.Is(err, ErrInvalid) && in.Owner != nil:
		// Foreman words the 404 for a missing owner differently. Reading the owner confirms it.
		if _, ownerErr := c.Record(ctx, in.Owner.Collection, in.Owner.ID); errors.Is(ownerErr, ErrNotFound) {
			return nil, ownerErr
		}
	case err == nil && record.ID() != id:
		// Some routes try the id in a path as a name first.
		return nil, fmt.Errorf("Foreman answers for %s %d with record %d: if that one is named %q, rename it", in.Wrapper, id, record.ID(), id.String())
	}
	return record, err
}

// Records lists the index rows whose search fields equal the given texts. Rows
// lack the lists that Record has.
func (c *Client) Records(ctx context.Context, in Collection, fields map[string]string) ([]Record, error) {
	return list[Record](ctx, c, in.route(), in.query(Search(fields)))
}

// RecordsInAnyCase is Records without regard to letter case.
func (c *Client) RecordsInAnyCase(ctx context.Context, in Collection, fields map[string]string) ([]Record, error) {
	// Only ~ ignores case, and it also matches a part of a value.
	rows, err := list[Record](ctx, c, in.route(), in.query(searchBy("~", fields)))
	return slices.DeleteFunc(rows, func(row Record) bool { return !row.Matches(fields) }), err
}

// Matches reports whether the record has those values, in any letter case.
func (r Record) Matches(fields map[string]string) bool {
	for key, wanted := range fields {
		if !strings.EqualFold(Parameter{Value: r[key]}.Text(), wanted) {
			return false
		}
	}
	return true
}

// Search is the search that Records sends for those fields.
func Search(fields map[string]string) string { return searchBy("=", fields) }

func searchBy(operator string, fields map[string]string) string {
	var terms []string
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		terms = append(terms, term(field, operator, fields[field]))
	}
	return strings.Join(terms, " and ")
}

// CreateRecord adds a record. The replies to writes are not returned: some lack
// keys, and some hold passwords.
func (c *Client) CreateRecord(ctx context.Context, in Collection, values Record) (ID, error) {
	req := request{method: http.MethodPost, path: in.route(), body: in.wrap(values)}
	created, err := call[Record](ctx, c, req)
	if err == nil && created.ID() == 0 {
		err = unexpectedReply(req, http.StatusOK, "it holds no id")
	}
	return created.ID(), err
}

// UpdateRecord changes the given values and no others.
func (c *Client) UpdateRecord(ctx context.Context, in Collection, id ID, changes Record) error {
	return c.write(ctx, in, id, request{method: http.MethodPut, path: in.route(id.String()), body: in.wrap(changes)})
}

// write sends a request about a record once no task is in its way, and waits for the task that it starts.
func (c *Client) write(ctx context.Context, in Collection, id ID, req request) error {
	ctx, cancel := context.WithTimeout(ctx, writeTaskWithin)
	defer cancel()
	return c.WhenFree(ctx, func() error {
		_, err := call[json.RawMessage](ctx, c, req)
		return c.awaitWrite(ctx, in, id, err)
	})
}

// awaitWrite waits for the task of a write, or for those of its record if the reply was lost. It returns the error that is left.
func (c *Client) awaitWrite(ctx context.Context, in Collection, id ID, sendErr error) error {
	if failure, ok := errors.AsType[*Error](sendErr); ok && failure.Task != nil && failure.Task.ID != "" {
		_, err := c.AwaitTask(ctx, *failure.Task, nil)
		return err
	}
	if MayStillRun(sendErr) {
		return cmp.Or(c.awaitTasksOf(ctx, in, id), sendErr)
	}
	return sendErr
}

// DeleteRecord deletes a record, and succeeds only if it is then gone.
func (c *Client) DeleteRecord(ctx context.Context, in Collection, id ID) error {
	req := request{method: http.MethodDelete, path: in.route(id.String())}
	return c.confirmDelete(ctx, in, id, req, c.write(ctx, in, id, req))
}

// confirmDelete reads a record back after the request that was to delete it, whose error is err.
func (c *Client) confirmDelete(ctx context.Context, in Collection, id ID, req request, err error) error {
	if err != nil && !OutcomeUnknown(err) && !errors.Is(err, ErrNotFound) {
		return err
	}
	switch _, readErr := c.Record(ctx, in, id); {
	case errors.Is(readErr, ErrNotFound):
		return nil
	case err != nil:
		return err
	case readErr != nil:
		return readErr
	default:
		return req.fail(http.StatusOK, ErrIgnored, "the record is still there")
	}
}
