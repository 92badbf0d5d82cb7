package redfishbmc

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	"terraform-provider-foreman/lab/machine"
)

// Ids in the built-in tree of the drives that DeadDrives and FirstDriveOnly add.
const (
	deadDrive       = "BusDrive"
	unbootableDrive = "CD2"
)

var transferProtocols = map[string]string{"http": "HTTP", "https": "HTTPS", "nfs": "NFS", "cifs": "CIFS", "smb": "CIFS"}

// drive is a VirtualMedia resource of the tree.
type drive struct {
	quirks     Quirks
	machine    *machine.Machine
	path       string
	resource   object
	dead       bool
	bootable   bool
	image      string
	staleReads int
	failures   int
}

func (b *BMC) addDrives(owner *system) {
	collections := []string{owner.resource.link("VirtualMedia")}
	links := owner.resource.at("Links")
	for _, manager := range append(links.list("ManagedBy"), links.list("Managers")...) {
		collections = append(collections, b.resources[manager.link()].link("VirtualMedia"))
	}
	for _, collection := range slices.Compact(collections) {
		for _, at := range b.resources.members(collection) {
			resource := b.resources[at]
			types := resource.texts("MediaTypes")
			if resource.action(insertAction) != "" && resource.action(ejectAction) == "" {
				// Supermicro shows this action only while an image is in, so an idle tree lacks it.
				resource.at("Actions")[ejectAction] = map[string]any{"target": at + "/Actions/VirtualMedia.EjectMedia"}
			}
			b.drives = append(b.drives, &drive{
				quirks: b.quirks, machine: owner.machine, path: at, resource: resource,
				dead:     b.quirks.DeadDrives && strings.HasPrefix(path.Base(at), deadDrive),
				bootable: (types == nil || slices.Contains(types, "CD")) && (!b.quirks.FirstDriveOnly || path.Base(at) != unbootableDrive),
			})
		}
	}
}

// refresh brings the tree up to date with the drive before it is read.
func (d *drive) refresh(read string) {
	switch {
	case read != d.path:
	case d.staleReads > 0:
		d.staleReads--
	default:
		d.show()
	}
}

func (d *drive) show() {
	shown := d.image
	if parsed, err := url.Parse(shown); err == nil && d.quirks.HidesImageSecrets {
		parsed.User, parsed.RawQuery = nil, ""
		shown = parsed.String()
	}
	d.resource["Image"], d.resource["Inserted"] = orNull(shown), d.image != ""
}

func (d *drive) load(image string) {
	if d.bootable && (image != "" || d.image != "") {
		d.machine.SetMedia(image)
	}
	if image == "" && d.image != "" {
		d.show()
		d.staleReads, d.failures = d.quirks.SlowEject, d.quirks.FailsAfterEject
	}
	d.image = image
}

// insert returns the work that the request asks for, or else a refusal.
func (d *drive) insert(body object) (func(), response) {
	image := body.text("Image")
	parsed, err := url.Parse(image)
	missing := func(parameter string) (func(), response) {
		return nil, badRequest("ActionParameterMissing", "The action InsertMedia requires the parameter %s to be present in the request body.", parameter)
	}
	switch unknown := body.unknownKey("Image", "Inserted", "WriteProtected", "TransferProtocolType", "TransferMethod", "UserName", "Password"); {
	case d.dead:
		return nil, notAllowed
	case unknown != "":
		return nil, badRequest("ActionParameterUnknown", "The action was submitted with the invalid parameter %s.", unknown)
	case image == "":
		return missing("Image")
	case err != nil || parsed.Host == "", d.quirks.RejectsImageQuery && strings.ContainsAny(image, "?="):
		return nil, badRequest("ActionParameterValueFormatError",
			"The value %s for the parameter Image is of a different format than the parameter can accept.", image)
	case d.quirks.RejectsMediaFlags && (body.has("Inserted") || body.has("WriteProtected")):
		return nil, badRequest("ActionParameterUnknown", "The action was submitted with the invalid parameter Inserted or WriteProtected.")
	case d.quirks.NeedsTransferProtocol && body.text("TransferProtocolType") != transferProtocols[parsed.Scheme]:
		return missing("TransferProtocolType")
	case d.quirks.NeedsTransferProtocol && body.text("TransferMethod") != "Stream":
		return missing("TransferMethod")
	case d.quirks.NeedsMediaCredentials && (body.text("UserName") == "" || body.text("Password") == ""):
		return missing("UserName")
	case d.image != "" || d.staleReads > 0:
		return nil, refuse(http.StatusConflict, "ResourceInUse", "The drive already holds an image.")
	case d.failures > 0:
		d.failures--
		return nil, refuse(http.StatusInternalServerError, "InternalError", "The request failed due to an internal service error.")
	}
	return func() {
		time.Sleep(d.quirks.InsertTime)
		d.load(image)
	}, done
}

func (d *drive) eject(body object) (func(), response) {
	switch {
	case d.dead:
		return nil, notAllowed
	case d.quirks.EjectNeedsBody && body == nil:
		return nil, refuse(http.StatusUnsupportedMediaType, "MalformedJSON", "The request has no body.")
	case d.image == "":
		return nil, refuse(http.StatusInternalServerError, "IDRAC.2.8.VRM0009", "No virtual media is connected.")
	}
	return func() { d.load("") }, done
}

// patch is how a drive without actions is loaded and emptied.
func (d *drive) patch(body object) response {
	if d.dead || d.resource.action(insertAction) != "" {
		return notAllowed
	}
	if d.quirks.RejectsMediaFlags && body.has("Inserted") {
		return badRequest("PropertyNotWritable", "The property Inserted is read-only.")
	}
	if body.has("Image") && body["Image"] == nil {
		d.load("")
		return done
	}
	work, reply := d.insert(body)
	if work != nil && (body["Inserted"] == true || d.quirks.RejectsMediaFlags) {
		work()
	}
	return reply
}
