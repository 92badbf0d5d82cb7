// Package wipe has foreman_disk_wipe.
package wipe
