// Package expect holds the checks that the tests of both drivers make.
package expect

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"terraform-provider-foreman/power"
)

// Password is for the tests' BMCs. No error may show it.
const Password = "s3cret-marker"

// NoError ends the test on an error.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal ends the test unless the values are deeply equal.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

// Error checks an error's text, that it wraps the given causes, and that it wraps no other general cause.
func Error(t testing.TB, err error, words string, causes ...error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), Password) {
		t.Fatalf("got error %v, want one that says %q and not the password", err, words)
	}
	all := []error{power.ErrNotCarriedOut, power.ErrUnreachable, power.ErrBusy, power.ErrLogin, power.ErrUntrusted, power.ErrUnsupported, context.Canceled}
	for _, cause := range slices.Concat(all, causes) {
		if want := slices.Contains(causes, cause); cause != nil && errors.Is(err, cause) != want {
			t.Fatalf("%v: wraps %q is %t, want %t", err, cause, !want, want)
		}
	}
}
