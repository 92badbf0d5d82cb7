package ipmi

import (
	"bytes"
	"crypto/aes"
	"slices"

	"github.com/bougou/go-ipmi/pkg/crypto"
	"github.com/bougou/go-ipmi/pkg/protocol"
	"github.com/bougou/go-ipmi/pkg/types"
)

// suite is a cipher suite. Both of those in use encrypt with AES-CBC-128.
type suite struct {
	id        int
	auth      types.AuthAlg
	integrity types.IntegrityAlg
}

var (
	suite17 = suite{17, types.AuthAlg_HMAC_SHA256, types.IntegrityAlg_HMAC_SHA256_128}
	suite3  = suite{3, types.AuthAlg_HMAC_SHA1, types.IntegrityAlg_HMAC_SHA1_96}
)

const (
	rmcpHeaderSize    = 4
	sessionHeaderSize = 12
	classIPMI         = 0x07
	formatRMCPPlus    = 0x06
	consoleAddress    = 0x81
	sealedFlags       = types.PayloadFlagEncrypted | types.PayloadFlagAuthenticated
)

// must is for go-ipmi's cryptography, which fails only on an algorithm or a size
// of key that neither suite has.
func must(result []byte, err error) []byte {
	if err != nil {
		panic(err)
	}
	return result
}

// keys protect the datagrams of one session.
type keys struct {
	suite  suite
	k1, k2 []byte
}

func (k keys) integrityCode(datagram []byte) []byte {
	return must(crypto.SessionIntegrityAuthCode(k.suite.integrity, datagram[rmcpHeaderSize:], k.k1, ""))
}

func (k keys) seal(sessionID, sequence uint32, message []byte) []byte {
	return k.sealPayload(types.PayloadTypeIPMI, sessionID, sequence, message)
}

func (k keys) sealPayload(kind types.PayloadType, sessionID, sequence uint32, message []byte) []byte {
	payload := must(crypto.EncryptAESPayload(message, k.k2, crypto.RandomBytes(aes.BlockSize)))
	return k.sign(protocol.BuildRMCPPlusPacket(uint8(kind), sealedFlags, sessionID, sequence, payload))
}

func (k keys) sign(datagram []byte) []byte {
	padding := types.IntegrityPadLen(sessionHeaderSize, len(datagram)-rmcpHeaderSize-sessionHeaderSize)
	datagram = slices.Concat(datagram, bytes.Repeat([]byte{0xff}, padding), []byte{byte(padding), classIPMI})
	return append(datagram, k.integrityCode(datagram)...)
}

// signed returns the datagram without its integrity code, if that is right.
func (k keys) signed(datagram []byte) ([]byte, bool) {
	codeSize, _ := crypto.IntegrityAuthCodeLen(k.suite.integrity)
	end := len(datagram) - codeSize
	if end < rmcpHeaderSize+sessionHeaderSize {
		return nil, false
	}
	return datagram[:end], crypto.Equal(k.integrityCode(datagram[:end]), datagram[end:])
}

// unsealPayload returns the message in a datagram that was signed with these keys for this session, and its number in the session.
func (k keys) unsealPayload(kind types.PayloadType, sessionID uint32, datagram []byte) (message []byte, sequence uint32, ok bool) {
	datagram, ok = k.signed(datagram)
	if !ok {
		return nil, 0, false
	}
	id, sequence, actual, flags, payload, ok := protocol.ParseRMCPPlusHeader(datagram)
	if !ok || id != sessionID || actual != uint8(kind) {
		return nil, 0, false
	}
	if flags&types.PayloadFlagEncrypted == 0 {
		return slices.Clone(payload), sequence, true
	}
	if len(payload)%aes.BlockSize != 0 { // go-ipmi would panic
		return nil, 0, false
	}
	message, err := crypto.DecryptAESPayload(payload, k.k2)
	return message, sequence, err == nil
}

// loginPayload returns the payload of a login message of one kind. It holds at
// least a tag and a status.
func loginPayload(kind types.PayloadType, datagram []byte) ([]byte, bool) {
	_, _, actual, flags, payload, ok := protocol.ParseRMCPPlusHeader(datagram)
	if !ok || datagram[3] != classIPMI || datagram[4] != formatRMCPPlus || actual != uint8(kind) || flags&sealedFlags != 0 || len(payload) < 2 {
		return nil, false
	}
	return slices.Clone(payload), true
}

// A message outside any session has the header of IPMI 1.5: no authentication,
// sequence and session zero, then the length.
var sessionlessHeader = []byte{0x06, 0x00, 0xff, classIPMI, 0, 0, 0, 0, 0, 0, 0, 0, 0}

func packSessionless(message []byte) []byte {
	return slices.Concat(sessionlessHeader, []byte{byte(len(message))}, message)
}

func unpackSessionless(datagram []byte) ([]byte, bool) {
	start := len(sessionlessHeader) + 1
	if len(datagram) < start || datagram[3] != classIPMI || datagram[4] != 0 {
		return loginPayload(types.PayloadTypeIPMI, datagram) // a BMC may answer in the newer form
	}
	end := start + int(datagram[start-1])
	if end > len(datagram) {
		return nil, false
	}
	return datagram[start:end], true
}

// requestNumbers is how many requests the six bits in a message can tell apart.
const requestNumbers = 64

const requestNumberAt = 4

func packRequest(number uint8, request types.Request) []byte {
	command := request.Command()
	head := []byte{protocol.BMCAddr, uint8(command.NetFn) << 2}
	body := append([]byte{consoleAddress, number << 2, command.ID}, request.Pack()...)
	return slices.Concat(head, []byte{protocol.Checksum(head)}, body, []byte{protocol.Checksum(body)})
}

type reply struct {
	number uint8
	code   types.CompletionCode
	data   []byte
}

func unpackReply(command types.Command, message []byte) (reply, bool) {
	const headerSize = 7
	if len(message) <= headerSize || message[1]>>2 != uint8(command.NetFn)|1 || message[5] != command.ID {
		return reply{}, false
	}
	return reply{number: message[requestNumberAt] >> 2, code: types.CompletionCode(message[6]), data: message[headerSize : len(message)-1]}, true
}
