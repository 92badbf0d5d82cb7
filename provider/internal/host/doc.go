// Package host holds foreman_host: the resource, its data sources and its list resource.
package host
