// Command terraform-provider-foreman is a Terraform provider that takes servers
// from cabled to installed.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"terraform-provider-foreman/provider"
)

// version is set by the linker in a release.
var version = "dev"

func main() {
	showVersion := flag.Bool("version", false, "print the version and exit")
	debug := flag.Bool("debug", false, "serve until interrupted, for a debugger, and print how Terraform can attach")
	flag.Parse()
	if *showVersion {
		fmt.Println("terraform-provider-foreman", version)
		return
	}
	options := providerserver.ServeOpts{Address: "terraform.local/metal/foreman", Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
