package provider

import (
	"context"
	"fmt"
	"os"
	"runtime"

	"github.com/hashicorp/terraform-plugin-log/tflog"
)

// envProgress names a file that gets the counts of a long wait, in place of the terminal.
const envProgress = "FOREMAN_PROGRESS"

// showCounts writes a line where a person sees it. The CLI shows nothing that a provider prints, or that a resource says before it returns.
func showCounts(ctx context.Context, line string) {
	tflog.Info(ctx, line)
	destination, flags := os.Getenv(envProgress), os.O_WRONLY|os.O_APPEND
	switch {
	case destination != "":
		flags |= os.O_CREATE
	case runtime.GOOS == "windows":
		destination = "CONOUT$"
	default:
		destination = "/dev/tty"
	}
	file, err := os.OpenFile(destination, flags, 0o600)
	if err != nil {
		tflog.Debug(ctx, "The counts go only to this log: "+err.Error())
		return
	}
	defer func() { _ = file.Close() }()
	_, _ = fmt.Fprintln(file, "foreman:", line) // the log has it too
}
