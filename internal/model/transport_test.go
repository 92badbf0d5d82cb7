package model

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"terraform-provider-foreman/lab/fault"
)

// This file is the network between the provider and Foreman.

const foremanServer = "foreman"

var errDead = errors.New("the process has ended")

func (p *process) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		body = must(io.ReadAll(request.Body))
	}
	p.w.mu.Lock()
	defer p.w.mu.Unlock()
	ctx := request.Context()
	op := p.operationOf(ctx)
	if p.travel(op); p.dead {
		return nil, errDead
	}
	sent := fault.Request{
		Server: foremanServer, Method: request.Method, Path: request.URL.RequestURI(), Body: string(body), Write: request.Method != http.MethodGet,
	}
	serve := func(body string) *httptest.ResponseRecorder {
		arrived := httptest.NewRequest(sent.Method, sent.Path, strings.NewReader(body))
		arrived.Header = request.Header
		return p.w.serve(p.config.foreman, op, arrived, body)
	}

	reply := httptest.NewRecorder()
	chosen := p.send(op, sent)
	switch chosen {
	case fault.Refused:
	case fault.ServerError:
		http.Error(reply, "Service Unavailable", http.StatusServiceUnavailable)
	case fault.DoneButError:
		serve(sent.Body)
		http.Error(reply, "Internal Server Error", http.StatusInternalServerError)
	case fault.Late:
		p.later(op, sent, func() { serve(sent.Body) })
		p.w.unlocked(func() { <-ctx.Done() })
	case misleading:
		http.Error(reply, `{"message": "Organization with id 9 not found"}`, http.StatusNotFound)
	case dropped:
		if sent.Method == http.MethodPut && commandOf(sent) == "" {
			sent.Body = `{"host": {"unknown": 1}, "parameter": {"unknown": 1}}`
		}
		fallthrough
	default:
		reply = serve(sent.Body)
	}
	if command := commandOf(sent); command == powerOn && chosen == misleading {
		op.mayHaveStarted = false
	} else if command == readState && op.record != nil && op.record.vm() != nil {
		op.notePower(op.record.vm(), chosen == fault.None || chosen == dropped)
	}

	switch {
	case p.dead:
		return nil, errDead
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case chosen == fault.Refused || chosen == fault.ReplyLost:
		return nil, io.ErrUnexpectedEOF
	}
	return reply.Result(), nil
}

// commandOf says what a request asks of a machine, through its BMC or through Foreman's power API. It is empty for any other request.
func commandOf(request fault.Request) string {
	path, _, _ := strings.Cut(request.Path, "?")
	switch {
	case request.Server != foremanServer:
		return request.Path
	case !strings.HasSuffix(path, "/power"):
		return ""
	case !request.Write:
		return readState
	case strings.Contains(request.Body, `"on"`):
		return powerOn
	default:
		return forceOff
	}
}

func isArm(request fault.Request) bool    { return strings.Contains(request.Body, `"build":true`) }
func isDisarm(request fault.Request) bool { return strings.Contains(request.Body, `"build":false`) }
