// Package shared holds what every family of resources needs: the provider data, diagnostics, validators and the bmc attribute.
package shared
