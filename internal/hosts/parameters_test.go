package hosts

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"terraform-provider-foreman/foreman"
	"terraform-provider-foreman/foreman/foremantest"
	"terraform-provider-foreman/lab/standin"
)

func TestAParameterWriteThatFailsAfterTheCommitIsReadBack(t *testing.T) {
	for name, test := range map[string]struct {
		input foreman.ParameterInput
		want  error
	}{
		"a string":                   {TextParameter("role", "db"), nil},
		"a value that Foreman casts": {foreman.ParameterInput{Name: "debug", Value: "yes", Type: "boolean"}, nil},
		"a hidden value":             {foreman.ParameterInput{Name: "key", Value: "*****", Hidden: true}, foreman.ErrServer},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestForeman(t, standin.Options{})
			host := b.create(b.client(), b.node(1)).Host
			writes := 0
			client := scriptedClient(func(w http.ResponseWriter, r *http.Request) {
				if r.Method == http.MethodGet {
					b.ServeHTTP(w, r)
					return
				}
				writes++
				b.ServeHTTP(httptest.NewRecorder(), r)
				foremantest.Reply(w, http.StatusInternalServerError, "")
			})
			_, err := client.SetHostParameter(t.Context(), host.ID, 0, test.input)
			if !errors.Is(err, test.want) || writes != 1 {
				t.Errorf("got %v after %d writes, want %v after one", err, writes, test.want)
			}
			stored, err := client.HostParameter(t.Context(), host.ID, test.input.Name)
			if err != nil {
				t.Fatal(err)
			}
			if err := client.DeleteHostParameter(t.Context(), host.ID, stored); err != nil || writes != 2 {
				t.Errorf("the delete gave %v after %d writes in all", err, writes)
			}
		})
	}
}

func TestOnlyATakenNameMeansThatAParameterExists(t *testing.T) {
	for reason, want := range map[string]error{"has already been taken": ErrParameterExists, "can't contain spaces": foreman.ErrInvalid} {
		client := scriptedClient(foremantest.AfterLogin(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodGet {
				foremantest.Reply(w, http.StatusOK, `{"id":1,"name":"role","value":"web"}`)
				return
			}
			foremantest.Reply(w, http.StatusUnprocessableEntity, `{"error":{"errors":{"name":["`+reason+`"]}}}`)
		}))
		if _, err := client.SetHostParameter(t.Context(), 5, 0, TextParameter("role", "db")); !errors.Is(err, want) {
			t.Errorf("%q gave %v", reason, err)
		}
	}
}
