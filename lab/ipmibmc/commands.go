package ipmibmc

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"runtime"
	"strings"

	"github.com/bougou/go-ipmi/pkg/bmc"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/command/storage"
	"github.com/bougou/go-ipmi/pkg/handlers"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/lab/fault"
)

var controlNames = map[chassis.ChassisControl]string{
	chassis.ChassisControlPowerDown:    "off",
	chassis.ChassisControlPowerUp:      "on",
	chassis.ChassisControlPowerCycle:   "cycle",
	chassis.ChassisControlHardReset:    "reset",
	chassis.ChassisControlSoftShutdown: "soft",
}

var parameterNames = map[types.BootOptionParamSelector]string{
	types.BootOptionParamSelector_BMCBootFlagValidBitClear: "keep-flags",
	types.BootOptionParamSelector_BootFlags:                "flags",
}

func (b *BMC) commands() *handlers.Registry {
	registry := handlers.NewRegistry()
	registry.Use(b.withFaults)
	registry.Use(b.withQuirks)
	registry.Use(b.withCurrentInventory)
	handlers.RegisterAppHandlers(registry)
	handlers.RegisterSessionHandlers(registry)
	handlers.RegisterStorageHandlers(registry)
	handlers.RegisterPayloadHandlers(registry)
	handlers.RegisterUserHandlers(registry)
	for command, answer := range map[types.Command]func([]byte) ([]byte, types.CompletionCode){
		types.CommandGetChassisStatus:     b.chassisStatus,
		types.CommandChassisControl:       b.chassisControl,
		types.CommandGetSystemBootOptions: b.getBootOption,
		types.CommandSetSystemBootOptions: b.setBootOption,
		types.CommandGetSystemGUID:        b.systemGUID,
		types.CommandGetSELEntry:          b.selEntry,
	} {
		registry.RegisterFunc(command, func(_ context.Context, _ *handlers.HandlerContext, request []byte) ([]byte, types.CompletionCode, error) {
			data, code := answer(request)
			return data, code, nil
		})
	}
	return registry
}

// describe names a request as in "get-chassis-status", "chassis-control on" and
// "set-system-boot-options flags". The body is its data in hexadecimal.
func describe(command types.Command, data []byte) fault.Request {
	name := cmp.Or(command.Name, fmt.Sprintf("unknown %02x %02x", uint8(command.NetFn), command.ID))
	request := fault.Request{Path: strings.ReplaceAll(strings.ToLower(name), " ", "-"), Body: hex.EncodeToString(data)}
	if len(data) == 0 {
		return request
	}
	switch command {
	case types.CommandChassisControl:
		request.Path += " " + cmp.Or(controlNames[chassis.ChassisControl(data[0])], "other")
		request.Write = true
	case types.CommandSetSystemBootOptions:
		request.Path += " " + cmp.Or(parameterNames[types.BootOptionParamSelector(data[0])], "other")
		request.Write = true
	case types.CommandSetUsername, types.CommandSetUserAccess, types.CommandSetUserPassword:
		request.Write = true
	case types.CommandCloseSession:
		request.Body = "" // a random session id
	}
	return request
}

// dropRequest leaves a request unanswered. The server answers whatever a handler
// returns, but gives each datagram a goroutine of its own.
func dropRequest() { runtime.Goexit() }

func (b *BMC) withFaults(next handlers.Handler) handlers.Handler {
	return handlers.HandlerFunc(func(ctx context.Context, call *handlers.HandlerContext, request []byte) (data []byte, code types.CompletionCode, err error) {
		answer := b.serve(describe(call.Command, request), func() { data, code, err = next.Handle(ctx, call, request) })
		if answer == noReply || call.Command == types.CommandGetChannelCipherSuites && b.config.Quirks.IgnoresSuiteQuery {
			dropRequest()
		}
		if answer == errorReply {
			return nil, types.CodeUnspecifiedError, nil
		}
		return data, code, err
	})
}

func (b *BMC) withQuirks(next handlers.Handler) handlers.Handler {
	quirks := b.config.Quirks
	return handlers.HandlerFunc(func(ctx context.Context, call *handlers.HandlerContext, request []byte) ([]byte, types.CompletionCode, error) {
		var read storage.ReadFRUDataRequest
		switch command := call.Command; {
		case command == types.CommandGetChannelAuthCapabilities && quirks.OnlyIPMI15:
			return nil, types.CodeRequestDataFieldInvalid, nil
		case command == types.CommandReadFRUData && quirks.MaxFRURead > 0 && read.Unpack(request) == nil && int(read.ReadCount) > quirks.MaxFRURead:
			return nil, types.CodeCannotReturnRequestedDataBytes, nil
		case quirks.NeedsAdministrator && describe(command, request).Write &&
			call.Session != nil && call.Session.PrivilegeLevel < bmc.PrivilegeLevelAdministrator:
			return nil, types.CodeInsufficientPrivilege, nil
		case command.NetFn != types.NetFnAppRequest:
			if code, busy := b.nextBusyAnswer(describe(command, request).Path); busy {
				return nil, code, nil
			}
		}
		return next.Handle(ctx, call, request)
	})
}

func (b *BMC) withCurrentInventory(next handlers.Handler) handlers.Handler {
	return handlers.HandlerFunc(func(ctx context.Context, call *handlers.HandlerContext, request []byte) ([]byte, types.CompletionCode, error) {
		if call.Command.NetFn == types.NetFnStorageRequest {
			if err := b.storeInventory(ctx); err != nil {
				return nil, types.CodeUnspecifiedError, err
			}
		}
		return next.Handle(ctx, call, request)
	})
}

func (b *BMC) nextBusyAnswer(kind string) (types.CompletionCode, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	given := b.busyAnswers[kind]
	if given == len(b.config.Quirks.Busy) {
		return types.CodeOK, false
	}
	b.busyAnswers[kind]++
	return types.CompletionCode(b.config.Quirks.Busy[given]), true
}

func (b *BMC) systemGUID([]byte) ([]byte, types.CompletionCode) {
	if b.config.Quirks.NoIdentity {
		return nil, types.CodeInvalidCommand
	}
	guid := GUID(b.machine.Load())
	return guid[:], types.CodeOK
}
