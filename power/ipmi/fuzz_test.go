package ipmi

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/bougou/go-ipmi/pkg/command/app"
	"github.com/bougou/go-ipmi/pkg/command/chassis"
	"github.com/bougou/go-ipmi/pkg/command/storage"
	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/rmcpplus"
	"github.com/bougou/go-ipmi/pkg/types"

	"terraform-provider-foreman/power"
)

const testSession = 7

func testKeys(s suite) keys {
	return keys{suite: s, k1: bytes.Repeat([]byte{1}, 20), k2: bytes.Repeat([]byte{2}, 20)}
}

var statusReply = protocol.BuildIPMIResponse(0, types.CommandGetChassisStatus.ID, 1, 0, []byte{1, 0, 0})

// FuzzDatagram covers what anyone on the network can send.
func FuzzDatagram(f *testing.F) {
	f.Add([]byte{})
	f.Add(packSessionless(protocol.BuildIPMIResponse(6, types.CommandGetChannelAuthCapabilities.ID, 0, 0, []byte{1, 0x80, 4, 2, 0, 0, 0, 0})))
	f.Add(append(slices.Clone(sessionlessHeader), 0xff))
	for _, kind := range []uint8{0x11, 0x13, 0x15} {
		f.Add(protocol.BuildRMCPPlusPacket(kind, 0, 0, 0, []byte{0, 4}))
		f.Add(protocol.BuildRMCPPlusPacket(kind, 0, 0, 0, make([]byte, 8)))
		f.Add(protocol.BuildRMCPPlusPacket(kind, 0, 0, 0, make([]byte, 72)))
	}
	f.Add(protocol.BuildRMCPPlusPacket(0, 0, testSession, 1, statusReply))
	f.Add(keys{suite: suite3, k1: make([]byte, 20), k2: testKeys(suite3).k2}.seal(testSession, 1, statusReply))
	f.Add(keys{suite: suite3, k1: make([]byte, 20), k2: make([]byte, 20)}.seal(testSession, 1, statusReply))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		message, _ := unpackSessionless(datagram)
		if answer, ok := unpackReply(types.CommandGetChannelAuthCapabilities, message); ok {
			offersIPMI2(answer)
		}
		for _, s := range []suite{suite3, suite17} {
			if _, _, ok := testKeys(s).unsealPayload(types.PayloadTypeIPMI, testSession, datagram); ok {
				t.Fatal("accepted a datagram made without the keys")
			}
			for kind, unpack := range map[types.PayloadType]func([]byte) error{
				types.PayloadTypeRmcpOpenSessionResponse: new(rmcpplus.OpenSessionResponse).Unpack,
				types.PayloadTypeRAKPMessage2:            (&rmcpplus.RAKPMessage2{AuthAlg: s.auth}).Unpack,
				types.PayloadTypeRAKPMessage4:            (&rmcpplus.RAKPMessage4{AuthAlg: s.auth}).Unpack,
			} {
				if _, payload, ok := (&handshake{link: new(link)}).replyTo(1, kind, datagram); ok {
					_ = unpack(payload)
				}
			}
		}
	})
}

// FuzzSignedDatagram covers a faulty BMC, which has the keys.
func FuzzSignedDatagram(f *testing.F) {
	for _, size := range []int{0, 15, 16, 17, 32, 33} {
		f.Add(protocol.BuildRMCPPlusPacket(0, sealedFlags, testSession, 1, make([]byte, size)))
	}
	f.Add(protocol.BuildRMCPPlusPacket(0, types.PayloadFlagAuthenticated, testSession+1, 1, statusReply))
	f.Fuzz(func(t *testing.T, datagram []byte) {
		if len(datagram) < rmcpHeaderSize+sessionHeaderSize {
			return
		}
		k := testKeys(suite17)
		message, _, ok := k.unsealPayload(types.PayloadTypeIPMI, testSession, k.sign(datagram))
		if ok && !bytes.Equal(datagram[6:10], []byte{testSession, 0, 0, 0}) {
			t.Fatal("accepted a datagram of another session")
		}
		unpackReply(types.CommandGetChassisStatus, message)
	})
}

