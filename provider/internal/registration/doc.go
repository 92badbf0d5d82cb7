// Package registration holds the resources for machines that register themselves with Foreman.
package registration
