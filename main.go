// Command terraform-provider-foreman is a Terraform provider that takes servers
// from cabled to installed.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"terraform-provider-foreman/internal/migrate"
	"terraform-provider-foreman/provider"
)

// version is set by the linker in a release.
var version = "dev"

func main() {
	if len(os.Args) > 1 && os.Args[1] == "migrate" {
		os.Exit(migrate.Run(os.Args[2:], os.Stdout, os.Stderr))
	}
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "Terraform starts this program itself. To move a configuration over from terraform-coop/foreman:\n\n  terraform-provider-foreman migrate [-write] DIR\n\n")
		flag.PrintDefaults()
	}
	showVersion := flag.Bool("version", false, "print the version and exit")
	debug := flag.Bool("debug", false, "serve until interrupted, for a debugger, and print how Terraform can attach")
	flag.Parse()
	if *showVersion {
		fmt.Println("terraform-provider-foreman", version)
		return
	}
	// The plugin SDK writes trace logs even when the CLI would only discard them.
	if !*debug && os.Getenv("TF_LOG") == "" && os.Getenv("TF_LOG_PROVIDER") == "" {
		for _, logger := range []string{"TF_LOG_SDK", "TF_LOG_SDK_FRAMEWORK", "TF_LOG_SDK_PROTO"} {
			_ = os.Setenv(logger, "off") // it fails only for an invalid name
		}
	}
	options := providerserver.ServeOpts{Address: migrate.Source, Debug: *debug}
	if err := providerserver.Serve(context.Background(), provider.New(version), options); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
