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
	if drives, err = c.opticalDrives(ctx, bmc.VirtualMedia); err == nil && len(drives) == 0 {
		return nil, fmt.Errorf("%w: it shows no virtual CD or DVD drive. Enable virtual media on the BMC, or boot from the network", power.ErrUnsupported)
	}
	return drives, err
}

func (c *controller) opticalDrives(ctx context.Context, link common.Link) ([]drive, error) {
	drives, err := getAll[drive](ctx, c.client, link)
	if err != nil && !refusalIn(err).is(http.StatusNotFound) {
		return nil, fmt.Errorf("reading the virtual drives: %w", err)
	}
	drives = slices.DeleteFunc(drives, func(d drive) bool {
		return len(d.MediaTypes) > 0 && !slices.Contains(d.MediaTypes, redfish.CDMediaType) && !slices.Contains(d.MediaTypes, redfish.DVDMediaType)
	})
	// iDRAC 10 wants its first drive, wherever it lists it.
	slices.SortFunc(drives, func(a, b drive) int { return strings.Compare(a.link, b.link) })
	return drives, nil
}

func (c *controller) parseImage(text string) (*url.URL, error) {
	image, err := url.Parse(text)
	if err != nil || image.Host == "" {
		return nil, errors.New("the address of the image is not a URL with a host")
	}
	password, _ := image.User.Password()
	c.hide(text, password, image.RawQuery)
	if password != "" {
		c.hide(image.User.String())
	}
	for _, values := range image.Query() {
		// Shorter values are no signatures, and hiding them would shred the message.
		c.hide(slices.DeleteFunc(values, func(value string) bool { return len(value) < 8 })...)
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
	// Even the same image goes out first: a drive can still show one that is gone.
	for index, loaded := range drives {
		if loaded.Inserted {
			if drives[index], err = c.eject(ctx, loaded); err != nil {
				return err
			}
		}
	}
	var reason error
	for _, empty := range drives {
		err := c.insert(ctx, empty, text, image)
		if !absent(err) {
			return c.confirmInsert(ctx, empty, image, err)
		}
		if reason == nil || refusalIn(reason).is(http.StatusMethodNotAllowed) {
			reason = err
		}
	}
	switch {
	case refusalIn(reason).is(http.StatusMethodNotAllowed):
		return fmt.Errorf("%w: none of its virtual drives takes an image through Redfish. Boot from the network", power.ErrUnsupported)
	case refusalIn(reason).is(http.StatusBadRequest) && strings.ContainsAny(text, "?="):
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
			err = c.patch(ctx, into.resource, body)
		} else {
			err = c.post(ctx, into.Actions.Insert.Target, body)
		}
		answer, sent := refusalIn(err), body
		if answer.mentions("TransferProtocolType") {
			body.TransferProtocolType = redfish.TransferProtocolType(strings.Replace(strings.ToUpper(image.Scheme), "SMB", "CIFS", 1))
		}
		if answer.mentions("TransferMethod") {
			body.TransferMethod = redfish.StreamTransferMethod
		}
		if answer.mentions("UserName", "Password") {
			// The image server's login, never the BMC's. DGX wants one even for a public image.
			password, _ := image.User.Password()
			body.UserName, body.Password = cmp.Or(image.User.Username(), "none"), cmp.Or(password, "none")
		}
		if !answer.is(http.StatusBadRequest) || body == sent {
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
		sendErr = c.post(ctx, target, struct{}{}) // iLO refuses a request without a body
	} else {
		sendErr = c.patch(ctx, loaded.resource, struct {
			Image    *string
			Inserted bool
		}{})
	}
	// A refusal is waited out too: it is what a drive says that is already emptying.
	emptied, empty, err := c.awaitDrive(ctx, loaded, !errors.Is(sendErr, power.ErrUnreachable), func(d drive) bool { return !d.Inserted })
	if empty {
		return emptied, nil
	}
	return drive{}, fmt.Errorf("ejecting the image in %s: %w. Eject it in the BMC's console", c.quote(loaded.link),
		cmp.Or(sendErr, err, errors.New("the BMC accepted the command, but its drive still shows the image")))
}

// awaitDrive reads a drive until it is as wanted, or only once if not patient.
func (c *controller) awaitDrive(ctx context.Context, watched drive, patient bool, wanted func(drive) bool) (drive, bool, error) {
	for wait := newWait(c.endpoint.Patience()); ; {
		var current drive
		if err := c.get(ctx, watched.link, &current); err != nil {
			return current, false, err
		}
		if wanted(current) {
			return current, true, nil
		}
		if !patient || !wait.pause(ctx, reply{}) {
			return current, false, ctx.Err()
		}
	}
}
