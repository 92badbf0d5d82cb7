// Package safety makes an operator's ordinary mistakes through the real CLI. Its tests judge by the
// machines' disks and power and by Foreman's records, and follow the advice that each refusal gives.
//
// With FOREMAN_TEST_URL, those that need nothing of the stand-in run on a real Foreman. The tests of clones
// then need a compute resource "lab-libvirt" with a user-data image "lab-image", and a compute profile "lab-small".
package safety
