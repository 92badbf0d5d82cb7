// Package inventory reads a list of machines as people keep it: a spreadsheet's
// CSV export, with their own headings and their own spellings of addresses.
package inventory

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/power"
)

// Machine is one row. An empty cell has no entry.
type Machine struct {
	Values     map[Attribute]string
	Parameters map[string]string
}

// Inventory is what a sheet says.
type Inventory struct {
	// Machines are keyed by their name in lower case.
	Machines map[string]Machine
	// Unused names the columns that give nothing and are not marked as ignored.
	Unused []string
}

// sheet is the text, split by one separator.
type sheet struct {
	header  row
	body    []row
	columns map[Attribute][]int
	// mapped holds the user's headings, by their key.
	mapped map[string]Attribute
}

// Read takes the user's own headings in columns. Its error has a line for each problem, and quotes
// no cell of a column that is not used, which may hold passwords.
func Read(text string, columns map[string]Attribute) (Inventory, error) {
	if strings.ContainsRune(text, 0) {
		return Inventory{}, errors.New("This is not a text file. Save the sheet as CSV.")
	}
	mapped := map[string]Attribute{}
	for _, heading := range slices.Sorted(maps.Keys(columns)) {
		if other, found := mapped[headingKey(heading)]; found && other != columns[heading] {
			return Inventory{}, fmt.Errorf("columns has two spellings of the heading %q. Remove one.", heading)
		}
		mapped[headingKey(heading)] = columns[heading]
	}
	s := findHeader(text, mapped)
	if err := s.checkHeader(columns); err != nil {
		return Inventory{}, err
	}
	if last, isCut := s.cutRow(text); isCut {
		return Inventory{}, fmt.Errorf("The file ends in the middle of row %d, so it may have been cut short. "+
			"Export it again. If that row is whole, add a line break after it.", last)
	}
	machines, err := s.machines()
	return Inventory{Machines: machines, Unused: s.unusedColumns()}, err
}

// findHeader takes the first row that has the required headings under some separator, or else the row with most of them.
func findHeader(text string, mapped map[string]Attribute) sheet {
	var best sheet
	for _, separator := range separators {
		rows := splitRows(text, separator)
		for index, candidate := range rows {
			columns := columnsOf(candidate.cells, mapped)
			if len(missingFrom(columns)) < len(missingFrom(best.columns)) {
				best = sheet{header: candidate, body: rows[index+1:], columns: columns, mapped: mapped}
			}
			if len(missingFrom(best.columns)) == 0 {
				return best
			}
		}
	}
	return best
}

func (s sheet) checkHeader(columns map[string]Attribute) error {
	if s.columns == nil {
		return errors.New(`No row has the headings Name, MAC and BMC. Add a header, or map yours in columns, as in columns = { "Asset" = "name" }.`)
	}
	var problems []error
	for _, attribute := range missingFrom(s.columns) {
		problems = append(problems, fmt.Errorf(`The header in row %d has no heading %s. Add that column, or map one of %s with columns = { "HEADING" = %q }.`,
			s.header.number, usualHeadings[attribute], cmp.Or(strings.Join(s.unusedHeadings(), ", "), "yours"), attribute))
	}
	for _, heading := range slices.Sorted(maps.Keys(columns)) {
		isInHeader := slices.ContainsFunc(s.header.cells, func(cell string) bool { return headingKey(cell) == headingKey(heading) })
		if !isInHeader && columns[heading] != Ignore {
			problems = append(problems, fmt.Errorf("Row %d has no heading %q, which columns names. Correct one of them.", s.header.number, heading))
		}
	}
	for _, attribute := range slices.Sorted(maps.Keys(s.columns)) {
		if indexes := s.columns[attribute]; len(indexes) > 1 && attribute != Ignore {
			problems = append(problems, fmt.Errorf("Columns %d and %d each give the %s: %q and %q. Rename one, or choose one in columns.",
				indexes[0]+1, indexes[1]+1, attribute, s.header.cells[indexes[0]], s.header.cells[indexes[1]]))
		}
	}
	return errors.Join(problems...)
}

// cutRow finds a last row with no line end and with fewer cells than all the other machines have.
// Its last cell may be the start of an address or a release.
func (s sheet) cutRow(text string) (number int, isCut bool) {
	if len(s.body) == 0 || strings.ContainsAny(text[len(strings.TrimRight(text, " \t\r\n")):], "\r\n") {
		return 0, false
	}
	isShort := func(r row) bool { return len(r.cells) < len(s.header.cells) }
	machines := slices.DeleteFunc(slices.Clone(s.body), func(r row) bool { return r.cell(s.columns[MAC][0]) == "" })
	last := s.body[len(s.body)-1].number
	firstShort := slices.IndexFunc(machines, isShort)
	return last, firstShort > 0 && machines[firstShort].number == last
}

