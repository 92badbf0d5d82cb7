// Package releasetest checks that the provider opens what each earlier release stored.
//
// A folder of testdata holds what one release's binary wrote when it was applied to the lab:
//
//	catalog.tf, hosts.tf   the configuration
//	imports.tf             the import blocks that were applied with it
//	applied.tfstate        the state after the last apply, with its private state
//	refreshed.tfstate      the state after a refresh of that
//	foreman.json           each write that Foreman received, and the markers, stamps and claims that it then held
//	resource_types.json    the release's resource types
//
// The tests replay the writes into an empty stand-in, and need neither the old binary nor the git history.
// Release 0.1.0 is commit 217bff5.
//
// Never edit a release's folder or record it again to make a test pass: users hold what it holds.
// To pin a new release, copy the last one's .tf files to a new folder, add what is new, and run:
//
//	FOREMAN_RECORD_RELEASE=0.2.0 make test PACKAGES=./internal/releasetest TESTFLAGS='-run TestRecordRelease'
package releasetest
