// Package record turns the declaration of a Foreman record type into a resource and a data source.
//
// A Kind lists the type's fields and its special cases. Plan, create, read, update, delete, import and
// state upgrade are written once, here, and each type of Field compares, reads and writes its own value.
// The declarations are in package catalog. Those of a Foreman plugin belong in a package beside it.
//
// One rule holds for every field: the state has only what the configuration sets. An attribute that
// was never set is left alone in Foreman, and one that is removed from the configuration is cleared.
package record
