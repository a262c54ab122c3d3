MODULE    := $(shell go list -m)
BINARY    := $(notdir $(MODULE))
NAME      := $(BINARY:terraform-provider-%=%)
NAMESPACE := $(word 2,$(subst /, ,$(MODULE)))
PLATFORM  := $(shell go env GOOS)_$(shell go env GOARCH)
EXE       := $(shell go env GOEXE)

# An untagged build is 0.0.COMMITS: init passes over a pre-release, and `init -upgrade` needs a higher number.
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --exact-match --match 'v*' 2>/dev/null \
	|| echo 0.0.$$(git rev-list --count HEAD 2>/dev/null || echo 1)))

# OpenTofu and Terraform both look in PLUGIN_DIR, each under its own registry's name.
PLUGIN_DIR ?= $(if $(EXE),$(APPDATA)/terraform.d,$(HOME)/.terraform.d)/plugins
BIN_DIR    ?= $(or $(shell go env GOBIN),$(shell go env GOPATH)/bin)
REGISTRIES := registry.opentofu.org registry.terraform.io

# Without this tag Kustomize imports Go's plugin package, with which the linker keeps all unused code and takes three times as long.
TAGS           := kustomize_disable_go_plugin_support
export GOFLAGS += -tags=$(TAGS)

TESTENV := go run ./internal/testenv/cmd/testenv

# Tests mostly wait for the cluster, so more of them run at once than there are cores.
PARALLEL     ?= 8
GOTEST       := TF_ACC=1 $(TESTENV) run go run ./internal/testenv/cmd/testreport
GOTEST_FLAGS := -count=1 -parallel=$(PARALLEL) -timeout=30m $(TESTFLAGS)

# Only a run of all the tests can prove the conformance registry.
CONFORMANCE := $(if $(filter -run% -skip%,$(TESTFLAGS)),,-conformance=test/conformance.yaml)

# golangci-lint caches findings by content, but with the path where it met them. From a cache that it shares with another
# checkout, it would look for the //nolint comments in that one's files.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache/$(firstword $(shell pwd -P | cksum))

# The seed of the property tests. With 0, each run draws its own.
export RAPID_SEED ?= 1

.PHONY: build install uninstall fmt lint lint-release tools demo bench test test-unit testacc faults race fuzz generate upgrade-check bootstrap-check corpus release-check

build:
	go build -ldflags '-X main.version=$(VERSION)' -o bin/$(BINARY)$(EXE) .

install: build
	@set -e; for registry in $(REGISTRIES); do \
		dir="$(PLUGIN_DIR)/$$registry/$(NAMESPACE)/$(NAME)/$(VERSION)/$(PLATFORM)"; \
		mkdir -p "$$dir"; \
		install bin/$(BINARY)$(EXE) "$$dir/$(BINARY)_v$(VERSION)$(EXE)"; \
	done
	@mkdir -p "$(BIN_DIR)"
	@install bin/$(BINARY)$(EXE) "$(BIN_DIR)/$(NAME)$(EXE)"
	@echo "Installed the provider $(NAMESPACE)/$(NAME) $(VERSION) under $(PLUGIN_DIR), and the CLI as $(BIN_DIR)/$(NAME)."
	@echo "Where an earlier build was in use, remove its entry from .terraform.lock.hcl and run init again."
	@command -v $(NAME) >/dev/null || echo "Add $(BIN_DIR) to PATH to run $(NAME)."

uninstall:
	rm -rf $(foreach registry,$(REGISTRIES),"$(PLUGIN_DIR)/$(registry)/$(NAMESPACE)/$(NAME)")
	rm -f "$(BIN_DIR)/$(NAME)$(EXE)"

fmt:
	tool=$$($(TESTENV) path golangci-lint) && "$$tool" fmt

lint:
	tool=$$($(TESTENV) path golangci-lint) && "$$tool" run
	go vet -tags release,upgrade,corpus,flux,$(TAGS) ./...
	go vet -tags unit,$(TAGS) ./internal/...

lint-release:
	tool=$$($(TESTENV) path actionlint) && "$$tool"
	tool=$$($(TESTENV) path goreleaser) && "$$tool" check

# Done ahead of the tests, which would hide its progress.
tools:
	@echo "Preparing the test tools. The first run downloads and compiles for several minutes."
	@$(TESTENV) path tofu terraform kubectl etcd kube-apiserver kro kwok tfplugindocs $(BINARY) >/dev/null

demo:
	@echo "The demo runs OpenTofu against a Kubernetes control plane of its own, on loopback, with simulated Pods."
	@echo "It uses none of your clusters or settings. Compiling it now: the first run downloads and compiles for several minutes."
	@$(TESTENV) demo

# BENCHFLAGS can be -parts, -size and -rounds: see docs/guides/performance.md.
bench: tools
	@go run ./internal/testenv/cmd/bench $(BENCHFLAGS)

test: tools
	$(GOTEST) $(CONFORMANCE) -- $(GOTEST_FLAGS) ./...

test-unit:
	@TAGS=$(TAGS) scripts/test-unit $(TESTFLAGS)

testacc: tools
	$(GOTEST) -- $(GOTEST_FLAGS) ./test/acceptance/...

# Cases mostly wait, for a pause or a time-out. But KRO works on one instance at a time, and a CLI run is dear.
faults: tools
	$(GOTEST) -- -count=1 -timeout=2h -parallel=32 -run='InstancesInProcess/direct' ./test/faults -whole
	$(GOTEST) -- -count=1 -timeout=2h -parallel=$(PARALLEL) -skip='InstancesInProcess/direct' ./test/faults -whole

race: tools
	$(GOTEST) -- -race $(GOTEST_FLAGS) ./internal/k8sops/...
	go run ./internal/testenv/cmd/testreport -- -race -count=1 -run=Concurrent ./internal/provider ./internal/engine ./internal/expr/...

FUZZTIME ?= 10s
fuzz:
	scripts/fuzz $(FUZZTIME) '$(FUZZ)'

generate:
	go test ./internal/testenv/conformance -run TestTheGuideShowsTheRegistry -update
	go test ./internal/kinds/readiness -run TestTheGuideShowsTheRules -update
	go test ./test/docs -run Diagnostics -update
	go test ./test/docs -run RegistryDocs -update

# It builds the last release from git history, so it needs a full clone.
upgrade-check: tools
	@$(TESTENV) path released-provider >/dev/null
	$(GOTEST) -- -tags upgrade $(GOTEST_FLAGS) ./test/upgrade

# The first run builds two of Flux's controllers, which takes a quarter of an hour on two cores.
bootstrap-check: tools
	@$(TESTENV) path helm source-controller helm-controller >/dev/null
	go test -tags flux -count=1 -timeout=1h -v $(TESTFLAGS) ./test/bootstrap

# CORPUS holds other projects' manifests, charts or Kustomize folders, each in PROJECT/VERSION. Each project gets a cluster of its own.
corpus: tools
	go test -tags corpus -count=1 -timeout=2h -v $(TESTFLAGS) ./test/corpus -corpus='$(abspath $(CORPUS))'

release-check:
	go test -tags release -count=1 -timeout=60m ./test/release
