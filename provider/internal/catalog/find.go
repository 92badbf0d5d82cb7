package catalog

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-foreman/foreman"
)

const matchesListed = 10

// criteria returns the search for those of the attributes that are set.
func (k *kind) criteria(v values, attributes ...string) map[string]string {
	fields := map[string]string{}
	for _, name := range attributes {
		if !isSet(v[name]) {
			continue
		}
		switch f := k.field(name).(type) {
		case *scalar[string]:
			fields[f.key] = f.clean(native[string](v[name]))
		case *scalar[int64]:
			fields[f.key] = v.id(name).String()
		}
	}
	return fields
}

func (s store) search(ctx context.Context, in foreman.Collection, fields map[string]string) ([]foreman.Record, error) {
	if !s.unsearchable {
		return s.client.Records(ctx, in, fields)
	}
	rows, err := s.client.Records(ctx, in, nil)
	return slices.DeleteFunc(rows, func(row foreman.Record) bool { return !row.Matches(fields) }), err
}

// findOne returns the index row of the only match. Foreman can hold names that
// differ only in letter case, so an exact match comes first.
func (s store) findOne(ctx context.Context, in foreman.Collection, fields map[string]string) (foreman.Record, error) {
	rows, err := s.search(ctx, in, fields)
	if err == nil && len(rows) == 0 && !s.unsearchable {
		rows, err = s.client.RecordsInAnyCase(ctx, in, fields)
	}
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 1:
		return rows[0], nil
	case len(rows) == 0:
		return nil, advised{
			fmt.Errorf("no %s matches %s", s.noun, foreman.Search(fields)),
			"The search is for whole values, and finds only what the account may view in its organizations and locations.",
		}
	}
	var listed []string
	for _, row := range rows[:min(len(rows), matchesListed)] {
		listed = append(listed, fmt.Sprintf("%q (id %d)", textOf(row[s.field(s.findBy[0]).about().key]), row.ID()))
	}
	if len(rows) > matchesListed {
		listed = append(listed, fmt.Sprintf("and %d more", len(rows)-matchesListed))
	}
	return nil, advised{
		fmt.Errorf("%d records match %s: %s", len(rows), foreman.Search(fields), strings.Join(listed, ", ")),
		"Narrow the search, or give the id.",
	}
}

// resolve reads a part of an import id: a number, or else a name.
func (s store) resolve(ctx context.Context, in foreman.Collection, key string) (foreman.ID, error) {
	if number, err := strconv.ParseInt(key, 10, 64); err == nil && number > 0 {
		if _, err := s.client.Record(ctx, in, foreman.ID(number)); !errors.Is(err, foreman.ErrNotFound) {
			return foreman.ID(number), err
		}
	}
	fields := map[string]string{s.importKey: key}
	if s.importKey == "" {
		fields = s.criteria(values{s.findBy[0]: valueOf(key)}, s.findBy[0])
	}
	row, err := s.findOne(ctx, in, fields)
	return row.ID(), err
}

// locateImport returns the id, and that of the owner, that an import id stands for.
func (s store) locateImport(ctx context.Context, importID string) (values, error) {
	found, key := s.unset(), strings.TrimSpace(importID)
	if len(s.owners) > 0 {
		index := 0
		if len(s.owners) > 1 {
			var ownerType string
			ownerType, key, _ = strings.Cut(key, "/")
			index = slices.IndexFunc(s.owners, func(o owner) bool { return o.kind.name == ownerType })
		}
		// A title may hold slashes, so the record's own part starts after the last.
		slash := strings.LastIndex(key, "/")
		if index < 0 || slash < 1 {
			return nil, errors.New("write the import id as " + s.importForm())
		}
		above := store{kind: s.owners[index].kind, client: s.client}
		id, err := above.resolve(ctx, above.collection(nil), key[:slash])
		if err != nil {
			return nil, err
		}
		found[s.owners[index].attribute], key = valueOf(int64(id)), key[slash+1:]
	}
	if key == "" {
		return nil, errors.New("write the import id as " + s.importForm())
	}
	id, err := s.resolve(ctx, s.collection(found), key)
	found["id"] = valueOf(int64(id))
	return found, err
}

func (k *kind) importForm() string {
	switch len(k.owners) {
	case 0:
		return "the " + k.noun + "'s id or " + k.findBy[0]
	case 1:
		return "OWNER/KEY, with the id or name of the " + k.owners[0].kind.noun + " and then that of the " + k.noun
	}
	var types []string
	for _, o := range k.owners {
		types = append(types, o.kind.name)
	}
	return "TYPE/OWNER/KEY, with one of " + strings.Join(types, ", ") + ", then the id or name of that record, and then that of the " + k.noun
}