func (s sheet) unusedHeadings() (headings []string) {
	used := slices.Concat(slices.Collect(maps.Values(s.columns))...)
	for index, heading := range s.header.cells {
		if heading != "" && !slices.Contains(used, index) {
			headings = append(headings, strconv.Quote(heading))
		}
	}
	return headings
}

func (s sheet) unusedColumns() []string {
	unused := s.unusedHeadings()
	for index, heading := range s.header.cells {
		hasCell := func(r row) bool { return r.cell(index) != "" }
		if heading == "" && s.mapped[""] == "" && slices.ContainsFunc(s.body, hasCell) {
			unused = append(unused, fmt.Sprintf("column %d, which has no heading", index+1))
		}
	}
	return unused
}

func (r row) cell(index int) string {
	if index >= len(r.cells) {
		return ""
	}
	return r.cells[index]
}

func (s sheet) machines() (map[string]Machine, error) {
	machines := map[string]Machine{}
	firstRows := map[Attribute]map[string]int{Name: {}, MAC: {}}
	var problems []error
	for _, r := range s.body {
		machine, err := s.machine(r)
		if err != nil {
			problems = append(problems, err)
		}
		if machine == nil {
			continue
		}
		for _, attribute := range []Attribute{Name, MAC} {
			value := machine.Values[attribute]
			if first, found := firstRows[attribute][value]; found {
				problems = append(problems, fmt.Errorf("Rows %d and %d have the same %s, %s.", first, r.number, attribute, value))
			}
			firstRows[attribute][value] = r.number
		}
		machines[machine.Values[Name]] = *machine
	}
	// An empty rack would remove every host from Foreman.
	if len(machines) == 0 && len(problems) == 0 {
		problems = append(problems, errors.New("There is no machine below the header."))
	}
	return machines, errors.Join(problems...)
}

// machine returns nil and no error for a row that describes none.
func (s sheet) machine(r row) (*Machine, error) {
	if r.cells == nil {
		return nil, fmt.Errorf("Row %d has a cell that starts with a quote and does not end with one.", r.number)
	}
	if columns := columnsOf(r.cells, s.mapped); len(missingFrom(columns)) == 0 {
		if maps.EqualFunc(columns, s.columns, slices.Equal) {
			return nil, nil
		}
		return nil, fmt.Errorf("Row %d is a header with other columns than row %d. Make one table of them.", r.number, s.header.number)
	}
	if width := len(s.header.cells); len(r.cells) > width && strings.Join(r.cells[width:], "") != "" {
		return nil, fmt.Errorf("Row %d has more cells than the header. Put a value that holds the separator in quotes.", r.number)
	}
	machine, isBlank := Machine{Values: map[Attribute]string{}, Parameters: map[string]string{}}, true
	for attribute, indexes := range s.columns {
		switch cell := r.cell(indexes[0]); {
		case cell == "", attribute == Ignore:
		case attribute.parameter() != "":
			machine.Parameters[attribute.parameter()] = cell
		default:
			machine.Values[attribute] = cell
			isBlank = isBlank && attribute == Comment
		}
	}
	if isBlank {
		return nil, nil
	}
	if err := machine.normalize(r.number); err != nil {
		return nil, err
	}
	return &machine, nil
}

// cellParsers check a cell. Only a MAC changes its spelling: a BMC's protocol is the rack's to choose, and a name is a key in states.
var cellParsers = map[Attribute]func(string) (string, error){
	MAC: ParseMAC,
	Name: func(text string) (string, error) {
		_, err := foreman.ParseHostName(text)
		return strings.ToLower(text), err
	},
	BMCAddress: func(text string) (string, error) {
		_, err := ParseBMC(text, power.IPMI)
		return text, err
	},
	IP: func(text string) (string, error) {
		_, err := foreman.ParseIPv4(text)
		return text, err
	},
}

func (m Machine) normalize(rowNumber int) error {
	var problems []error
	for _, attribute := range slices.Sorted(maps.Keys(cellParsers)) {
		if m.Values[attribute] == "" {
			if slices.Contains(required, attribute) {
				problems = append(problems, fmt.Errorf("Row %d has no %s.", rowNumber, attribute))
			}
			continue
		}
		value, err := cellParsers[attribute](m.Values[attribute])
		if err != nil {
			problems = append(problems, fmt.Errorf("Row %d, %s: %w.", rowNumber, attribute, err))
		}
		m.Values[attribute] = value
	}
	return errors.Join(problems...)
}
