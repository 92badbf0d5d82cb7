package live

import (
	"crypto/rand"
	"net"
	"net/url"
	"regexp"
	"strings"
)

// names is how one tenant's names and MACs differ from those that Foreman stores.
type names struct {
	tag string
	// macMask flips bits of each locally administered MAC, because Foreman finds installers by MAC, and its audits outlive a test.
	macMask [3]byte
}

func newNames(tag string) names {
	n := names{tag: tag}
	_, _ = rand.Read(n.macMask[:]) // it never fails
	return n
}

var (
	anyTag = regexp.MustCompile(tagPrefix + `[0-9a-z]{7}\b`)
	// firstWord leaves out a final dot, which Foreman drops from a domain's name.
	firstWord = regexp.MustCompile(`^\s*\S*[^\s.]`)
	localMAC  = regexp.MustCompile(`\b02(:[0-9a-f]{2}){5}\b`)
	number    = regexp.MustCompile(`^\d*$`)
	// nameTerm is a term of a search that compares a name with a quoted text, or equates it with a bare one.
	nameTerm = regexp.MustCompile(`(^|[\s(])(name|title|login|domain|hostgroup|hostgroup_title)\s*(?:([=~])\s*"((?:[^"\\]|\\.)*)"|(=)\s*([^\s"()]+))`)
)

// word puts the tag after the first word, so that an operating system's title is tagged as its name is.
func (n names) word(text string) string { return firstWord.ReplaceAllString(text, "${0}"+n.tag) }

// host tags the short name and the domain.
func (n names) host(name string) string {
	short, domain, qualified := strings.Cut(name, ".")
	switch {
	case strings.HasSuffix(short, "*"):
		return name
	case !qualified:
		return n.word(name)
	case strings.HasSuffix(domain, "*"):
		return n.word(short) + "." + domain
	}
	return n.word(short) + "." + n.word(domain)
}

func (n names) title(title string) string {
	parts := strings.Split(title, "/")
	for i, part := range parts {
		parts[i] = n.word(part)
	}
	return strings.Join(parts, "/")
}

func (n names) record(c collection, name string) string {
	switch {
	case name == c.stock:
		return name
	case c.route == hosts:
		return n.host(name)
	case c.tree:
		return n.title(name)
	}
	return n.word(name)
}

// flipMACs is its own inverse.
func (n names) flipMACs(text string) string {
	return localMAC.ReplaceAllStringFunc(text, func(found string) string {
		mac, _ := net.ParseMAC(found) // the pattern admits no other
		for i, mask := range n.macMask {
			mac[1+i] ^= mask
		}
		return mac.String()
	})
}

// search tags the names in a search, and confines it to the tenant's records.
func (n names) search(c collection, search string) string {
	if c.stock != "" && strings.Contains(search, c.stock) {
		return search
	}
	if strings.TrimSpace(search) == "" {
		return c.containing(n.tag)
	}
	tagged := nameTerm.ReplaceAllStringFunc(search, func(term string) string {
		parts := nameTerm.FindStringSubmatch(term)
		field, operator, value := parts[2], parts[3]+parts[5], parts[4]+parts[6]
		if strings.HasPrefix(field, "hostgroup") || field == "domain" {
			value = n.title(value)
		} else {
			value = n.record(c, value)
		}
		return parts[1] + field + " " + operator + ` "` + value + `"`
	})
	return "(" + tagged + ") and " + c.containing(n.tag)
}

// segment tags a name that stands for an id in a path.
func (n names) segment(c collection, escaped string) string {
	name, err := url.PathUnescape(escaped)
	if err != nil || number.MatchString(name) || name == "facts" || name == "extlogin" || name == "events" {
		return escaped
	}
	return url.PathEscape(n.record(c, name))
}

// restore turns what Foreman says into what the tenant knows.
func (n names) restore(text string) string { return n.flipMACs(strings.ReplaceAll(text, n.tag, "")) }
