package transport

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"net/url"

	"github.com/stmcginnis/gofish/common"
)

// Resource holds what every Redfish resource has. Embed it in a struct with only
// the fields that you need: gofish's own resource types fail to decode as a whole
// when any one field has an unexpected type.
type Resource struct {
	Self string `json:"@odata.id"`
	ETag string `json:"@odata.etag"`
	link string
}

// ResourceAt stands for a resource that can be written, though it could not be read.
func ResourceAt(link string) Resource { return Resource{link: link} }

// Link is where the resource was read.
func (r *Resource) Link() string { return r.link }

func (r *Resource) setSource(link, etag string) { r.link, r.ETag = link, cmp.Or(etag, r.ETag) }

// Decodable is a pointer to a struct that embeds Resource.
type Decodable interface{ setSource(link, etag string) }

// ServiceRoot is the resource at RootPath.
type ServiceRoot struct {
	Resource
	Systems, Managers common.Link
	Links             struct{ Sessions common.Link }
}

// Field is a string that some BMCs write as a number, and whose presence matters even when it is null.
type Field struct {
	Present bool
	Text    string
}

// UnmarshalJSON accepts any value. One that is neither a string nor a number leaves Text empty.
func (f *Field) UnmarshalJSON(value []byte) error {
	*f = Field{Present: true}
	if json.Unmarshal(value, &f.Text) != nil {
		var number json.Number
		_ = json.Unmarshal(value, &number)
		f.Text = number.String()
	}
	return nil
}

// decode reads a JSON object, and leaves empty the fields of an unexpected type.
func decode(body []byte, into any) error {
	if !bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return errors.New("not a JSON object")
	}
	err := json.Unmarshal(body, into)
	if _, mistyped := errors.AsType[*json.UnmarshalTypeError](err); mistyped {
		return nil
	}
	return err
}

// location is the path of the resource that a request created. Its host is ignored:
// a BMC behind a forwarded port names an address that cannot be reached from here.
func location(created Reply) string {
	var body Resource
	_ = decode(created.body, &body)
	target, err := url.Parse(cmp.Or(created.header.Get("Location"), body.Self))
	if err != nil || target.Path == "" {
		return ""
	}
	return target.RequestURI()
}
