package live

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"terraform-provider-foreman/lab/seed"
)

// Close closes every tenant, refuses new ones, and deletes whatever they have left.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	tenants := s.tenants
	s.mu.Unlock()
	for _, tenant := range tenants {
		_ = tenant.Close() // its test is told, and the sweep tries again
	}
	return s.sweep(s.runTag, collections)
}

// SweepAll deletes what any run has left, that of a run which is still going included.
func SweepAll(config Config) error {
	s, err := signIn(config)
	if err != nil {
		return err
	}
	return s.sweep(tagPrefix, collections)
}

// sweep goes round again after a failure, since a record may be used by one that comes later.
func (s *Server) sweep(tag string, among []collection) error {
	var err error
	for range 3 {
		err = nil
		for _, c := range among {
			err = errors.Join(err, s.sweepCollection(tag, c))
		}
		if err == nil {
			return nil
		}
	}
	return fmt.Errorf("records with %s in their names are left in Foreman: %w", tag, err)
}

// isTagged does not trust the search that found the name.
func isTagged(name, tag string) bool { return strings.HasPrefix(anyTag.FindString(name), tag) }

func (s *Server) sweepCollection(tag string, c collection) error {
	if c.plugin != "" && !s.HasPlugin(c.plugin) {
		return nil
	}
	rows, err := s.api.list(c.path(), c.containing(tag))
	// Children come before their parents.
	slices.SortFunc(rows, func(a, b row) int { return cmp.Or(len(b.Title)-len(a.Title), b.ID-a.ID) })
	for _, record := range rows {
		if !isTagged(record.Login+" "+record.Name, tag) {
			continue
		}
		path := fmt.Sprintf("%s/%d", c.path(), record.ID)
		if c.route == "compute_resources" && s.HasHypervisor() {
			if failure := s.sweepVMs(tag, path); failure != nil {
				err = errors.Join(err, failure)
				continue
			}
		}
		err = errors.Join(err, s.delete(c, path))
	}
	return err
}

func (s *Server) delete(c collection, path string) error {
	err := s.api.Call(http.MethodDelete, path, nil, nil)
	if err == nil || c.release == nil {
		return err
	}
	if err := s.api.Call(http.MethodPut, path, seed.Fields{c.wrapper: c.release}, nil); err != nil {
		return err
	}
	return s.api.Call(http.MethodDelete, path, nil, nil)
}

// sweepVMs destroys the VMs that have outlived their hosts.
func (s *Server) sweepVMs(tag, resource string) error {
	var vms []struct{ ID, Name string }
	err := s.api.Call(http.MethodGet, resource+"/available_virtual_machines", nil, &vms)
	for _, vm := range vms {
		if isTagged(vm.Name, tag) {
			err = errors.Join(err, s.api.Call(http.MethodDelete, resource+"/available_virtual_machines/"+vm.ID, nil, nil))
		}
	}
	return err
}
