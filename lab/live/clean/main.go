// Command clean deletes what killed runs of the live tests have left in the Foreman that FOREMAN_TEST_URL names.
package main

import (
	"log"

	"terraform-provider-foreman/lab/live"
)

func main() {
	log.SetFlags(0)
	if err := live.SweepAll(live.ConfigFromEnvironment()); err != nil {
		log.Fatal(err)
	}
}
