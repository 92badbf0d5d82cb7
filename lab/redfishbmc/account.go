package redfishbmc

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

const (
	accountServicePath = rootPath + "/AccountService"
	accountsPath       = accountServicePath + "/Accounts"
	administrator      = "Administrator"
	// ownAccount is the id of the account in Config. As on iDRAC, 1 is the anonymous user's.
	ownAccount = 2

	shortestPassword, longestPassword = 8, 40
)

// user is an account, or with no name a free slot.
type user struct {
	id                   int
	name, password, role string
	enabled, mustChange  bool
	failuresInARow       int
	// refusals is how many more logins fail although the password is right.
	refusals int
}

func firstUsers(config Config) []*user {
	users := []*user{{id: ownAccount, name: config.Username, password: config.Password, role: administrator, enabled: true}}
	for id := 1; id <= config.Quirks.AccountSlots; id++ {
		if id != ownAccount {
			users = append(users, &user{id: id, role: "None"})
		}
	}
	slices.SortFunc(users, func(a, b *user) int { return a.id - b.id })
	return users
}

func (b *BMC) userNamed(name string) *user {
	for _, candidate := range b.accounts.users {
		if candidate.name == name && name != "" {
			return candidate
		}
	}
	return nil
}

func (b *BMC) isLocked(account *user) bool {
	return b.quirks.LockAfter > 0 && account.failuresInARow >= b.quirks.LockAfter
}

// RoleOf is the role of an enabled account with that password, or "". It is no login.
func (b *BMC) RoleOf(username, password string) string {
	b.mu.Lock()
	defer b.mu.Unlock()
	if account := b.userNamed(username); account != nil && account.enabled && !account.mustChange && account.password == password {
		return account.role
	}
	return ""
}

// Usernames lists the accounts, enabled or not.
func (b *BMC) Usernames() (names []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, account := range b.accounts.users {
		if account.name != "" {
			names = append(names, account.name)
		}
	}
	return names
}

func (u *user) path() string { return accountsPath + "/" + strconv.Itoa(u.id) }

// syncAccounts puts in the built-in tree the accounts that the caller may see: all, or only its own.
func (b *BMC) syncAccounts(caller *user) {
	parts := builder{Quirks: b.quirks, resources: tree{}}
	var members []object
	for _, account := range b.accounts.users {
		if caller.role != administrator && account != caller {
			continue
		}
		shown := object{"UserName": account.name, "Password": nil, "RoleId": account.role, "Locked": b.isLocked(account)}
		if !b.quirks.NoEnabledField {
			shown["Enabled"], shown["PasswordChangeRequired"] = account.enabled, account.mustChange
		}
		members = append(members, parts.add(account.path(), shown))
	}
	parts.add(accountServicePath, object{
		"MinPasswordLength": shortestPassword, "MaxPasswordLength": longestPassword, "Accounts": parts.collection(accountsPath, members...),
	})
	maps.DeleteFunc(b.resources, func(path string, _ object) bool { return strings.HasPrefix(path, accountServicePath) })
	rebuilt, _ := deepCopy(parts.resources) // the builder writes only what encodes
	maps.Copy(b.resources, rebuilt)
}

// writeAccount answers a POST, PATCH or DELETE below the account service.
func (b *BMC) writeAccount(r request) response {
	at := slices.IndexFunc(b.accounts.users, func(account *user) bool { return account.path() == r.path })
	hasSlots := b.quirks.AccountSlots > 0
	switch {
	case r.caller.role != administrator:
		return refuse(http.StatusForbidden, "InsufficientPrivilege", "The account may not configure users.")
	case r.Method == http.MethodPost && r.path == accountsPath && !hasSlots:
		added := &user{id: b.accounts.users[len(b.accounts.users)-1].id + 1, enabled: true}
		if r.body.text("UserName") == "" || r.body.text("Password") == "" || r.body.text("RoleId") == "" {
			return badRequest("CreateFailedMissingReqProperties", "A required property is missing.")
		}
		if reply := b.editUser(added, r.body); reply.status != done.status {
			return reply
		}
		b.accounts.users = append(b.accounts.users, added)
		return response{status: http.StatusCreated, header: map[string]string{"Location": added.path()}}
	case at < 0 && b.resources[r.path] == nil:
		return notFound
	case at >= 0 && r.Method == http.MethodPatch && b.accounts.users[at].id != 1:
		return b.editUser(b.accounts.users[at], r.body)
	case at >= 0 && r.Method == http.MethodDelete && !hasSlots:
		b.accounts.users = slices.Delete(b.accounts.users, at, at+1)
		return done
	default:
		return notAllowed
	}
}

func (b *BMC) editUser(account *user, body object) response {
	known := []string{"UserName", "Password", "RoleId", "Locked"}
	if !b.quirks.NoEnabledField {
		known = append(known, "Enabled", "PasswordChangeRequired")
	}
	name, password := body.text("UserName"), body.text("Password")
	switch unknown := body.unknownKey(known...); {
	case unknown != "":
		return badRequest("PropertyUnknown", "The property %s is not in the list of valid properties for the resource.", unknown)
	case b.userNamed(name) != nil && name != account.name:
		return badRequest("ResourceAlreadyExists", "An account with the name %s already exists.", name)
	case body.has("UserName") && name == "" && account.enabled:
		return badRequest("PropertyValueIncorrect", "An enabled account needs a name.")
	case body.has("RoleId") && !slices.Contains([]string{administrator, "Operator", "ReadOnly", "None"}, body.text("RoleId")):
		return badRequest("PropertyValueNotInList", "The value for the property RoleId is not in the list of acceptable values.")
	case password != "" && (strings.Contains(password, "password") || b.quirks.RefusesSamePassword && password == account.password):
		return badRequest("PropertyValueFormatError", "The value %s for the property Password does not meet the policy.", password)
	case b.quirks.DropsAccountWrites:
		return done
	}
	if body.has("UserName") {
		account.name = name
	}
	if password != "" {
		account.password, account.refusals, account.mustChange = password, b.quirks.SlowPasswords, b.quirks.ForcesPasswordChange
	}
	account.role = cmp.Or(body.text("RoleId"), account.role)
	if enabled, given := body["Enabled"].(bool); given {
		account.enabled = enabled
	}
	if body["PasswordChangeRequired"] == false {
		account.mustChange = false
	}
	if body["Locked"] == false {
		account.failuresInARow = 0
	}
	b.revision++
	return done
}
