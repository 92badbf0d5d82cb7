package redfish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"terraform-provider-foreman/internal/backoff"
	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// insertTries is how often an insert is sent that fails with HTTP 500 and leaves the drive empty, as on Dell's just after an eject.
const insertTries = 4

// checkVirtualCDBoots refuses iDRAC 7 and 8, and iDRAC 9 below 6.00, whose boot target Cd is the physical drive.
func (c *controller) checkVirtualCDBoots(ctx context.Context, current *system) error {
	const firstGoodVersion, firstIDRAC10Generation = 6, 17
	if !current.isDell() {
		return nil
	}
	bmc, err := c.readManager(ctx, current)
	if err != nil {
		return fmt.Errorf("reading the iDRAC's version, which decides whether it can boot an ISO: %w", err)
	}
	version, generation := leadingNumber(bmc.FirmwareVersion.Text), leadingNumber(bmc.Model.Text) // such as 2.65.65.65 and "12G Monolithic"
	if version == 0 || version >= firstGoodVersion || generation >= firstIDRAC10Generation {
		return nil
	}
	return fmt.Errorf("%w: on iDRAC firmware %s, Redfish boots the physical CD drive and not the virtual one. "+
		"Update an iDRAC 9 to 6.00 or later, or boot from the network", power.ErrUnsupported, c.client.Quote(bmc.FirmwareVersion.Text))
}

func leadingNumber(text string) (number int) {
	_, _ = fmt.Sscanf(text, "%d", &number) // zero if there is none
	return number
}

// drives returns the optical drives of the system, or else of its manager, best first.
// With the error of what could not be read, it returns the drives that could.
func (c *controller) drives(ctx context.Context) ([]drive, error) {
	known, err := c.knownSystem(ctx)
	if err != nil {
		return nil, err
	}
	drives, ownErr := c.opticalDrives(ctx, known.VirtualMedia)
	if len(drives) > 0 || errors.Is(ownErr, power.ErrUnreachable) {
		return drives, ownErr
	}
	bmc, err := c.readManager(ctx, known)
	if err != nil {
		return nil, cmp.Or(ownErr, err)
	}
	drives, err = c.opticalDrives(ctx, bmc.VirtualMedia)
	if len(drives) > 0 {
		return drives, err
	}
	return nil, cmp.Or(ownErr, err,
		fmt.Errorf("%w: it shows no virtual CD or DVD drive. Enable virtual media on the BMC, or boot from the network", power.ErrUnsupported))
}

func (c *controller) opticalDrives(ctx context.Context, link common.Link) ([]drive, error) {
	drives, err := transport.GetAll[drive](ctx, c.client, link)
	drives = slices.DeleteFunc(drives, func(d drive) bool {
		return len(d.MediaTypes) > 0 && !slices.Contains(d.MediaTypes, redfish.CDMediaType) && !slices.Contains(d.MediaTypes, redfish.DVDMediaType)
	})
	// iDRAC 10 wants its first drive, wherever it lists it.
	slices.SortFunc(drives, func(a, b drive) int { return strings.Compare(a.Link(), b.Link()) })
	if err != nil && !transport.RefusalIn(err).HasStatus(http.StatusNotFound) {
		return drives, fmt.Errorf("reading the virtual drives: %w", err)
	}
	return drives, nil
}

func (c *controller) parseImage(text string) (*url.URL, error) {
	image, err := url.Parse(text)
	if err != nil || image.Host == "" {
		return nil, errors.New("the address of the image is not a URL with a host")
	}
	password, _ := image.User.Password()
	c.client.Redact(text, password, image.RawQuery)
	if password != "" {
		c.client.Redact(image.User.String())
	}
	for _, values := range image.Query() {
		// Shorter values are not signatures, and hiding them would make the message unreadable.
		c.client.Redact(slices.DeleteFunc(values, func(value string) bool { return len(value) < 8 })...)
	}
	return image, nil
}

// holds ignores the login and the query, which BMCs hide, and accepts a bare file name.
func (d drive) holds(image *url.URL) bool {
	shown, err := url.Parse(d.Image)
	if err != nil || !d.Inserted {
		return false
	}
	return strings.EqualFold(shown.Hostname(), image.Hostname()) && shown.Path == image.Path || d.Image == path.Base(image.Path)
}

func (c *controller) InsertMedia(ctx context.Context, text string) error {
	image, err := c.parseImage(text)
	if err != nil {
		return err
	}
	drives, err := c.drives(ctx)
	if len(drives) == 0 {
		return err
	}
	// Even the same image is ejected first: a drive can still show one that is gone.
	for index, loaded := range drives {
		if loaded.Inserted {
			drives[index], err = c.eject(ctx, loaded)
			if err != nil {
				return err
			}
		}
	}
	var reason error
	for _, empty := range drives {
		refused, err := c.mount(ctx, empty, text, image)
		if !refused {
			return err
		}
		if reason == nil || transport.RefusalIn(reason).HasStatus(http.StatusMethodNotAllowed) {
			reason = err
		}
	}
	switch {
	case transport.RefusalIn(reason).HasStatus(http.StatusMethodNotAllowed):
		return fmt.Errorf("%w: none of its virtual drives takes an image through Redfish. Boot from the network", power.ErrUnsupported)
	case transport.RefusalIn(reason).HasStatus(http.StatusBadRequest) && strings.ContainsAny(text, "?="):
		return fmt.Errorf("mounting the image: %w. Some BMCs take no ? or = in the URL: serve the image without them", reason)
	default:
		return fmt.Errorf("mounting the image: %w", reason)
	}
}

