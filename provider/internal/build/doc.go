// Package build holds foreman_build_token and foreman_host_ready, which install a host and wait for it.
package build
