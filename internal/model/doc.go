// Package model has only a test. It plays random histories against the provider, and judges them by what happens to the machines.
//
// The provider is driven through the plugin protocol by a small imitation of Terraform, in memory and on a simulated clock.
// A history is made from its seed. One that breaks a safety rule is shrunk and printed. To play it again:
//
//	go test ./internal/model -model.seed=N -model.requests
//
// To list every kind of failure in other histories, without stopping at the first:
//
//	go test ./internal/model -model.from=N -model.steps=20000 -model.survey
//
// One history in seven is of a cluster: a rollout with a health check and commands, applied in parallel. Those are
// judged by rules_rollout_test.go as well, and -model.clusters plays only them. The provider's goroutines decide which
// host gets the next turn, so such a history is played several times before it counts as passed in a replay.
//
// Another one in seven has BIOS settings and a BMC account, with the rules of bios_test.go and account_test.go.
// -model.bios plays only those.
// And one retires machines, with those of rules_wipe_test.go. -model.wipes plays only those.
//
// What no reading of Foreman or a BMC could show is listed in evidence_test.go.
package model
