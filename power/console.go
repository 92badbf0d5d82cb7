package power

import (
	"context"
	"errors"
	"io"
)

var (
	// ErrConsoleInUse means that another session has the serial console.
	ErrConsoleInUse = errors.New("someone else is viewing the console")
	// ErrConsoleClosed means that the BMC has ended the connection, as it does when another viewer takes over.
	ErrConsoleClosed = errors.New("the BMC closed the console")
)

// Console is a read-only connection to a machine's serial console. It is not safe for concurrent use.
type Console interface {
	// Copy writes what the machine prints to w, until the connection is lost or ctx ends. It always returns the reason.
	Copy(ctx context.Context, w io.Writer) error
	// Close frees the console and logs out.
	Close() error
}
