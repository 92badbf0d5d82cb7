// Command terraform-provider-foreman is a Terraform provider that takes servers
// from cabled to installed.
package main

import (
	"flag"
	"fmt"
	"os"

	"terraform-provider-foreman/internal/migrate"
	"terraform-provider-foreman/internal/serve"
	"terraform-provider-foreman/provider"
)

// version is set by the linker in a release.
var version = "dev"

const usage = `Terraform starts this program itself. To migrate a configuration from terraform-coop/foreman:

  terraform-provider-foreman migrate [-write] DIR

`

func main() {
	if len(os.Args) > 1 && os.Args[1] == "migrate" {
		os.Exit(migrate.Run(os.Args[2:], os.Stdout, os.Stderr))
	}
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, usage)
		flag.PrintDefaults()
	}
	showVersion := flag.Bool("version", false, "print the version and exit")
	debug := flag.Bool("debug", false, "serve until interrupted, for a debugger, and print how Terraform can attach")
	flag.Parse()
	if *showVersion {
		fmt.Println("terraform-provider-foreman", version)
		return
	}
	if err := serve.Provider(migrate.Source, provider.New(version)(), *debug); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
