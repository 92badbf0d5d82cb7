// Command lab runs a simulated rack and a stand-in Foreman on loopback, until it is signalled.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"time"

	"terraform-provider-foreman/lab/machine"
	"terraform-provider-foreman/lab/redfishbmc"
	"terraform-provider-foreman/lab/testlab"
)

func main() {
	startup := &machine.Startup{}
	options := testlab.Options{BMC: testlab.Mixed, Startup: startup}
	flag.IntVar(&options.Machines, "machines", 4, "number of machines")
	flag.Func("bmc", "`kind` of BMC: ipmi, ipmi_sim, redfish, or mixed for ipmi and redfish in turn (default mixed)", options.BMC.Set)
	flag.DurationVar(&options.InstallTime, "install-time", 5*time.Second, "how long an install takes")
	biosTime := flag.Duration("bios-time", 2*time.Second, "how long firmware takes to apply staged BIOS settings")
	flag.DurationVar(&startup.FinishTime, "finish-time", time.Second, "how long an installer runs after it has reported to Foreman")
	flag.DurationVar(&startup.BootTime, "boot-time", 2*time.Second, "how long an installed system takes to answer on its health port")
	flag.BoolVar(&startup.InstallerAnswers, "installer-answers", false, "make installers answer on the health port too")
	flag.Func("check-in", "`kind` of upload that a system sends Foreman once it is up: report or facts (default neither)", options.CheckIn.Set)
	flag.Func("broken", "`machines` that install but never boot, such as node03,node07", appendNames(&options.Broken))
	flag.Func("break-reinstall", "`machines` that do not boot after their first reinstall", appendNames(&options.BreakReinstall))
	flag.BoolVar(&options.RedfishTLS, "tls", false, "serve Redfish over TLS, and add bmc_ca_certificate to the variables")
	flag.BoolVar(&options.Empty, "empty", false, "start Foreman with no host group, subnet or operating system")
	flag.BoolVar(&options.VMs, "vms", false, "give Foreman hypervisors, images and Puppet classes too")
	flag.StringVar(&options.Katello, "katello", "", "give Foreman this `release` of Katello, such as 4.14.0 or 5.0.0")
	flag.BoolVar(&options.Plugins, "plugins", false, "give Foreman remote execution, webhooks, discovery, and the Puppet class ntp")
	flag.BoolVar(&options.RealReplyTimes, "real-reply-times", false, "make Foreman as slow as a real one")
	flag.IntVar(&options.OtherHosts, "other-hosts", 0, "number of unrelated hosts that Foreman starts with")
	dir := flag.String("dir", ".", "`folder` for lab.auto.tfvars.json and events.jsonl")
	flag.Parse()
	options.EachMachine = func(config *machine.Config) { config.BIOSTime = *biosTime }
	options.EachRedfish = func(config *redfishbmc.Config) { config.Quirks.BIOS = redfishbmc.BIOSJobs }

	var err error
	switch {
	case flag.NArg() > 0:
		err = fmt.Errorf("unexpected argument %q; see lab -help", flag.Arg(0))
	case !regexp.MustCompile(`^([45]\.\d+(\.\d+)?)?$`).MatchString(options.Katello):
		err = errors.New("-katello takes a release, such as 4.14.0 or 5.0.0")
	case options.InstallTime < 0:
		err = errors.New("-install-time cannot be negative")
	case startup.FinishTime < 0 || startup.BootTime < 0 || *biosTime < 0:
		err = errors.New("-bios-time, -finish-time and -boot-time cannot be negative")
	default:
		err = run(options, *dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "lab:", err)
		os.Exit(1)
	}
}

func appendNames(names *[]string) func(string) error {
	return func(list string) error {
		*names = append(*names, strings.Split(list, ",")...)
		return nil
	}
}

func run(options testlab.Options, dir string) error {
	signalled, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()

	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	// Scripts take the file as the sign that the lab is up, so an earlier run's must go first.
	variablesFile := filepath.Join(dir, "lab.auto.tfvars.json")
	if err := os.Remove(variablesFile); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	events, err := os.Create(filepath.Join(dir, "events.jsonl"))
	if err != nil {
		return err
	}
	defer func() { _ = events.Close() }()
	options.Events = events

	running, err := testlab.Start(options)
	if err != nil {
		return err
	}
	defer running.Close()
	if err := writeAtomically(variablesFile, running.Variables()); err != nil {
		return err
	}
	fmt.Printf("Foreman is at %s, with %d machines beside it. Variables are in %s.\n", running.URL, len(running.Nodes), variablesFile)
	<-signalled.Done()
	return nil
}

func writeAtomically(path string, variables testlab.Variables) error {
	text, err := json.MarshalIndent(variables, "", "  ")
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", append(text, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
