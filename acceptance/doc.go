// Package acceptance holds the tests that run the provider under a real Terraform or OpenTofu CLI.
// Each file is named after what it tests, and helper_*_test.go hold what they share.
// CI runs every test on Terraform, and those named TestAcc* on OpenTofu too.
// "make test-live" runs them on a real Foreman, but for those in needStandIn.
//
// # Safety
//
// The safety tests make an operator's ordinary mistakes. They check the machines' disks and power and Foreman's
// records, and follow the advice that each refusal gives.
//
// # Earlier releases
//
// The release tests check that the provider opens what each earlier release stored.
// A folder of testdata/releases holds what one release's binary wrote when it was applied to the lab:
//
//	catalog.tf, hosts.tf   the configuration
//	imports.tf             the import blocks that were applied with it
//	applied.tfstate        the state after the last apply, with its private state
//	refreshed.tfstate      the state after a refresh of that
//	foreman.json           each write that Foreman received, and the provider's own host parameters after the last
//	resource_types.json    the release's resource types
//
// The tests replay the writes into an empty stand-in, and need neither the old binary nor the git history.
// Release 0.1.0 is commit 217bff5. testdata/rack-0.1.0 is its modules/rack, from which a test upgrades.
//
// Never edit a release's folder or record it again to make a test pass: users hold what it holds.
// To pin a new release, copy the last one's .tf files to a new folder, add what is new, and run:
//
//	FOREMAN_RECORD_RELEASE=0.2.0 make test PACKAGES=./acceptance TESTFLAGS='-run TestRecordRelease'
package acceptance
