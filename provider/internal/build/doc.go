// Package build holds foreman_build_token, which installs a host, and foreman_host_ready and foreman_hosts_ready, which wait for that.
package build
