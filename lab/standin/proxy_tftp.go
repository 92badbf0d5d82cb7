package standin

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

var bootKinds = words("PXELinux PXEGrub2 PXEGrub iPXE")

// loaderKind is the kind of template that a PXE loader such as "Grub2 UEFI" reads, or "".
func loaderKind(loader string) string {
	name, _, _ := strings.Cut(loader, " ")
	return map[string]string{"PXELinux": "PXELinux", "Grub2": "PXEGrub2", "Grub": "PXEGrub", "iPXE": "iPXE"}[name]
}

// preferredLoader is the best one that the host's operating system has a template for.
func (c *call) preferredLoader(h *host) any {
	return nullable(first([]string{"Grub2 UEFI", "PXELinux BIOS", "Grub UEFI"}, func(loader string) bool {
		return c.templateFor(h, loaderKind(loader)) != nil
	}))
}

func (c *call) tftpProxy(h *host) *record {
	if !h.manages(h.provision()) || h.fromImage() || blank(c.effective(h, "pxe_loader")) {
		return nil
	}
	return c.proxyOf(h.provision(), "tftp_id")
}

func (c *call) validateBootTemplate(h *host, found *problems) {
	if c.tftpProxy(h) == nil {
		return
	}
	if needed := loaderKind(asText(c.effective(h, "pxe_loader"))); needed != "" && c.templateFor(h, needed) == nil {
		found.add("base", fmt.Sprintf("No %s templates were found for this host, make sure you define at least one in your %s "+
			"settings or change PXE loader", needed, c.related(h.record, "operatingsystem_id").label()))
	}
}

// beforeSave is the host as templates see it during orchestration: its parameters are still the stored ones.
func (change *hostChange) beforeSave() *host {
	seen := change.draft()
	seen.parameters = change.stored.parameters
	return seen
}

func (c *call) deployBootFiles(change *hostChange) error {
	proxy := c.tftpProxy(change.host)
	if proxy == nil {
		return nil
	}
	// Only the interface's own MAC counts: not that it has become the provision interface, nor a bond's members.
	stored := change.stored.interfaceByID(change.provision().id)
	moved := stored == nil || change.provision().differs(stored, "mac")
	if !moved && !change.arms() &&
		!change.differs(change.stored.record, "build", "medium_id", "architecture_id", "operatingsystem_id") {
		return nil
	}
	if moved && stored.flag("provision") {
		if err := c.removeBootConfig(change.stored); err != nil {
			return err
		}
	}
	if err := c.writeBootConfig(change.beforeSave()); err != nil || !change.armed() {
		return err
	}
	medium := c.related(change.record, "medium_id")
	tree := medium.text("path")
	if c.installsFromContent(change.host) {
		medium = c.kickstartOf(change.host)
		tree = "http://foreman.example.test/pulp/content/" + medium.text("label")
	}
	return c.callProxies(mapped([]string{"vmlinuz", "initrd.img"}, func(file string) proxyRequest {
		return proxyRequest{
			proxy: proxy, feature: TFTP, method: http.MethodPost, path: "/fetch_boot_file",
			form: map[string]string{"prefix": "boot/" + medium.label(), "path": tree + "/images/pxeboot/" + file},
		}
	})...)
}

// writeBootConfig deploys the installer for an armed host, and local boot for any other.
func (c *call) writeBootConfig(h *host) error {
	var requests []proxyRequest
	for _, request := range c.bootRequests(h, http.MethodPost, "Deploy", "5472", "set") {
		config := "LOCALBOOT 0"
		if h.armed() {
			template := c.templateFor(h, strings.Split(request.path, "/")[1])
			if template == nil {
				continue
			}
			config = c.render(template, h)
		}
		request.form = map[string]string{"pxeconfig": config}
		requests = append(requests, request)
	}
	return c.callProxies(requests...)
}

func (c *call) removeBootConfig(h *host) error {
	return c.callProxies(c.bootRequests(h, http.MethodDelete, "Delete", "7299", "delete")...)
}

func (c *call) bootRequests(h *host, method, task, code, verb string) (requests []proxyRequest) {
	proxy := c.tftpProxy(h)
	if proxy == nil {
		return nil
	}
	for _, kindName := range bootKinds {
		for _, mac := range h.servedMACs(h.provision()) {
			requests = append(requests, proxyRequest{
				proxy: proxy, feature: TFTP, method: method, path: "/" + kindName + "/" + mac,
				task: fmt.Sprintf("%s TFTP %s config for %s", task, kindName, h.name()),
				code: code, attempt: verb + " TFTP boot entry for " + mac,
			})
		}
	}
	return requests
}

// BootFiles returns the MACs for which the TFTP server has a PXELinux file, sorted.
func (s *Server) BootFiles() []string {
	has := map[string]bool{}
	for _, sent := range s.ProxyCalls() {
		if mac, isFile := strings.CutPrefix(sent.Path, string(TFTP)+"/PXELinux/"); isFile && sent.Status == http.StatusOK {
			has[mac] = sent.Method == http.MethodPost
		}
	}
	return filtered(slices.Sorted(maps.Keys(has)), func(mac string) bool { return has[mac] })
}
