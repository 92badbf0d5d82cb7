// Package qemu holds the tests in which real firmware boots from the network: a
// QEMU guest behind ipmi_sim, installed by "terraform apply".
package qemu
