// Package acceptance holds the tests that run the provider under a real Terraform or OpenTofu CLI.
package acceptance
