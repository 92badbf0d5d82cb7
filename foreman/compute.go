package foreman

import (
	"context"
	"net/url"
)

// ComputeResource is a hypervisor or a cloud.
type ComputeResource struct {
	ID       ID         `json:"id"`
	Provider Hypervisor `json:"provider"`
}

// ComputeResources lists those that the account can see.
func (c *Client) ComputeResources(ctx context.Context) ([]ComputeResource, error) {
	return list[ComputeResource](ctx, c, route("compute_resources"), nil)
}

// Image is a template from which a compute resource clones VMs.
type Image struct {
	// UUID is the hypervisor's own identifier.
	UUID              string `json:"uuid"`
	ComputeResourceID ID     `json:"compute_resource_id"`
	OperatingSystemID ID     `json:"operatingsystem_id"`
	ArchitectureID    ID     `json:"architecture_id"`
}

// Image reads an image. Foreman may answer with one of another compute resource.
func (c *Client) Image(ctx context.Context, computeResource, id ID) (Image, error) {
	return get[Image](ctx, c, route("compute_resources", computeResource.String(), "images", id.String()), nil)
}

// ImagesWithUserData lists the images that take user data. On libvirt only a search shows that.
func (c *Client) ImagesWithUserData(ctx context.Context, computeResource ID) ([]Ref, error) {
	return list[Ref](ctx, c, route("compute_resources", computeResource.String(), "images"), url.Values{"search": {"user_data = true"}})
}

// ComputeProfile has VM settings for each of several compute resources.
type ComputeProfile struct {
	Entries []struct {
		ComputeResourceID ID           `json:"compute_resource_id"`
		VM                VMAttributes `json:"vm_attrs"`
	} `json:"compute_attributes"`
}

// ComputeProfile reads a compute profile.
func (c *Client) ComputeProfile(ctx context.Context, id ID) (ComputeProfile, error) {
	return get[ComputeProfile](ctx, c, route("compute_profiles", id.String()), nil)
}
