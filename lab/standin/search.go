package standin

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// lookup gives a record's values for a search field: none for NULL, and several
// for an association. The field "" stands for those that a bare word searches.
type lookup func(field string) []string

// search is a parsed scoped_search query. A nil one matches everything.
type search struct {
	operator string
	operands []*search
	field    string
	values   map[string]bool
	pattern  *like
}

var (
	searchToken  = regexp.MustCompile(`"(?:[^"\\]|\\.)*"?|!=|<>|!~|!\^|<=|>=|==|&&|\|\||[()=~<>^,&|!]|[^\s()=~<>^,&|"]+`)
	searchEscape = regexp.MustCompile(`\\(.)`)
	comparisons  = words("= == != <> ~ !~ < <= > >= ^ !^")

	errUnfinishedSearch = errors.New("No more tokens found!")
)

type searchParser struct{ tokens []string }

func parseSearch(text string) (*search, error) {
	parser := searchParser{searchToken.FindAllString(text, -1)}
	if len(parser.tokens) == 0 {
		return nil, nil
	}
	return parser.sequence()
}

func (p *searchParser) next() string {
	if len(p.tokens) == 0 {
		return ""
	}
	token := p.tokens[0]
	p.tokens = p.tokens[1:]
	return token
}

func (p *searchParser) nextIs(choices ...string) bool {
	return len(p.tokens) > 0 && slices.Contains(choices, strings.ToLower(p.tokens[0]))
}

func (p *searchParser) consume(choices ...string) bool { return p.nextIs(choices...) && p.next() != "" }

// sequence reads up to a closing bracket. Expressions side by side must all match.
func (p *searchParser) sequence() (*search, error) {
	all := &search{operator: "and"}
	for {
		expression, err := p.expression()
		if err != nil {
			return nil, err
		}
		all.operands = append(all.operands, expression)
		if len(p.tokens) == 0 || p.consume(")") {
			return all, nil
		}
		p.consume(",")
	}
}

// expression groups from the right, and gives "and" no precedence: "a and b or c" is "a and (b or c)".
func (p *searchParser) expression() (*search, error) {
	left, err := p.term()
	var operator string
	switch {
	case err != nil:
		return nil, err
	case p.consume("or", "|", "||"):
		operator = "or"
	case p.consume("and", "&", "&&"):
		operator = "and"
	default:
		return left, nil
	}
	right, err := p.expression()
	return &search{operator: operator, operands: []*search{left, right}}, err
}

func (p *searchParser) term() (*search, error) {
	switch {
	case len(p.tokens) == 0:
		return nil, errUnfinishedSearch
	case p.consume("("):
		return p.sequence()
	case p.consume("not", "!"):
		negated, err := p.term()
		return &search{operator: "not", operands: []*search{negated}}, err
	case p.consume("set?", "has"):
		return &search{operator: "set", field: p.next()}, nil
	case p.consume("null?"):
		return &search{operator: "not", operands: []*search{{operator: "set", field: p.next()}}}, nil
	}
	word := unquote(p.next())
	if !p.nextIs(comparisons...) {
		return &search{operator: "~", pattern: likePattern(word)}, nil
	}
	term := &search{operator: p.next(), field: word, values: map[string]bool{}}
	switch {
	case len(p.tokens) == 0:
		return nil, errUnfinishedSearch
	case strings.HasSuffix(term.operator, "~"):
		term.pattern = likePattern(unquote(p.next()))
	case p.consume("("):
		for len(p.tokens) > 0 && !p.consume(")") {
			term.values[unquote(p.next())] = true
			p.consume(",")
		}
	default:
		term.values[unquote(p.next())] = true
	}
	return term, nil
}

func unquote(token string) string {
	quoted, isQuoted := strings.CutPrefix(token, `"`)
	if !isQuoted {
		return token
	}
	return searchEscape.ReplaceAllString(strings.TrimSuffix(quoted, `"`), "$1")
}

// like is a pattern of SQL's ILIKE.
type like struct {
	// literal is its longest part without wildcards, in lower case. It rules most values out far faster than whole does.
	literal string
	whole   *regexp.Regexp
}

func (l *like) matches(value string) bool {
	return strings.Contains(strings.ToLower(value), l.literal) && l.whole.MatchString(value)
}

// likePattern matches a substring, unless the text has wildcards of its own.
func likePattern(text string) *like {
	text = strings.ToValidUTF8(text, "?")
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("*%_", r) })
	longest := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	pattern := strings.NewReplacer(`\*`, ".*", "%", ".*", "_", ".").Replace(regexp.QuoteMeta(text))
	if strings.ContainsAny(text, "*%") {
		pattern = "^" + pattern + "$"
	}
	return &like{literal: strings.ToLower(longest), whole: regexp.MustCompile("(?is)" + pattern)}
}

func (s *search) check(known func(field string) bool) error {
	if s == nil {
		return nil
	}
	if s.field != "" && !known(s.field) {
		return fmt.Errorf("Field '%s' not recognized for searching!", s.field)
	}
	for _, operand := range s.operands {
		if err := operand.check(known); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) checkValues(validate func(field, value string) error) error {
	if s == nil || validate == nil {
		return nil
	}
	for _, value := range slices.Sorted(maps.Keys(s.values)) {
		if err := validate(s.field, value); err != nil {
			return err
		}
	}
	for _, operand := range s.operands {
		if err := operand.checkValues(validate); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) matches(values lookup) bool {
	if s == nil {
		return true
	}
	switch s.operator {
	case "or":
		return slices.ContainsFunc(s.operands, func(operand *search) bool { return operand.matches(values) })
	case "and":
		return !slices.ContainsFunc(s.operands, func(operand *search) bool { return !operand.matches(values) })
	case "not":
		return !s.operands[0].matches(values)
	}
	return slices.ContainsFunc(values(s.field), s.accepts)
}

func (s *search) accepts(value string) bool {
	switch s.operator {
	case "set":
		return true
	case "=", "==", "^":
		return s.values[value]
	case "!=", "<>", "!^":
		return !s.values[value]
	case "~", "!~":
		return s.pattern.matches(value) == (s.operator == "~")
	}
	for bound := range s.values {
		switch order := compareValues(value, bound); {
		case order < 0:
			return s.operator[0] == '<'
		case order > 0:
			return s.operator[0] == '>'
		}
	}
	return strings.HasSuffix(s.operator, "=")
}

// pinned returns the only values that a match can have in a field, or nil if the search leaves it open.
func (s *search) pinned(field string) map[string]bool {
	switch {
	case s == nil:
	case s.field == field && (s.operator == "=" || s.operator == "^"):
		return s.values
	case s.operator == "and":
		for _, operand := range s.operands {
			if values := operand.pinned(field); values != nil {
				return values
			}
		}
	}
	return nil
}

// searchValues drops the NULLs.
func searchValues(values ...any) []string {
	return mapped(withoutItem(values, nil), asText)
}
