package foreman

import "testing"

func TestCleanLog(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b[1;31mError:\x1b[0m no\tdisk\x00\x07\r\nnext\u202e\x1b]0;title\x07":    "Error: no disk\nnext",
		"login with bmc-\x1b[0msecret failed":                                       "login with (hidden) failed",
		"curl 'http://foreman/unattended/built?token=0a1b-2c&x=1'":                  "curl 'http://foreman/unattended/built?token=(hidden)&x=1'",
		"rootpw --iscrypted $6$salt$hash":                                           "rootpw --iscrypted (hidden)",
		"rootpw --plaintext hunter2":                                                "rootpw --plaintext (hidden)",
		"d-i passwd/root-password password hunter2":                                 "d-i passwd/root-password password (hidden)",
		"+ echo 'root:hunter2' | /usr/sbin/chpasswd":                                "+ echo 'root:(hidden)| /usr/sbin/chpasswd",
		`register --activationkey="a key" --password hunter2 --org=ACME`:            "register --activationkey=(hidden) --password (hidden) --org=ACME",
		`{"api_key": "abc", "user": "x"} DB_PASSWORD=abc`:                           `{"api_key": (hidden), "user": "x"} DB_PASSWORD=(hidden)`,
		"curl -s -u admin:hunter2 ftp://u:pw@host":                                  "curl -s -u admin:(hidden) ftp://u:(hidden)@host",
		"-H 'Authorization: Bearer a.b.c'":                                          "-H 'Authorization: Bearer (hidden)'",
		"a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n-----END RSA PRIVATE KEY-----\nb": "a\n(hidden)\nb",
		"cut short: -----BEGIN PRIVATE KEY-----\nMII":                               "cut short: (hidden)",
		"Unable to find a match: kernel-x, and no password was set":                 "Unable to find a match: kernel-x, and no password was set",
	} {
		if got := cleanLog(text, []string{"bmc-secret", ""}); got != want {
			t.Errorf("cleanLog(%q) = %q, want %q", text, got, want)
		}
	}
}
