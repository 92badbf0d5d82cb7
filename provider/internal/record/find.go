package record

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/provider/internal/shared"
)

const maxMatchesListed = 10

// criteria returns the search for those of the attributes that are set.
func (k *Kind) criteria(v Values, attributes ...string) map[string]string {
	fields := map[string]string{}
	for _, name := range attributes {
		if !v.IsSet(name) {
			continue
		}
		switch f := k.field(name).(type) {
		case *Scalar[string]:
			fields[f.apiKey] = f.normalize(v.Text(name))
		case *Scalar[int64]:
			fields[f.apiKey] = v.ID(name).String()
		case *matcherField:
			fields[f.apiKey] = f.text(v[name])
		}
	}
	return fields
}

func (s store) search(ctx context.Context, in foreman.Collection, fields map[string]string) ([]foreman.Record, error) {
	if !s.Unsearchable {
		return s.client.Records(ctx, in, fields)
	}
	rows, err := s.client.Records(ctx, in, nil)
	return slices.DeleteFunc(rows, func(row foreman.Record) bool { return !row.Matches(fields) }), err
}

// findOne returns the index row of the only match. Foreman can store names that
// differ only in letter case, so an exact match comes first.
func (s store) findOne(ctx context.Context, in foreman.Collection, fields map[string]string) (foreman.Record, error) {
	in, err := s.inOrganization(ctx, in)
	if err != nil {
		return nil, err
	}
	rows, err := s.search(ctx, in, fields)
	if err == nil && len(rows) == 0 && !s.Unsearchable {
		rows, err = s.client.RecordsInAnyCase(ctx, in, fields)
	}
	switch {
	case err != nil:
		return nil, err
	case len(rows) == 1:
		return rows[0], nil
	case len(rows) == 0:
		return nil, shared.WithNextStep(
			fmt.Errorf("no %s matches %s", s.Noun, foreman.Search(fields)),
			"The search is for whole values, and finds only what the account may view in its organizations and locations.",
		)
	}
	var listed []string
	for _, row := range rows[:min(len(rows), maxMatchesListed)] {
		listed = append(listed, fmt.Sprintf("%q (id %d)", JSONText(row[s.field(s.FindBy[0]).spec().apiKey]), row.ID()))
	}
	if len(rows) > maxMatchesListed {
		listed = append(listed, fmt.Sprintf("and %d more", len(rows)-maxMatchesListed))
	}
	return nil, shared.WithNextStep(
		fmt.Errorf("%d records match %s: %s", len(rows), foreman.Search(fields), strings.Join(listed, ", ")),
		"Narrow the search, or give the id.",
	)
}

// resolve reads a part of an import id: a number, or else a name.
func (s store) resolve(ctx context.Context, in foreman.Collection, key string) (foreman.ID, error) {
	if number, err := strconv.ParseInt(key, 10, 64); err == nil && number > 0 {
		if _, err := s.client.Record(ctx, in, foreman.ID(number)); !errors.Is(err, foreman.ErrNotFound) {
			return foreman.ID(number), err
		}
	}
	fields := map[string]string{s.ImportKey: key}
	if s.ImportKey == "" {
		fields = s.criteria(Values{s.FindBy[0]: valueOf(key)}, s.FindBy[0])
	}
	row, err := s.findOne(ctx, in, fields)
	return row.ID(), err
}

// resolveImportID returns the id, and that of the owner, that an import id stands for.
func (s store) resolveImportID(ctx context.Context, importID string) (Values, error) {
	found, key := s.nulls(), strings.TrimSpace(importID)
	if len(s.Owners) > 0 {
		index := 0
		if len(s.Owners) > 1 {
			var ownerType string
			ownerType, key, _ = strings.Cut(key, "/")
			index = slices.IndexFunc(s.Owners, func(o Owner) bool { return o.Kind.Name == ownerType })
		}
		// A title may contain slashes, so the record's own part starts after the last.
		slash := strings.LastIndex(key, "/")
		if index < 0 || slash < 1 {
			return nil, errors.New("write the import id as " + s.importForm())
		}
		owners := store{Kind: s.Owners[index].Kind, client: s.client, provider: s.provider}
		id, err := owners.resolve(ctx, owners.collection(nil), key[:slash])
		if err != nil {
			return nil, err
		}
		found[s.Owners[index].Attribute] = valueOf(int64(id))
		key = key[slash+1:]
	}
	if key == "" {
		return nil, errors.New("write the import id as " + s.importForm())
	}
	id, err := s.resolve(ctx, s.collection(found), key)
	found["id"] = valueOf(int64(id))
	return found, err
}

func (k *Kind) importForm() string {
	switch len(k.Owners) {
	case 0:
		return "the " + k.Noun + "'s id or " + k.FindBy[0]
	case 1:
		return "OWNER/KEY, with the id or name of the " + k.Owners[0].Kind.Noun + " and then that of the " + k.Noun
	}
	var types []string
	for _, o := range k.Owners {
		types = append(types, o.Kind.Name)
	}
	return "TYPE/OWNER/KEY, with one of " + strings.Join(types, ", ") + ", then the id or name of that record, and then that of the " + k.Noun
}
