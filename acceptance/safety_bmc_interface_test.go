package acceptance

import (
	"fmt"
	"math/rand/v2"
	"net"
	"strings"
	"testing"

	"terraform-provider-foreman/lab/testlab"
)

// listenOnIPMIPort passes datagrams between port 623 of a loopback address, which it returns, and a node's BMC.
// A BMC interface in Foreman has no port.
func listenOnIPMIPort(t *testing.T, node *testlab.Node) string {
	ip := net.IPv4(127, 62, byte(rand.IntN(256)), byte(1+rand.IntN(254)))
	front, err := net.ListenUDP("udp", &net.UDPAddr{IP: ip, Port: 623})
	if err != nil {
		t.Skipf("cannot listen on the IPMI port: %v", err)
	}
	t.Cleanup(func() { _ = front.Close() })
	go func() {
		backs := map[string]net.Conn{}
		buffer := make([]byte, 2048)
		for {
			size, client, err := front.ReadFromUDP(buffer)
			if err != nil {
				break
			}
			back := backs[client.String()]
			if back == nil {
				back, err = net.Dial("udp", strings.TrimPrefix(node.BMC.Address(), "ipmi://"))
				if err != nil {
					continue
				}
				backs[client.String()] = back
				go passReplies(back, front, client)
			}
			_, _ = back.Write(buffer[:size])
		}
		for _, back := range backs {
			_ = back.Close()
		}
	}()
	return ip.String()
}

func passReplies(back net.Conn, front *net.UDPConn, client *net.UDPAddr) {
	buffer := make([]byte, 2048)
	for {
		size, err := back.Read(buffer)
		if err != nil {
			return
		}
		_, _ = front.WriteToUDP(buffer[:size], client)
	}
}

func TestAccFirstPlanChecksAMachineThroughItsBMCInterface(t *testing.T) {
	r := startRackWithTokens(t, testlab.Options{Machines: 1, BMC: testlab.IPMI})
	node := r.Node("node01")
	r.Hosts[0].MAC = ""
	r.Hosts[0].BMCAddress = ""
	r.Hosts[0].Arguments = fmt.Sprintf(`interfaces = {
  eno1 = { mac = %q, primary = true, provision = true }
  bmc  = { type = "bmc", managed = false, ip = %q }
}`, node.MAC, listenOnIPMIPort(t, node))
	r.write()
	node.PowerOn()
	r.expectRefused("node01", "in use", "turn it off")

	node.PowerOff()
	r.install().Expect("overwrites its disks")
	r.ExpectInstalls(map[string]int{"node01": 1})
}
