//go:build unix

// Command meter stands in for a provider. It runs the one in METER_PROGRAM, and
// then adds a line to the file in METER_LOG: its CPU time in nanoseconds, and its
// peak resident memory in bytes.
package main

import (
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"syscall"
)

func main() {
	program := exec.Command(os.Getenv("METER_PROGRAM"))
	program.Stdin, program.Stdout, program.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := program.Run(); err != nil {
		log.Fatal(err)
	}
	state := program.ProcessState
	usage, _ := state.SysUsage().(*syscall.Rusage)
	peak := usage.Maxrss
	if runtime.GOOS != "darwin" {
		peak *= 1024
	}
	file, err := os.OpenFile(os.Getenv("METER_LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err == nil {
		_, err = fmt.Fprintln(file, (state.UserTime() + state.SystemTime()).Nanoseconds(), peak)
	}
	if err != nil {
		log.Fatal(err)
	}
}
