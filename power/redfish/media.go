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

	"github.com/stmcginnis/gofish/common"
	"github.com/stmcginnis/gofish/redfish"

	"terraform-provider-foreman/power"
	"terraform-provider-foreman/power/redfish/transport"
)

// drives returns the optical drives of the system, or else of its manager, best first.
func (c *controller) drives(ctx context.Context) ([]drive, error) {
	known, err := c.knownSystem(ctx)
	if err != nil {
		return nil, err
	}
	drives, err := c.opticalDrives(ctx, known.VirtualMedia)
	if err != nil || len(drives) > 0 {
		return drives, err
	}
	bmc, err := c.readManager(ctx, known)
	if err != nil {
		return nil, err
	}
	drives, err = c.opticalDrives(ctx, bmc.VirtualMedia)
	if err == nil && len(drives) == 0 {
		return nil, fmt.Errorf("%w: it shows no virtual CD or DVD drive. Enable virtual media on the BMC, or boot from the network", power.ErrUnsupported)
	}
	return drives, err
}

func (c *controller) opticalDrives(ctx context.Context, link common.Link) ([]drive, error) {
	drives, err := transport.GetAll[drive](ctx, c.client, link)
	if err != nil && !transport.RefusalIn(err).HasStatus(http.StatusNotFound) {
		return nil, fmt.Errorf("reading the virtual drives: %w", err)
	}
	drives = slices.DeleteFunc(drives, func(d drive) bool {
		return len(d.MediaTypes) > 0 && !slices.Contains(d.MediaTypes, redfish.CDMediaType) && !slices.Contains(d.MediaTypes, redfish.DVDMediaType)
	})
	// iDRAC 10 wants its first drive, wherever it lists it.
	slices.SortFunc(drives, func(a, b drive) int { return strings.Compare(a.Link(), b.Link()) })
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
	if err != nil {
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
		err := c.insert(ctx, empty, text, image)
		if !transport.IsUnavailable(err) {
			return c.confirmInsert(ctx, empty, image, err)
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

// insert starts with the image alone, since some BMCs refuse the optional
// parameters, and adds those that a refusal names.
func (c *controller) insert(ctx context.Context, into drive, text string, image *url.URL) error {
	body := redfish.VirtualMediaConfig{Image: text}
	if into.Actions.Insert.Target == "" {
		body.Inserted, body.WriteProtected = true, true
	}
	for {
		var err error
		if into.Actions.Insert.Target == "" {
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
		if !refusal.HasStatus(http.StatusBadRequest) || body == sent {
			return err
		}
	}
}

func (c *controller) confirmInsert(ctx context.Context, into drive, image *url.URL, sendErr error) error {
	_, mounted, err := c.awaitDrive(ctx, into, sendErr == nil, func(d drive) bool { return d.holds(image) })
	if mounted {
		return nil
	}
	return fmt.Errorf("mounting the image: %w. Check that the BMC itself can reach the image's server",
		cmp.Or(sendErr, err, errors.New("the BMC accepted it, but its drive does not show it")))
}

func (c *controller) EjectMedia(ctx context.Context, text string) error {
	image, err := c.parseImage(text)
	if err != nil {
		return err
	}
	drives, err := c.drives(ctx)
	if err != nil {
		return err
	}
	for _, loaded := range drives {
		if loaded.holds(image) {
			if _, err := c.eject(ctx, loaded); err != nil {
				return err
			}
		}
	}
	return nil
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
	}
	// Poll after a refusal too: a drive that is already ejecting refuses the command.
	emptied, empty, err := c.awaitDrive(ctx, loaded, !errors.Is(sendErr, power.ErrUnreachable), func(d drive) bool { return !d.Inserted })
	if empty {
		return emptied, nil
	}
	return drive{}, fmt.Errorf("ejecting the image in %s: %w. Eject it in the BMC's console", c.client.Quote(loaded.Link()),
		cmp.Or(sendErr, err, errors.New("the BMC accepted the command, but its drive still shows the image")))
}

// awaitDrive reads a drive until it is as wanted, or only once if poll is false.
func (c *controller) awaitDrive(ctx context.Context, watched drive, poll bool, wanted func(drive) bool) (drive, bool, error) {
	pace := transport.NewBackoff(c.endpoint.TimeoutOrDefault())
	for {
		var current drive
		if err := c.client.Get(ctx, watched.Link(), &current); err != nil {
			return current, false, err
		}
		if wanted(current) {
			return current, true, nil
		}
		if !poll || pace.Wait(ctx) != nil {
			return current, false, ctx.Err()
		}
	}
}
