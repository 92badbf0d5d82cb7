package model

import (
	"context"
	"strconv"
	"strings"

	"terraform-provider-foreman/lab/fault"
	"terraform-provider-foreman/power"
)

// This file adds a BMC account to the histories that have BIOS settings: the BMC's part, the step, and the rules.

const (
	accountName   = "ops"
	readAccount   = "account"
	tryLogin      = "login"
	writesAccount = "account-"
	deleteAccount = writesAccount + "delete"
)

// account is the one account that rows declare, as a BMC holds it.
type account struct {
	password string
	role     power.Role
	// writers are the states that have set it, or found it as they declare it.
	writers map[*workspace]bool
}

func passwordOf(version int) string { return "password-" + strconv.Itoa(version) }

func (t *turn) declareAccount(r *row) bool {
	return r.block == metal && set(t, r, "account", &r.account, 0, 1, 2, 3)
}

func (r row) accountArguments(host object) object {
	return object{
		"host_id": host["id"], "bmc": r.bmc(), "username": accountName, "role": string(power.RoleOperator),
		"password_wo": passwordOf(r.account), "password_wo_version": int64(r.account),
	}
}

var _ power.AccountManager = redfishBMC{}

func (b redfishBMC) FindAccount(ctx context.Context, _ string) (found *power.Account, err error) {
	err = b.ask(ctx, fault.Request{Path: readAccount}, nil, func(*operation, bool) {
		if held := b.node.account; held != nil {
			found = &power.Account{ID: "3", Username: accountName, Role: held.role, Enabled: true}
		}
	})
	return found, err
}

func (b redfishBMC) CreateAccount(ctx context.Context, _, password string, role power.Role) error {
	return b.ask(ctx, fault.Request{Path: writesAccount + "create", Body: password, Write: true}, func(op *operation) {
		if b.node.account == nil {
			b.node.account = &account{password, role, map[*workspace]bool{op.p.workspace: true}}
		}
	}, nil)
}

func (b redfishBMC) editAccount(ctx context.Context, path, body string, edit func(*account)) error {
	return b.ask(ctx, fault.Request{Path: path, Body: body, Write: true}, func(*operation) {
		if b.node.account != nil {
			edit(b.node.account)
		}
	}, nil)
}

func (b redfishBMC) SetPassword(ctx context.Context, _ power.Account, password string) error {
	return b.editAccount(ctx, writesAccount+"password", password, func(held *account) { held.password = password })
}

func (b redfishBMC) SetRole(ctx context.Context, _ power.Account, role power.Role) error {
	return b.editAccount(ctx, writesAccount+"role", string(role), func(held *account) { held.role = role })
}

func (b redfishBMC) DeleteAccount(ctx context.Context, _ power.Account) error {
	return b.editAccount(ctx, deleteAccount, "", func(*account) { b.node.account = nil })
}

func (b redfishBMC) TryLogin(ctx context.Context, _, password string) (works bool, err error) {
	err = b.ask(ctx, fault.Request{Path: tryLogin}, nil, func(op *operation, _ bool) {
		works = b.node.account != nil && b.node.account.password == password
		if works {
			b.node.account.writers[op.p.workspace] = true
		}
	})
	return works, err
}

// judgeAccountCommand reports whether a command changes an account, which the rules of an install do not cover.
func (w *world) judgeAccountCommand(op *operation, request fault.Request, command string) bool {
	isWrite := strings.HasPrefix(command, writesAccount)
	w.require(isWrite == (op.kind == accountType), "rule 1: foreman_bmc_account does more than change an account, or another resource changes one", "%s", op)
	if !isWrite {
		return false
	}
	w.seen[accountWrites]++
	for _, n := range w.nodes {
		if n.Name != request.Server {
			continue
		}
		w.require(op.p.identified[n], "rule 5: an account is changed before its machine is checked", "%s", op)
		w.require(command == deleteAccount || op.means(n), "rule 10: an account is changed on the wrong machine", "%s, by %s", n.Name, op)
		w.require(n.account == nil || n.account.writers[op.p.workspace], "rule 11: an account is changed by a state that never had it", "%s, by %s", n.Name, op)
	}
	return true
}

// judgeAccountSuccess sees each create and update that succeeds.
func (w *world) judgeAccountSuccess(op *operation) {
	n := op.reaches()
	if n == nil || w.racing || !op.applies(accountType) {
		return
	}
	setsPassword := op.prior == nil || !same(object{"": op.prior.value["password_wo_version"]}, object{"": op.result["password_wo_version"]})
	w.require(n.account != nil, "rule 6: an account is reported, and the BMC does not have it", "%s", op)
	if n.account != nil && setsPassword {
		w.require(n.account.password == passwordOf(op.row.account), "rule 6: a password is reported, and does not work", "%s", op)
	}
}
