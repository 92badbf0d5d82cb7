package redfishbmc

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

type request struct {
	*http.Request
	path   string // without a final slash
	body   object // nil if there was none
	caller *user  // nil until it is authenticated
}

type response struct {
	status int
	header map[string]string
	body   object
}

var (
	done       = response{status: http.StatusNoContent}
	notFound   = refuse(http.StatusNotFound, "ResourceMissingAtURI", "The resource was not found.")
	notAllowed = refuse(http.StatusMethodNotAllowed, "OperationNotAllowed", "The HTTP method is not allowed on this resource.")
)

// refuse writes a Redfish error. An id without a registry is one of Base.
func refuse(status int, id, format string, args ...any) response {
	if !strings.Contains(id, ".") {
		id = "Base.1.12." + id
	}
	return response{status: status, body: object{"error": object{
		"code": "Base.1.12.GeneralError", "message": "See ExtendedInfo for more information.",
		"@Message.ExtendedInfo": []object{{"MessageId": id, "Message": fmt.Sprintf(format, args...)}},
	}}}
}

func badRequest(id, format string, args ...any) response {
	return refuse(http.StatusBadRequest, id, format, args...)
}

// unknownKey returns a key of the object that is none of the known ones, or "".
func (o object) unknownKey(known ...string) string {
	for _, key := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(known, key) {
			return key
		}
	}
	return ""
}

func (b *BMC) serve(w http.ResponseWriter, r *http.Request) {
	text, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	reply := b.answer(request{Request: r, path: strings.TrimSuffix(r.URL.Path, "/")}, text)
	for name, value := range reply.header {
		w.Header().Set(name, value)
	}
	w.Header().Set("OData-Version", "4.0")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(reply.status)
	if reply.body != nil {
		_ = json.NewEncoder(w).Encode(reply.body) // the client may have gone
	}
}

func (b *BMC) answer(r request, body []byte) response {
	slash := r.path != r.URL.Path
	switch {
	case b.quirks.RedirectWrites != 0 && r.Method != http.MethodGet && !slash:
		return response{status: b.quirks.RedirectWrites, header: map[string]string{"Location": r.path + "/"}}
	case b.quirks.TrailingSlash && !slash && b.resources[r.path] != nil:
		return notFound
	case len(body) > 0 && !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json"):
		return refuse(http.StatusUnsupportedMediaType, "HeaderInvalid", "The Content-Type is not supported.")
	case len(body) > 0 && json.Unmarshal(body, &r.body) != nil:
		return badRequest("MalformedJSON", "The request body is not a JSON object.")
	case r.Method == http.MethodGet && r.path == "/redfish":
		return response{status: http.StatusOK, body: object{"v1": rootPath + "/"}}
	case r.Method == http.MethodGet && r.path == rootPath:
		return b.get(r)
	case r.Method == http.MethodPost && r.path == b.sessionsPath():
		return b.logIn(r)
	}
	r.caller = b.callerOf(r)
	isAccounts := b.builtIn && strings.HasPrefix(r.path, accountServicePath)
	if isAccounts && r.caller != nil {
		b.syncAccounts(r.caller)
	}
	switch {
	case r.caller == nil:
		return b.unauthorized()
	case r.caller.mustChange:
		return refuse(http.StatusForbidden, "PasswordChangeRequired", "The password provided for this account must be changed.")
	case isAccounts && (r.Method == http.MethodPost || r.Method == http.MethodDelete):
		return b.writeAccount(r)
	case slices.ContainsFunc(b.quirks.Unlicensed, func(part string) bool { return strings.Contains(r.path, part) }):
		return refuse(http.StatusForbidden, "SMC.1.0.OemLicenseNotPassed", "Not licensed to perform this request.")
	}
	switch r.Method {
	case http.MethodGet:
		return b.get(r)
	case http.MethodPatch:
		return b.patch(r)
	case http.MethodPost:
		return b.post(r)
	case http.MethodDelete:
		if reply, isJob := b.deleteJob(r); isJob {
			return reply
		}
		return b.logOut(r)
	default:
		return notAllowed
	}
}

