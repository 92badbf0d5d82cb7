package standin

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Besides the name of a permission, a route may ask for one of these.
const (
	anyUser = ""
	noLogin = "none"
)

type route struct {
	segments   []string
	permission string
	cost       time.Duration
	plugin     Plugin
	serve      func(*call) *reply
}

type routeShape struct {
	method   string
	segments int
}

var routes = map[routeShape][]*route{}

// handle adds a route such as "GET /api/hosts/:id".
func handle(pattern, permission string, serve func(*call) *reply) *route {
	method, path, _ := strings.Cut(pattern, " ")
	added := &route{segments: strings.Split(path[1:], "/"), permission: permission, serve: serve, cost: costWrite}
	if method == http.MethodGet {
		added.cost = costRead
	}
	shape := routeShape{method, len(added.segments)}
	routes[shape] = append(routes[shape], added)
	return added
}

// placeholders counts the segments that the route leaves open, or is -1 if it does not fit.
func (r *route) placeholders(segments []string) (count int) {
	for i, wanted := range r.segments {
		if wanted[0] == ':' {
			count++
		} else if wanted != segments[i] {
			return -1
		}
	}
	return count
}

func (c *call) route(path string) *route {
	rest, versioned := strings.CutPrefix(path, "api/v2/")
	if versioned {
		path = "api/" + rest
	}
	segments := strings.Split(strings.TrimSuffix(path, "/"), "/")
	var best *route
	fewest := len(segments) + 1
	for _, candidate := range routes[routeShape{c.request.Method, len(segments)}] {
		if open := candidate.placeholders(segments); open >= 0 && open < fewest {
			best, fewest = candidate, open
		}
	}
	// The discovery plugin has its routes only under /api/v2.
	if best == nil || !c.options.has(best.plugin) || best.plugin == Discovery && !versioned {
		return nil
	}
	c.path = make(map[string]string, fewest)
	for i, segment := range best.segments {
		if segment[0] == ':' {
			c.path[segment[1:]], _ = url.PathUnescape(segments[i]) // net/url has escaped it
		}
	}
	return best
}

func (c *call) dispatch() *reply {
	path, inside := strings.CutPrefix(c.request.URL.EscapedPath(), c.options.BasePath+"/")
	if !inside {
		return plain(http.StatusNotFound, "Not Found: "+c.request.URL.Path)
	}
	found := c.route(path)
	if found == nil {
		return &reply{status: http.StatusNotFound, body: object{"status": http.StatusNotFound, "error": "Not Found"}}
	}
	if found.permission != noLogin {
		if refusal := c.authorize(found.permission, path); refusal != nil {
			c.cost += costRead
			return refusal
		}
	}
	c.cost += found.cost
	return found.serve(c)
}

func (c *call) authorize(permission, path string) *reply {
	if refusal := c.authenticate(); refusal != nil {
		return refusal
	}
	return cmp.Or(c.checkMediaType(path), c.setScope(), c.require(permission))
}

func (c *call) checkMediaType(path string) *reply {
	method := c.request.Method
	switch {
	case c.sentJSON(), method != http.MethodPost && method != http.MethodPut:
		return nil
	case path == "api/hosts":
		return internalError()
	}
	return failure(http.StatusUnsupportedMediaType, fmt.Sprintf(
		"'Content-Type: %s' is unsupported in API v2 for POST and PUT requests. Please use 'Content-Type: application/json'.",
		c.request.Header.Get("Content-Type")))
}