// mount reports whether the drive refused the image, so that another may be tried.
func (c *controller) mount(ctx context.Context, into drive, text string, image *url.URL) (refused bool, err error) {
	pace := backoff.Backoff{First: c.endpoint.TimeoutOrDefault() / 10, Max: c.endpoint.TimeoutOrDefault() / 2}
	for try := 1; ; try++ {
		// Some BMCs answer only when they have fetched the image.
		sendErr := c.client.Slowly(func() error { return c.insert(ctx, into, text, image) })
		if transport.IsUnavailable(sendErr) {
			return true, sendErr
		}
		again := transport.RefusalIn(sendErr).HasStatus(http.StatusInternalServerError) && try < insertTries && pace.Wait(ctx) == nil
		var limit time.Duration
		if sendErr == nil {
			limit = c.client.NotReadyTimeout()
		}
		shown, mounted, err := c.awaitDrive(ctx, into, limit, func(d drive) bool { return d.holds(image) })
		if mounted {
			return false, nil
		}
		if !again || err != nil || shown.Inserted {
			return false, fmt.Errorf("mounting the image: %w. Check that the BMC itself can reach the image's server",
				cmp.Or(sendErr, err, errors.New("the BMC accepted it, but its drive does not show it")))
		}
	}
}

// insert starts with the parameters that most drives of its kind take. It adds those that a
// refusal names, and tries once with the flags the other way: some BMCs need them, and some refuse them.
func (c *controller) insert(ctx context.Context, into drive, text string, image *url.URL) error {
	byPatch := into.Actions.Insert.Target == ""
	body := redfish.VirtualMediaConfig{Image: text, Inserted: byPatch, WriteProtected: byPatch}
	for {
		var err error
		if byPatch {
			err = c.client.Patch(ctx, into.Resource, body)
		} else {
			err = c.client.Post(ctx, into.Actions.Insert.Target, body)
		}
		refusal, sent := transport.RefusalIn(err), body
		if refusal.Mentions("TransferProtocolType") {
			body.TransferProtocolType = redfish.TransferProtocolType(strings.Replace(strings.ToUpper(image.Scheme), "SMB", "CIFS", 1))
		}
		if refusal.Mentions("TransferMethod") {
			body.TransferMethod = redfish.StreamTransferMethod
		}
		if refusal.Mentions("UserName", "Password") {
			// The image server's login, never the BMC's. DGX wants one even for a public image.
			password, _ := image.User.Password()
			body.UserName, body.Password = cmp.Or(image.User.Username(), "none"), cmp.Or(password, "none")
		}
		if body == sent && (byPatch || refusal.Mentions("Inserted", "WriteProtected")) {
			body.Inserted, body.WriteProtected = !byPatch, !byPatch
		}
		if !refusal.HasStatus(http.StatusBadRequest) || body == sent {
			return err
		}
	}
}

func (c *controller) EjectMedia(ctx context.Context, text string) error {
	image, err := c.parseImage(text)
	if err != nil {
		return err
	}
	drives, unread := c.drives(ctx)
	for _, loaded := range drives {
		if loaded.holds(image) {
			if _, err := c.eject(ctx, loaded); err != nil {
				return err
			}
			unread = nil
		}
	}
	return unread
}

// eject returns the drive once it is seen empty.
func (c *controller) eject(ctx context.Context, loaded drive) (drive, error) {
	var sendErr error
	if target := loaded.Actions.Eject.Target; target != "" {
		sendErr = c.client.Post(ctx, target, struct{}{}) // iLO refuses a request without a body
	} else {
		sendErr = c.client.Patch(ctx, loaded.Resource, struct {
			Image    *string
			Inserted bool
		}{})
		if transport.RefusalIn(sendErr).HasStatus(http.StatusBadRequest) {
			sendErr = c.client.Patch(ctx, loaded.Resource, struct{ Image *string }{}) // iLO 4 refuses Inserted
		}
	}
	// Poll after a refusal too: a drive that is already ejecting refuses the command.
	var limit time.Duration
	if !errors.Is(sendErr, power.ErrUnreachable) {
		limit = c.endpoint.TimeoutOrDefault()
	}
	emptied, empty, err := c.awaitDrive(ctx, loaded, limit, func(d drive) bool { return !d.Inserted })
	if empty {
		return emptied, nil
	}
	return drive{}, fmt.Errorf("ejecting the image in %s: %w. Eject it in the BMC's console", c.client.Quote(loaded.Link()),
		cmp.Or(sendErr, err, errors.New("the BMC accepted the command, but its drive still shows the image")))
}

// awaitDrive reads a drive until it is as wanted, or only once if the limit is zero.
func (c *controller) awaitDrive(ctx context.Context, watched drive, limit time.Duration, wanted func(drive) bool) (drive, bool, error) {
	pace := transport.NewBackoff(limit)
	for {
		var current drive
		if err := c.client.Get(ctx, watched.Link(), &current); err != nil {
			return current, false, err
		}
		if wanted(current) {
			return current, true, nil
		}
		if limit == 0 || pace.Wait(ctx) != nil {
			return current, false, ctx.Err()
		}
	}
}
