export VERSION := 0.1.0
# The address in configurations. scripts/set-source changes it everywhere.
SOURCE := terraform.local/metal/foreman

# One set of build flags everywhere, so that no dependency is compiled twice.
export CGO_ENABLED := 0
export GOFLAGS := $(sort $(shell go env GOFLAGS) -trimpath)

PROVIDER := terraform-provider-foreman
INSTALL_DIR = $(HOME)/.terraform.d/plugins/$(SOURCE)/$(VERSION)/$(shell go env GOOS)_$(shell go env GOARCH)

# Narrow a run with, say: make test PACKAGES=./acceptance TESTFLAGS='-run TestAccRack'
PACKAGES := ./...
TESTFLAGS :=
# The CLI's tests spend much of their time waiting, so more run at once than there are cores.
GO_TEST = cli=$$(scripts/tool cli) && TF_ACC_TERRAFORM_PATH=$$cli FOREMAN_TEST_BIN="$(CURDIR)/$(TEST_BIN)" \
	go test -count=1 -vet=off -parallel=6
TEST_BIN := bin

.PHONY: build provider test test-long test-boot test-live clean-live race soak bench demo docs lint install dist release clean help

build: provider ## Build bin/terraform-provider-foreman and bin/lab
	go build -ldflags '-s -w' -o bin/lab ./lab

provider:
	go build -ldflags '-s -w -X main.version=$(VERSION)' -o bin/$(PROVIDER) .

# "make test" leaves these out unless it is given TESTFLAGS.
LONG_TESTS := ^TestModel$$|^TestAccFaultMatrix|^TestAccCatalogChangesAndClears|^TestQEMU

test: build ## Run all but the longest tests, those through the real CLI included
	$(GO_TEST) -timeout=20m $(or $(TESTFLAGS),-skip='$(LONG_TESTS)') $(PACKAGES)

test-long: build ## Run the longest tests: the model, the fault matrix and QEMU's firmware
	$(GO_TEST) -timeout=20m -run='$(LONG_TESTS)' $(TESTFLAGS) ./acceptance ./internal/model ./lab/qemu

test-boot: provider ## Boot Linux on a QEMU guest through the real CLI. It needs Debian on amd64
	guest=$$(scripts/guest) && export FOREMAN_TEST_GUEST=$$guest && $(GO_TEST) -timeout=20m -run='^TestLinux' $(TESTFLAGS) ./lab/qemu

# contributing/live-tests.md lists the variables that name the server.
test-live: build ## Run the acceptance tests on a disposable real Foreman
	@test -n "$$FOREMAN_TEST_URL" || { echo 'Set FOREMAN_TEST_URL, FOREMAN_TEST_USERNAME and FOREMAN_TEST_PASSWORD.' >&2; exit 2; }
	export FOREMAN_TEST_LIVE=1 && $(GO_TEST) -parallel=4 -timeout=8h -v $(TESTFLAGS) ./acceptance

clean-live: ## Delete what a killed test-live has left in that Foreman
	go run ./lab/live/clean

# The race detector runs the unit tests of every package but these, which have no concurrency or mostly drive other programs.
NO_RACE := lab acceptance internal/bench internal/doccheck internal/migrate lab/ipmisim lab/qemu
RACE_PACKAGES = $(filter-out $(PROVIDER) $(addprefix $(PROVIDER)/,$(NO_RACE)),$(shell go list ./...))
# TestModel is too slow under the detector, and TestBadNetwork would take its delays for losses.
RACE_SKIP := ^TestAcc|^TestModel$$|^TestBadNetwork$$
# It also runs these acceptance tests, in which the provider works on many hosts at once.
RACE_ACCEPTANCE := RackOnMixedBMCs|RolloutResumes|RolloutDrains|RolloutSkips|MaxReinstalls|ParallelCreates|ReleasedStateCanBeEdited

race: export CGO_ENABLED := 1
race: TEST_BIN := bin/race
race: ## Run the concurrent tests under the race detector, which needs a C compiler
	go build -race -ldflags '-s -w -X main.version=$(VERSION)' -o $(TEST_BIN)/$(PROVIDER) .
	$(GO_TEST) -race -timeout=20m -skip='$(RACE_SKIP)' $(RACE_PACKAGES)
	$(GO_TEST) -race -timeout=20m -run='^TestAcc($(RACE_ACCEPTANCE))' ./acceptance

soak: build ## Run every test, with the long variants
	export FOREMAN_SOAK=1 && $(GO_TEST) -timeout=4h $(TESTFLAGS) $(PACKAGES)

# Choose rows with, say: make bench ROWS='requests|drivers'. FOREMAN_SOAK=1 polls for 20-minute installs.
ROWS := .
bench: build ## Measure speed and load, print the table, and fail if a target is missed
	$(GO_TEST) -timeout=4h -run='^$$' -bench='Targets/($(ROWS))' -benchtime=1x $(TESTFLAGS) ./internal/bench

demo: build ## Install a simulated rack, reinstall one machine, then run a rolling upgrade that meets a bad one
	@scripts/demo

docs: provider ## Generate docs/ from the schema, templates/ and examples/
	scripts/docs

# The linter's cache holds absolute paths. Shared between checkouts, it reports one checkout's files in another.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint: ## Check the Go code, and the layout of the HCL
	linter=$$(scripts/tool golangci-lint) && "$$linter" run ./...
	cli=$$(scripts/tool cli) && "$$cli" fmt -check -diff -recursive examples && "$$cli" fmt -check -diff -recursive modules

install: provider ## Put the provider where Terraform and OpenTofu find it
	mkdir -p "$(INSTALL_DIR)"
	install bin/$(PROVIDER) "$(INSTALL_DIR)/$(PROVIDER)_v$(VERSION)"
	@echo 'Installed. Where an earlier build of $(VERSION) was used, delete .terraform.lock.hcl and run "init" again.'

dist: ## Build the release's files in dist/. With GPG_FINGERPRINT, sign the checksums
	goreleaser=$$(scripts/tool goreleaser) && "$$goreleaser" release --snapshot --clean $(if $(GPG_FINGERPRINT),,--skip=sign)
	cp terraform-registry-manifest.json dist/$(PROVIDER)_$(VERSION)_manifest.json

release: ## Upload those files to a draft release on GitHub. It needs the tag, GPG_FINGERPRINT and GITHUB_TOKEN
	@test -n "$(GPG_FINGERPRINT)" || { echo 'Set GPG_FINGERPRINT: the registries refuse a release that is not signed.' >&2; exit 1; }
	@git tag --points-at HEAD | grep -qxF v$(VERSION) || { echo 'Tag this commit v$(VERSION) first.' >&2; exit 1; }
	goreleaser=$$(scripts/tool goreleaser) && "$$goreleaser" release --clean

clean: ## Remove what was built or downloaded
	rm -rf bin dist .tools

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' Makefile
