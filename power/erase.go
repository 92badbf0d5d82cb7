package power

import "context"

// ErasableDrive is a drive that its BMC can erase.
type ErasableDrive struct {
	Drive
	// Target is the driver's own name for the command that erases it.
	Target string
}

// DriveEraser is a Controller that can have the machine's drives erase themselves.
type DriveEraser interface {
	// ErasableDrives lists every drive. Its error wraps ErrUnsupported if it finds none, or one that it cannot read or erase.
	ErasableDrives(ctx context.Context) ([]ErasableDrive, error)
	// EraseDrive has its command carried out at most once, and returns nil only if the BMC says that the erase has succeeded.
	// Its error wraps ErrNotCarriedOut only when it is certain that the drive was not touched.
	EraseDrive(ctx context.Context, drive ErasableDrive) error
}