// FuzzReply covers every response that is decoded, by go-ipmi too.
func FuzzReply(f *testing.F) {
	for size := range 18 {
		f.Add(bytes.Repeat([]byte{5}, size))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = data[:min(len(data), 900)]
		k := testKeys(suite3)
		sealed := k.seal(testSession, 1, protocol.BuildIPMIResponse(0, types.CommandGetChassisStatus.ID, 9, 0, data))
		message, _, _ := k.unsealPayload(types.PayloadTypeIPMI, testSession, sealed)
		answer, ok := unpackReply(types.CommandGetChassisStatus, message)
		if !ok || answer.number != 9 || !bytes.Equal(answer.data, data) {
			t.Fatalf("% x came out as %+v", data, answer)
		}
		var options chassis.GetSystemBootOptionsParamResponse
		for _, response := range []types.Response{
			&options, new(chassis.GetChassisStatusResponse), new(app.GetDeviceIDResponse), new(app.GetSystemGUIDResponse),
			new(storage.GetFRUInventoryAreaInfoResponse), new(storage.ReadFRUDataResponse),
		} {
			_ = response.Unpack(slices.Clip(answer.data))
		}
		_, _ = unpackBootFlags(options)
	})
}

func inventoryOf(t testing.TB, data []byte) power.Identity {
	identity, err := readInventory(func(offset, size int) ([]byte, error) {
		return slices.Clip(data[min(offset, len(data)):min(offset+size, len(data))]), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return identity
}

// productWithSerial is an inventory whose product area has only a serial number.
func productWithSerial(field ...byte) []byte {
	return slices.Concat([]byte{1, 0, 0, 0, 1, 0, 0, 0, 1, 3, 0, 0xc0, 0xc0, 0xc0, 0xc0}, field, []byte{0xc1}, make([]byte, 16))
}

type inventory struct {
	data []byte
	want power.Identity
}

func inventories(t testing.TB) map[string]inventory {
	pack := func(productSerial string) []byte {
		data, err := types.PackFRU(types.FRUPackConfig{
			Chassis: &types.FRUPackChassis{Serial: "SHARED"},
			Board:   &types.FRUPackBoard{Mfg: "Boards", Product: "B1", Serial: "BOARD-1"},
			Product: &types.FRUPackProduct{Manufacturer: "Acme  ", Name: "R1", Serial: productSerial},
		})
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	return map[string]inventory{
		"product":       {pack("P-1"), power.Identity{Manufacturer: "Acme", Model: "R1", Serial: "P-1"}},
		"placeholder":   {pack("0123456789"), power.Identity{Manufacturer: "Acme", Model: "R1", Serial: "BOARD-1"}},
		"erased":        {data: bytes.Repeat([]byte{0xff}, 64)},
		"empty":         {},
		"cut short":     {data: productWithSerial(0xff, 'A')},
		"binary":        {data: productWithSerial(0x03, 'A', 0x1b, 'B')},
		"erased field":  {data: productWithSerial(0xc2, 0xff, 0xff)},
		"six-bit ASCII": {productWithSerial(0x83, 0x29, 0xdc, 0xa6), power.Identity{Serial: "IPMI"}},
		"Latin-1":       {productWithSerial(0xc2, 'A', 0xe9), power.Identity{Serial: "Aé"}},
	}
}

func TestInventory(t *testing.T) {
	for name, test := range inventories(t) {
		got := inventoryOf(t, test.data)
		if got.Manufacturer != test.want.Manufacturer || got.Model != test.want.Model || got.Serial != test.want.Serial {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func FuzzInventory(f *testing.F) {
	for _, test := range inventories(f) {
		f.Add(test.data)
	}
	for kind := range 256 {
		f.Add(slices.Concat([]byte{1, 0, 0, 0, 1, 0, 0, 0, 1, 10, 0, byte(kind)}, bytes.Repeat([]byte{0x55}, 80)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		identity := inventoryOf(t, data)
		if text := identity.Manufacturer + identity.Model + identity.Serial; !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			t.Fatalf("%q is not fit to show", text)
		}
	})
}
