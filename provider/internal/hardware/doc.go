// Package hardware has what a BMC shows and sets besides the power: foreman_hardware and foreman_bios.
package hardware
