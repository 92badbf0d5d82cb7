// Package host holds foreman_host: the resource, its data sources and its list resource.
//
// Its sub-packages are:
//   - field: what a declaration can say, and the planning and mapping that follow from it
//   - hostattr and nicattr: the declarations of the host's and the interfaces' attributes
//   - common: what foreman_host shares with foreman_registered_host
package host
