// Package inventory has the data sources behind the modules. They read what people have typed, and ask no server.
package inventory
