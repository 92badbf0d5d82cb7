package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// This runs only the script's listing, on a made-up /sys. The tests under QEMU run the rest.
func TestWipeScriptPassesOverNoDiskThatMayHoldData(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the script is for Linux")
	}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	sys := t.TempDir()
	check(os.MkdirAll(sys+"/block", 0o700))
	check(os.MkdirAll(sys+"/class/fc_host/host7", 0o700))
	for _, device := range []string{"host0/sda", "host7/sdb", "usb1/host2/sdc", "pci/rssda", "spi/mtdblock0", "ceph/rbd0"} {
		folder := filepath.Join(sys, "devices", device)
		check(os.MkdirAll(folder+"/device", 0o700))
		check(os.WriteFile(folder+"/size", []byte("8\n"), 0o600))
		check(os.WriteFile(folder+"/device/model", []byte("Virtual Disk\n"), 0o600))
		check(os.Symlink(folder, filepath.Join(sys, "block", filepath.Base(device))))
	}
	script, err := os.ReadFile("../../modules/wipe/wipe.sh.erb")
	check(err)
	functions, _, found := strings.Cut(string(script), "\nserial_of()")
	if !found {
		t.Fatal("the script's listing no longer ends at serial_of")
	}
	shell := exec.CommandContext(t.Context(), "sh", "-c", strings.ReplaceAll(functions, "/sys/", sys+"/")+"\nlist_disks\necho \"erase$disks\"")
	shell.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
	got, err := shell.CombinedOutput()
	check(err)
	const want = `skipped|rbd0|a disk on a storage network
failed|rssda is a kind of disk that this script does not know
skipped|sdb|a LUN on a storage network
erase sda
`
	if string(got) != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