func (b *BMC) get(r request) response {
	if strings.HasPrefix(r.path, tasksPath+"/") {
		return b.readTask(r.path)
	}
	if b.builtIn {
		b.syncHardware()
		b.syncFirmware(r)
		b.syncBIOS()
	}
	if b.resources[r.path] == nil {
		return notFound
	}
	for _, system := range b.systems {
		system.refresh(r.path)
	}
	for _, drive := range b.drives {
		drive.refresh(r.path)
	}
	reply := response{status: http.StatusOK, body: maps.Clone(b.resources[r.path])}
	if members := itemsOf[any](reply.body["Members"]); b.quirks.PagedMembers && len(members) > 0 {
		skip, _ := strconv.Atoi(r.URL.Query().Get("$skip"))
		skip = min(max(skip, 0), len(members)-1)
		reply.body["Members"] = members[skip : skip+1]
		if skip+1 < len(members) {
			reply.body["Members@odata.nextLink"] = fmt.Sprintf("%s?$skip=%d", r.URL.Path, skip+1)
		}
	}
	if r.URL.Query().Has("$expand") && !b.quirks.IgnoresExpand {
		if b.quirks.RefusesExpand != 0 {
			return refuse(b.quirks.RefusesExpand, "QueryNotSupported", "Querying is not supported by the implementation.")
		}
		b.expand(reply.body)
	}
	tag := b.etag(r.path)
	switch {
	case b.quirks.ETags == ETagShownWeak:
		tag = "W/" + tag
	case b.quirks.ETags == ETagRequired && r.Header.Get("Accept-Encoding") != "identity":
		tag = "W/" + strings.TrimSuffix(tag, `"`) + `-gzip"`
	}
	if b.quirks.ETags == ETagMissing {
		return reply
	}
	reply.body["@odata.etag"] = tag
	if b.quirks.ETags != ETagInBody {
		reply.header = map[string]string{"ETag": tag}
	}
	return reply
}

// expand puts a collection's members in the place of their links.
func (b *BMC) expand(collection object) {
	members := collection.list("Members")
	for i, member := range members {
		if whole := b.resources[member.link()]; whole != nil {
			members[i] = whole
		}
	}
	if members != nil {
		collection["Members"] = members
	}
}

func (b *BMC) etag(path string) string { return fmt.Sprintf(`"%d-%d"`, len(path), b.revision) }

func (b *BMC) patch(r request) response {
	if b.resources[r.path] == nil {
		return notFound
	}
	if b.quirks.ETags == ETagChangesOnce && !b.patched {
		b.patched = true
		b.revision++
	}
	tag, sent := r.Header["If-Match"]
	switch {
	case !sent && b.quirks.ETags != 0 && b.quirks.ETags != ETagNeverMatches:
		return refuse(http.StatusPreconditionRequired, "PreconditionRequired", "A precondition header is required.")
	case b.quirks.ETags == ETagMissing && tag[0] == "*":
	case sent && (tag[0] != b.etag(r.path) || b.quirks.ETags == ETagNeverMatches):
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed", "The ETag does not match.")
	}
	if b.builtIn && strings.HasPrefix(r.path, accountServicePath) {
		return b.writeAccount(r)
	}
	if reply, isBIOS := b.patchBIOS(r); isBIOS {
		return reply
	}
	reply := notAllowed
	for _, system := range b.systems {
		if r.path == system.path || r.path == system.settingsPath {
			reply = system.patchBoot(r)
		}
	}
	for _, drive := range b.drives {
		if r.path == drive.path {
			reply = drive.patch(r.body)
		}
	}
	if reply.status == done.status {
		b.revision++
	}
	return reply
}

func (b *BMC) post(r request) response {
	if b.quirks.ETags == ETagMissing && r.Header.Get("If-Match") != "*" {
		return refuse(http.StatusPreconditionRequired, "PreconditionRequired", "A precondition header is required.")
	}
	if b.quirks.RejectsIfMatchOnActions && r.Header["If-Match"] != nil {
		return refuse(http.StatusPreconditionFailed, "PreconditionFailed", "The ETag does not match.")
	}
	for _, system := range b.systems {
		if r.path == system.resource.action(resetAction) {
			return b.runAction(system.reset(r.body))
		}
	}
	for _, drive := range b.drives {
		switch r.path {
		case drive.resource.action(insertAction):
			return b.runAction(drive.insert(r.body))
		case drive.resource.action(ejectAction):
			return b.runAction(drive.eject(r.body))
		}
	}
	if reply, isErase := b.eraseDrive(r); isErase {
		return reply
	}
	if b.resources[r.path] != nil {
		return notAllowed
	}
	return notFound
}
