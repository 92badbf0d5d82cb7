package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
)

// reply is an answer. Helpers return one only to refuse, and nil to continue.
type reply struct {
	status      int
	body        any
	contentType string
	encoded     []byte
}

func success(body any) *reply { return &reply{status: http.StatusOK, body: body} }
func created(body any) *reply { return &reply{status: http.StatusCreated, body: body} }

func plain(status int, text string) *reply {
	return &reply{status: status, contentType: "text/plain; charset=utf-8", encoded: []byte(text)}
}

// failure has Foreman's usual error body.
func failure(status int, text string) *reply {
	return &reply{status: status, body: object{"error": object{"message": text}}}
}

// message has the bare body that some controllers use.
func message(status int, text string) *reply {
	return &reply{status: status, body: object{"message": text}}
}

func unprocessable(text string) *reply { return failure(http.StatusUnprocessableEntity, text) }
func exception(text string) *reply     { return failure(http.StatusInternalServerError, text) }

func internalError() *reply {
	return exception("Internal Server Error: the server was unable to finish the request. This may be caused by " +
		"unavailability of some required service, incorrect API call or a server-side bug. " +
		"There may be more information in the server's logs.")
}

func notFound(resource, id string) *reply {
	return failure(http.StatusNotFound, fmt.Sprintf("Resource %s not found by id '%s'", resource, id))
}

// failedAfterCommit is a refusal of a write that stands.
func failedAfterCommit(texts ...string) *reply {
	return &reply{status: http.StatusUnprocessableEntity, body: object{"errors": object{"base": texts}}}
}

func foreignKeyViolation(table, column string, id int, target string) *reply {
	return exception(fmt.Sprintf("PG::ForeignKeyViolation: ERROR:  insert or update on table %q violates foreign key "+
		"constraint \"%s_%s_fk\"\nDETAIL:  Key (%s)=(%d) is not present in table %q.\n", table, table, column, column, id, target))
}

// notNullViolation quotes the whole row, secrets included, as PostgreSQL does.
func notNullViolation(table, column string, row []any) *reply {
	cells := make([]string, len(row))
	for i, value := range row {
		switch value := value.(type) {
		case nil:
			cells[i] = "null"
		case bool:
			cells[i] = asText(value)[:1]
		case time.Time:
			cells[i] = value.Format("2006-01-02 15:04:05.000000")
		default:
			cells[i] = asText(value)
		}
	}
	return exception(fmt.Sprintf("PG::NotNullViolation: ERROR:  null value in column %q of relation %q violates "+
		"not-null constraint\nDETAIL:  Failing row contains (%s).\n", column, table, strings.Join(cells, ", ")))
}

// encode is called under the lock, since a body may share values with the tables.
func (r *reply) encode() *reply {
	if r.contentType != "" {
		return r
	}
	encoded, err := json.Marshal(r.body)
	if err != nil {
		return exception(err.Error()).encode()
	}
	r.contentType, r.encoded = "application/json; charset=utf-8", encoded
	return r
}

func (r *reply) write(w http.ResponseWriter) {
	w.Header().Set("Content-Type", r.contentType)
	w.WriteHeader(r.status)
	_, _ = w.Write(r.encoded) // the client may have gone
}

// Rails' stock validation messages.
const (
	isBlank     = "can't be blank"
	isTaken     = "has already been taken"
	isInvalid   = "is invalid"
	isNotListed = "is not included in the list"
)

type problem struct{ field, text string }

// problems are validation errors, in the order found.
type problems []problem

func (p *problems) add(field, text string) { *p = append(*p, problem{field, text}) }

func (p *problems) addIf(wrong bool, field, text string) {
	if wrong {
		p.add(field, text)
	}
}

// nest adds the problems of an associated record, each distinct one once.
func (p *problems) nest(association string, nested problems) {
	for _, found := range nested {
		found.field = association + "." + found.field
		p.addIf(!slices.Contains(*p, found), found.field, found.text)
	}
}

// refusal is the 422 for a record, or nil if it is valid. A new record has id 0.
func (p problems) refusal(id int) *reply {
	if len(p) == 0 {
		return nil
	}
	byField := map[string][]string{}
	var sentences []string
	for _, found := range p {
		byField[found.field] = append(byField[found.field], found.text)
		sentences = append(sentences, found.sentence())
	}
	return &reply{status: http.StatusUnprocessableEntity, body: object{
		"error": object{"id": nullable(id), "errors": byField, "full_messages": sentences},
	}}
}

func (p problem) sentence() string {
	if p.field == "base" {
		return p.text
	}
	subject, isID := strings.CutSuffix(p.field, "_id")
	if !isID {
		subject = subject[strings.LastIndex(subject, ".")+1:]
	}
	return capitalize(strings.ReplaceAll(subject, "_", " ")) + " " + p.text
}
