// Package machine holds the resources that act on a machine through its BMC: its power, its restarts and its identity.
package machine
