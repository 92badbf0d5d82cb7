package shared

import (
	"context"
	"crypto/x509"
	"errors"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework-validators/int64validator"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// ParsedBy accepts the strings that parse does, and shows its error for the rest.
func ParsedBy[Value any](parse func(string) (Value, error)) []validator.String {
	return []validator.String{ParseValidator(func(text string) error {
		_, err := parse(text)
		return err
	})}
}

// Validated parses a value that has passed parsedBy(parse). Null gives the zero value.
func Validated[Value any](text types.String, parse func(string) (Value, error)) (value Value) {
	if IsSet(text) {
		value, _ = parse(text.ValueString())
	}
	return value
}

// IsSet reports whether a value is neither null nor unknown.
func IsSet(value interface {
	IsNull() bool
	IsUnknown() bool
},
) bool {
	return !value.IsNull() && !value.IsUnknown()
}

type ParseValidator func(string) error

func (ParseValidator) Description(context.Context) string               { return "must be well formed" }
func (v ParseValidator) MarkdownDescription(ctx context.Context) string { return v.Description(ctx) }

func (v ParseValidator) ValidateString(_ context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	if !IsSet(req.ConfigValue) {
		return
	}
	if err := v(req.ConfigValue.ValueString()); err != nil {
		resp.Diagnostics.AddAttributeError(req.Path, "Invalid "+req.Path.String(), Sentence(err.Error()))
	}
}

// NotWithInsecure refuses a way of checking certificates beside insecure = true.
type NotWithInsecure struct{}

func (NotWithInsecure) Description(context.Context) string { return "conflicts with insecure = true" }
func (v NotWithInsecure) MarkdownDescription(ctx context.Context) string {
	return v.Description(ctx)
}

func (NotWithInsecure) ValidateString(ctx context.Context, req validator.StringRequest, resp *validator.StringResponse) {
	var insecure types.Bool
	resp.Diagnostics.Append(req.Config.GetAttribute(ctx, req.Path.ParentPath().AtName("insecure"), &insecure)...)
	if IsSet(req.ConfigValue) && insecure.ValueBool() {
		resp.Diagnostics.AddAttributeError(req.Path, "Contradictory certificate settings",
			req.Path.String()+" says which certificate to trust, and insecure = true says to accept any. Remove one of them.")
	}
}

func ValidID() []validator.Int64 { return []validator.Int64{int64validator.AtLeast(1)} }

func ParseCertificates(pem string) (*x509.CertPool, error) {
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM([]byte(pem)) {
		return nil, errors.New(`this holds no PEM certificate. Give the text itself, as in file("ca.pem"), not a path`)
	}
	return pool, nil
}

func ParseProxy(text string) (*url.URL, error) {
	proxy, err := url.Parse(strings.TrimSpace(text))
	if err != nil || proxy.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, proxy.Scheme) {
		return nil, errors.New("write the proxy as http://HOST:PORT, https://HOST:PORT or socks5://HOST:PORT")
	}
	return proxy, nil
}

func ParseDuration(text string) (time.Duration, error) {
	duration, err := time.ParseDuration(text)
	if err != nil || duration <= 0 {
		return 0, errors.New(`write a length of time with its unit, such as "30s" or "5m"`)
	}
	return duration, nil
}
