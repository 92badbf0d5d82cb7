// Package seed describes the records that a lab's Foreman starts with, whether that is the stand-in or a real one.
package seed

// Names of what Lab makes.
const (
	Hostgroup = "lab"
	Domain    = "lab.example.test"
)

// LibvirtURL is the address of the lab's hypervisor.
const LibvirtURL = "test:///default"

// Fields are the attributes of a record, as Foreman's API takes them.
type Fields = map[string]any

// Foreman is what a seed is written to. After a failure both methods return 0, and the caller learns of it elsewhere.
type Foreman interface {
	// Add creates a record in a collection such as "domains", and returns its id.
	Add(collection string, fields Fields) int
	// Find returns the id of a record that every Foreman has.
	Find(collection, name string) int
}

// IDs holds the ids of what Lab made or found.
type IDs struct {
	OrganizationID, LocationID, ArchitectureID int
	DomainID, SubnetID                         int
	OperatingSystemID, MediumID, PtableID      int
	ProvisionTemplateID                        int
	HostgroupID                                int
}

// Lab creates the host group "lab" and all that it refers to, so that a managed host needs only a name, a MAC and that group.
func Lab(f Foreman, organizationID, locationID int) IDs {
	ids := IDs{OrganizationID: organizationID, LocationID: locationID, ArchitectureID: f.Find("architectures", "x86_64")}
	ids.DomainID = f.Add("domains", Fields{"name": Domain})
	ids.SubnetID = f.Add("subnets", Fields{
		"name": "lab", "network": "198.18.0.0", "cidr": 16, "gateway": "198.18.0.1", "from": "198.18.0.10", "to": "198.18.255.250",
		"ipam": "Internal DB", "domain_ids": []int{ids.DomainID},
	})
	ids.MediumID = f.Add("media", Fields{"name": "Lab mirror", "path": "http://mirror.example.test/$major/$arch", "os_family": "Redhat"})
	ids.PtableID = f.Add("ptables", Fields{"name": "Lab layout", "layout": "autopart", "os_family": "Redhat"})
	ids.OperatingSystemID = f.Add("operatingsystems", Fields{
		"name": "LabOS", "major": "9", "family": "Redhat",
		"architecture_ids": []int{ids.ArchitectureID}, "medium_ids": []int{ids.MediumID}, "ptable_ids": []int{ids.PtableID},
	})
	ids.ProvisionTemplateID = addDefaultTemplate(f, ids.OperatingSystemID, "provision", "Lab kickstart",
		"network --hostname <%= @host.name %>\n%post\ncurl --request POST '<%= foreman_url('built') %>'\n%end\n")
	ids.HostgroupID = f.Add("hostgroups", Fields{
		"name": Hostgroup, "root_pass": "lab-root-password", "domain_id": ids.DomainID, "subnet_id": ids.SubnetID,
		"architecture_id": ids.ArchitectureID, "operatingsystem_id": ids.OperatingSystemID, "medium_id": ids.MediumID, "ptable_id": ids.PtableID,
	})
	return ids
}

func addDefaultTemplate(f Foreman, systemID int, kind, name, text string) int {
	kindID := f.Find("template_kinds", kind)
	id := f.Add("provisioning_templates", Fields{"name": name, "template": text, "template_kind_id": kindID, "operatingsystem_ids": []int{systemID}})
	f.Add("os_default_templates", Fields{"operatingsystem_id": systemID, "template_kind_id": kindID, "provisioning_template_id": id})
	return id
}

// VMIDs holds the ids of what Libvirt and VMware made.
type VMIDs struct {
	LibvirtID, VMwareID int
	// ProfileID has attributes for each resource: 2 CPUs, 2 GB, a 10 GB disk and one NIC.
	ProfileID int
	// The first two images are libvirt's. The SSH one has a password, and no user data.
	UserDataImageID, SSHImageID, VMwareImageID int
	UserDataTemplateID, FinishTemplateID       int
}

// Libvirt adds the compute resource "lab-libvirt", its images "lab-cloud" and "lab-ssh", and the profile "lab-small".
func Libvirt(f Foreman, lab IDs) VMIDs {
	var ids VMIDs
	ids.LibvirtID = f.Add("compute_resources", Fields{"name": "lab-libvirt", "provider": "Libvirt", "url": LibvirtURL})
	ids.UserDataImageID = addImage(f, lab, ids.LibvirtID, Fields{"name": "lab-cloud", "uuid": "/default-pool/lab-cloud.qcow2", "user_data": true})
	ids.SSHImageID = addImage(f, lab, ids.LibvirtID, Fields{"name": "lab-ssh", "uuid": "/default-pool/lab-ssh.qcow2", "password": "lab-image-password"})
	ids.UserDataTemplateID = addDefaultTemplate(f, lab.OperatingSystemID, "user_data", "Lab user data",
		"#cloud-config\nhostname: <%= @host.shortname %>\nphone_home:\n  url: <%= foreman_url('built') %>\n")
	ids.FinishTemplateID = addDefaultTemplate(f, lab.OperatingSystemID, "finish", "Lab finish", "hostname <%= @host.name %>\n")
	ids.ProfileID = f.Add("compute_profiles", Fields{"name": "lab-small"})
	f.Add("compute_attributes", Fields{"compute_profile_id": ids.ProfileID, "compute_resource_id": ids.LibvirtID, "vm_attrs": Fields{
		"cpus": "2", "memory": "2147483648",
		"volumes_attributes": Fields{"0": Fields{"pool_name": "default-pool", "capacity": "10G", "allocation": "0G", "format_type": "qcow2"}},
		"nics_attributes":    Fields{"0": Fields{"type": "network", "network": "default", "model": "virtio"}},
	}})
	return ids
}

// VMware adds the compute resource "lab-vmware" and its image "lab-template". Only the stand-in takes it: a real Foreman would dial the vCenter.
func VMware(f Foreman, lab IDs, ids VMIDs) VMIDs {
	ids.VMwareID = f.Add("compute_resources", Fields{
		"name": "lab-vmware", "provider": "Vmware", "server": "vcenter.example.test", "datacenter": "Lab", "user": "lab", "password": "lab",
	})
	ids.VMwareImageID = addImage(f, lab, ids.VMwareID, Fields{"name": "lab-template", "uuid": "Templates/lab-template", "user_data": true})
	f.Add("compute_attributes", Fields{"compute_profile_id": ids.ProfileID, "compute_resource_id": ids.VMwareID, "vm_attrs": Fields{
		"cpus": "2", "corespersocket": "1", "memory_mb": "2048", "cluster": "Lab", "path": "/Datacenters/Lab/vm", "guest_id": "otherLinux64Guest",
		"volumes_attributes":    Fields{"0": Fields{"datastore": "lab", "size_gb": "10", "thin": "true"}},
		"interfaces_attributes": Fields{"0": Fields{"type": "VirtualVmxnet3", "network": "VM Network"}},
	}})
	return ids
}

func addImage(f Foreman, lab IDs, resourceID int, image Fields) int {
	image["compute_resource_id"] = resourceID
	image["operatingsystem_id"] = lab.OperatingSystemID
	image["architecture_id"] = lab.ArchitectureID
	image["username"] = "root"
	return f.Add("images", image)
}
