package hosts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"terraform-provider-foreman/foreman"
)

// cloneHeadStart is enough for Foreman to allocate a clone's IP.
const cloneHeadStart = 500 * time.Millisecond

// PrepareClone completes a host that names an image with all that the image
// implies. Foreman clones only what the VM's attributes name, by the
// hypervisor's own identifier, and starts it only on the string "1".
func (c *Client) PrepareClone(ctx context.Context, host *foreman.Host) error {
	candidates, err := c.ComputeResources(ctx)
	if err != nil {
		return err
	}
	for _, candidate := range candidates {
		if host.ComputeResourceID != 0 && candidate.ID != host.ComputeResourceID {
			continue
		}
		image, err := c.Image(ctx, candidate.ID, host.ImageID)
		if errors.Is(err, foreman.ErrNotFound) || err == nil && image.ComputeResourceID != candidate.ID {
			continue
		} else if err != nil {
			return err
		}
		key := "image_id"
		if candidate.Provider.Is(foreman.OpenStack) {
			key = "image_ref"
		}
		if named, given := host.VM[key]; given && named != image.UUID {
			return imageRefused(fmt.Sprintf("is the image %s, while compute_attributes has another in its %s", image.UUID, key))
		}
		vm := foreman.VMAttributes{}
		maps.Copy(vm, host.VM)
		vm[key] = image.UUID
		vm["start"] = "1"
		host.VM = vm
		host.ProvisionMethod = foreman.ProvisionImage
		host.ComputeResourceID = candidate.ID
		host.OperatingSystemID = cmp.Or(host.OperatingSystemID, image.OperatingSystemID)
		host.ArchitectureID = cmp.Or(host.ArchitectureID, image.ArchitectureID)
		return nil
	}
	if host.ComputeResourceID != 0 {
		return imageRefused("names no image of compute resource " + host.ComputeResourceID.String())
	}
	return imageRefused("names no image that this account can see")
}

func imageRefused(reason string) error {
	return refusedField("image_id", reason)
}

// staggerClone delays this client's next clone for cloneHeadStart, or until release is called.
// A guest that has started with a duplicate IP does not notice when its host gets another.
func (c *Client) staggerClone(ctx context.Context) (release func(), err error) {
	release, err = c.allocationLock.Lock(ctx)
	if err == nil {
		time.AfterFunc(cloneHeadStart, release)
	}
	return release, err
}

// clonesInTwoSteps reports whether the record must be saved before its VM is
// cloned. Foreman renders user data before it saves, and so without the
// parameters that come in the same request.
func (c *Client) clonesInTwoSteps(ctx context.Context, input NewHost) (bool, error) {
	host := input.Host
	if host.ImageID == 0 || len(input.Parameters) == 0 {
		return false, nil
	}
	images, err := c.ImagesWithUserData(ctx, host.ComputeResourceID)
	return slices.ContainsFunc(images, func(image foreman.Ref) bool { return image.ID == host.ImageID }), err
}

// createThenClone saves a bare record with the parameters, and then makes it
// the wanted host. The bare one has no group or profile, from which Foreman
// would make a VM at once, and no address, whose DNS record it would never make.
func (c *Client) createThenClone(ctx context.Context, wanted *foreman.Host, parameters []foreman.ParameterInput, attempt createAttempt) (Creation, error) {
	defaults, err := c.HostDefaults(ctx, wanted.HostgroupID)
	if err != nil {
		return Creation{}, err
	}
	wanted, err = c.withProfile(ctx, wanted, cmp.Or(wanted.ComputeProfileID, defaults.ComputeProfileID))
	if err != nil {
		return Creation{}, err
	}
	bare := &foreman.Host{
		Name: wanted.Name, Enabled: true, OrganizationID: wanted.OrganizationID, LocationID: wanted.LocationID, DomainID: wanted.DomainID,
		ComputeResourceID: wanted.ComputeResourceID, ProvisionMethod: foreman.ProvisionImage,
	}
	if primary := wanted.PrimaryInterface(); primary == nil || primary.DomainID == 0 {
		bare.DomainID = cmp.Or(wanted.DomainID, defaults.DomainID)
	}
	for _, nic := range wanted.Interfaces {
		nic.IP = ""
		nic.IP6 = ""
		nic.SubnetID = 0
		nic.Subnet6ID = 0
		bare.Interfaces = append(bare.Interfaces, nic)
	}
	body := newHostBody(bare)
	body["host_parameters_attributes"] = parameters
	created, err := c.createOnce(ctx, bare, body, attempt)
	if err != nil || created.Host.IsVM() {
		return created, err
	}

	record := created.Host
	cloned, err := c.sendClone(ctx, record, wanted)
	if err == nil {
		created.Host = cloned
		return created, nil
	}

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), afterWriteLimit)
	defer cancel()
	now, readErr := c.Host(ctx, record.ID)
	if readErr == nil && now.IsVM() {
		created.Host = now
		created.Recovered = err
		return created, nil
	}
	if readErr == nil && !foreman.MayStillRun(err) {
		if _, deleteErr := c.DeleteHost(ctx, HostDeletion{ID: record.ID, Stamp: attempt.stamp}); deleteErr == nil {
			return Creation{}, err
		}
	}
	return created, err
}

func (c *Client) sendClone(ctx context.Context, record, wanted *foreman.Host) (*foreman.Host, error) {
	release, err := c.staggerClone(ctx)
	if err != nil {
		return nil, err
	}
	defer release()
	body := cloneBody(record, wanted)
	if err := c.addContentEdits(ctx, body, record.Content, wanted.Content); err != nil {
		return nil, err
	}
	return c.updateFields(ctx, record.ID, body)
}

// cloneBody is all that the bare record lacks.
func cloneBody(record, wanted *foreman.Host) foreman.HostFields {
	body := newHostBody(wanted)
	for _, saved := range []string{"type", "name", "provision_method", "interfaces_attributes"} {
		delete(body, saved)
	}
	var edits []foreman.HostFields
	for _, nic := range wanted.Interfaces {
		stored := record.FindInterface(func(stored foreman.Interface) bool { return stored.Identifier == nic.Identifier })
		edit := foreman.ChangedFields(foreman.Interface{}, foreman.Interface{IP: nic.IP, IP6: nic.IP6, SubnetID: nic.SubnetID, Subnet6ID: nic.Subnet6ID})
		if stored != nil && len(edit) > 0 {
			edit["id"] = stored.ID
			edits = append(edits, edit)
		}
	}
	if len(edits) > 0 {
		body["interfaces_attributes"] = edits
	}
	return body
}
