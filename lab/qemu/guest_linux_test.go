package qemu

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"terraform-provider-foreman/internal/acctest"
	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/power"
)

const (
	program     = "qemu-system-x86_64"
	ovmf        = "/usr/share/ovmf/OVMF.fd"
	guestMAC    = "52:54:00:12:34:56"
	guestSerial = "QEMU-1"
	// foremanInGuest exists only inside QEMU's closed network, which passes it on to loopback.
	foremanInGuest = "10.0.2.100"
	// diskGreeting is what the guest's disk writes to the console when it is booted.
	diskGreeting = "BOOTED-FROM-DISK"
)

// guest is the chassis of a virtual machine, which runs while its power is on.
type guest struct {
	t        *testing.T
	dir      string
	firmware power.Firmware // fixed, because ipmi_sim drops the EFI bit
	// machine gives the BMC the guest's name and serial port.
	machine *machine.Machine
	// disks are QEMU's arguments for the guest's drives. A test may replace them before the first boot.
	disks []string
	// serial is what the guest's firmware shows. The BMC always reports guestSerial.
	serial string

	mu       sync.Mutex
	process  *exec.Cmd
	override machine.Override
	boots    int
}

func newGuest(t *testing.T, firmware power.Firmware, foremanPort string) *guest {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		acctest.SkipForMissingTool(t, "QEMU is not on PATH: install it (apt-get install qemu-system-x86 ipxe-qemu seabios)")
	}
	if _, err := os.Stat(ovmf); err != nil && firmware == power.UEFI {
		acctest.SkipForMissingTool(t, "UEFI firmware for QEMU is missing: install it (apt-get install ovmf)")
	}
	g := &guest{t: t, dir: t.TempDir(), firmware: firmware, serial: guestSerial, machine: machine.New(machine.Config{Name: "guest", Serial: guestSerial})}
	g.disks = []string{"-drive", "if=none,id=disk,format=raw,readonly=on,file=disk.img", "-device", "virtio-blk-pci,drive=disk,bootindex=1"}
	if firmware == power.UEFI {
		g.disks[1] = "if=none,id=disk,format=raw,readonly=on,file=fat:esp"
	}
	for name, content := range map[string]string{
		// What a site's DHCP and TFTP servers hand to every machine.
		"tftp/boot.ipxe": "#!ipxe\nchain http://" + foremanInGuest + "/unattended/iPXE?mac=${mac}\n",
		// QEMU runs this for each connection that the guest makes.
		"relay.sh":        "exec 3<>/dev/tcp/127.0.0.1/" + foremanPort + "\ncat <&3 &\ncat >&3\nkill $! 2>/dev/null\n",
		"disk.img":        bootSector(),
		"esp/startup.nsh": "echo " + diskGreeting + "\r\n",
	} {
		path := filepath.Join(g.dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(content), 0o600))
	}
	t.Cleanup(func() {
		g.PowerOff()
		if t.Failed() {
			t.Logf("the guest's console, in boot %d:\n%s", g.bootCount(), g.console())
		}
	})
	return g
}

// bootSector is a program that writes diskGreeting to the serial port and halts.
func bootSector() string {
	// The BIOS writes the rest of its own text from a timer.
	code := []byte{0xfa, 0xba, 0xf8, 0x03} // cli; mov dx, 0x3f8
	for _, letter := range []byte(diskGreeting) {
		code = append(code, 0xb0, letter, 0xee) // mov al, letter; out dx, al
	}
	code = append(code, 0xf4, 0xeb, 0xfd) // hlt; jmp back
	disk := make([]byte, 1<<20)
	copy(disk, code)
	copy(disk[510:], "\x55\xaa")
	return string(disk)
}

func (g *guest) arguments() []string {
	arguments := slices.Clone(g.disks)
	if g.firmware == power.UEFI {
		arguments = append(arguments, "-bios", ovmf)
	}
	// With strict=on, the firmware boots only the devices that have an index.
	nic := "virtio-net-pci,netdev=lan,mac=" + guestMAC
	if g.override.Device == machine.Network {
		nic += ",bootindex=0"
	}
	return append(arguments,
		"-accel", "tcg", "-m", "256", "-nodefaults", "-display", "none", "-boot", "strict=on", "-smbios", "type=1,serial="+g.serial,
		// A restart ends QEMU too, so that the next boot has no one-time device. The monitor tells it from a power-off.
		"-no-reboot", "-chardev", "socket,id=monitor,fd=3", "-mon", "monitor,mode=control",
		// Without graphics, the BIOS copies its screen to the serial port.
		"-machine", "graphics=off", "-chardev", "stdio,id=console,logfile="+g.consoleFile(), "-serial", "chardev:console",
		"-netdev", "user,id=lan,restrict=on,ipv6=off,tftp=tftp,bootfile=boot.ipxe,guestfwd=tcp:"+foremanInGuest+":80-cmd:bash relay.sh",
		"-device", nic,
	)
}

func (g *guest) consoleFile() string { return fmt.Sprintf("console-%d.log", g.boots) }

// hasPrinted reports whether the latest boot has written a text to the serial port.
func (g *guest) hasPrinted(text string) bool { return strings.Contains(g.console(), text) }

func (g *guest) console() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	console, _ := os.ReadFile(filepath.Join(g.dir, g.consoleFile())) // QEMU has yet to create it
	return string(console)
}

func (g *guest) bootCount() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.boots
}

func (g *guest) IsOn() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.process != nil
}

func (g *guest) PowerOn() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.process == nil {
		g.boot()
	}
}

func (g *guest) boot() {
	g.boots++
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		g.t.Errorf("making QEMU's monitor: %v", err)
		return
	}
	monitor, childEnd := os.NewFile(uintptr(ends[0]), "monitor"), os.NewFile(uintptr(ends[1]), "monitor")
	defer func() { _ = childEnd.Close() }()
	process := exec.Command(program, g.arguments()...)
	process.Dir, process.Stdout, process.Stderr, process.ExtraFiles = g.dir, &g.machine.Console, os.Stderr, []*os.File{childEnd}
	process.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := process.Start(); err != nil {
		g.t.Errorf("starting QEMU: %v", err)
		_ = monitor.Close()
		return
	}
	g.process, g.override = process, machine.Override{}
	go g.follow(process, monitor)
}

// follow carries out a restart or a power-off that the guest itself asks for.
func (g *guest) follow(process *exec.Cmd, monitor *os.File) {
	// Either fails only if QEMU has been killed.
	_, _ = monitor.WriteString(`{"execute": "qmp_capabilities"}`)
	events, _ := io.ReadAll(monitor)
	_ = monitor.Close()

	g.mu.Lock()
	defer g.mu.Unlock()
	if g.process != process {
		return
	}
	g.stop()
	if strings.Contains(string(events), `"guest-reset"`) {
		g.boot()
	}
}

func (g *guest) PowerOff() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.stop()
}

func (g *guest) stop() {
	if g.process != nil {
		_ = g.process.Process.Kill() // it may have ended by itself
		_ = g.process.Wait()
		g.process = nil
	}
}

// Shutdown does nothing, since nothing in the guest listens for the power button.
func (g *guest) Shutdown() {}

func (g *guest) Reset() {
	if g.IsOn() {
		g.PowerOff()
		g.PowerOn()
	}
}

func (g *guest) SetOverride(override machine.Override) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.override = override
}

func (g *guest) Override() machine.Override {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.override
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
