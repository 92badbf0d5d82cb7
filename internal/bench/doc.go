// Package bench measures the provider against its targets for speed and for load
// on Foreman. "make bench" prints the table. The measures that are counts, and so
// do not depend on the machine, are tests as well.
package bench
