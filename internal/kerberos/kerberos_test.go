package kerberos

import (
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jcmturner/gokrb5/v8/iana/errorcode"
	"github.com/jcmturner/gokrb5/v8/iana/etypeID"
	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/types"

	"terraform-provider-foreman/foreman"
)

// startKDC answers every request with reply, or hangs up if that is nil. It returns its address.
func startKDC(t *testing.T, reply []byte) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			var size uint32
			_ = binary.Read(conn, binary.BigEndian, &size)
			_, _ = io.CopyN(io.Discard, conn, int64(size))
			if reply != nil {
				_, _ = conn.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(reply))), reply...))
			}
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

func writeKeytab(t *testing.T) string {
	t.Helper()
	keys := keytab.New()
	addErr := keys.AddEntry("alice", "LAB.TEST", "password", time.Now(), 1, etypeID.AES256_CTS_HMAC_SHA1_96)
	encoded, encodeErr := keys.Marshal()
	path := filepath.Join(t.TempDir(), "alice.keytab")
	if err := errors.Join(addErr, encodeErr, os.WriteFile(path, encoded, 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOnlyAKeyThatTheKDCRefusesIsFinal(t *testing.T) {
	revoked := messages.NewKRBError(types.PrincipalName{}, "LAB.TEST", errorcode.KDC_ERR_CLIENT_REVOKED, "")
	refusal, err := revoked.Marshal()
	if err != nil {
		t.Fatal(err)
	}
	login := Login{Keytab: writeKeytab(t), Principal: "alice@LAB.TEST"}
	for _, test := range []struct {
		reply   []byte
		text    string
		isFinal bool
	}{
		{refusal, "Kerberos did not accept alice@LAB.TEST", true},
		{nil, "the KDC cannot be reached", false},
	} {
		useSettings(t, "[libdefaults]\nudp_preference_limit = 1\n[realms]\nLAB.TEST = {\nkdc = "+startKDC(t, test.reply)+"\n}\n")
		err := login.SignIn(httptest.NewRequest(http.MethodGet, "/", nil))
		if err == nil || !strings.Contains(err.Error(), test.text) || errors.Is(err, foreman.ErrSignInRefused) != test.isFinal {
			t.Errorf("got %v, want %q", err, test.text)
		}
	}
}
