# `make help` lists the targets. Go, make and bash are all that they need.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

# Fetched and built tools. Several checkouts can share one folder.
POOLKEEPER_CACHE ?= .cache
export POOLKEEPER_CACHE
TOOLS := $(if $(filter /%,$(POOLKEEPER_CACHE)),,$(CURDIR)/)$(POOLKEEPER_CACHE)/bin
FETCH := hack/fetch.sh "$(POOLKEEPER_CACHE)"
export PATH := $(TOOLS):$(PATH)

# A release is a tag such as v0.1.0. Anything else gets a version that Helm accepts.
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0-dev)
IMAGE ?= poolkeeper
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
IMAGE_PLATFORMS ?= linux/amd64 linux/arm64
STAMP = -X poolkeeper.dev/poolkeeper/internal/version.Version=$(VERSION)
# kubectl's libraries import Go's plugin package, which doubles a binary built with cgo. Releases have no cgo.
TAGS = -tags=kustomize_disable_go_plugin_support

PACKAGES ?= ./...
TESTFLAGS ?=
# hack/tools is a module of its own, which ./... does not reach. It is checked unless PACKAGES narrows the run.
EVERYTHING = $(filter ./...,$(PACKAGES))
# The packages under test/ take longest, so they start first.
TESTED = $$(go list -f '{{if or .TestGoFiles .XTestGoFiles}}{{.ImportPath}}{{end}}' $(PACKAGES) | sort -r)
# Tests wait on other processes, so it takes more of them than cores to keep the cores busy.
JOBS ?= $(shell echo $$(($$(getconf _NPROCESSORS_ONLN) + 2)))
# -count=1, since Go's test cache cannot see the sources of the binaries that tests start.
GO_TEST = go test $(TAGS) -count=1 -timeout=40m -p $(JOBS) -parallel $(JOBS)
# -race also checks unsafe pointers, which only libraries use, at about a tenth more time.
RACE_FLAGS = $(if $(RACE),-race -gcflags=all=-d=checkptr=0)
TEST_BIN = bin/$(if $(RACE),race,short)
# A run that is narrowed by hand has all of its scenarios.
SAMPLE = $(if $(TESTFLAGS),,$(if $(EVERYTHING),1))

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-16s %s\n", $$1, $$2}' Makefile

.PHONY: build
build: ## Build the manager, the simulator and the kubectl plugin into bin/.
	@echo "Building into bin/ (the first build takes a few minutes)"
	@go build $(TAGS) -ldflags "$(STAMP)" -o bin/ ./cmd/...

.PHONY: demo
demo: ## Run the operator against a simulated ACK. Needs no account and no Docker.
	@$(FETCH) etcd kube-apiserver kubectl kube-controller-manager kube-scheduler
	@echo "Building into bin/ (the first build takes a few minutes)"
	@go build $(TAGS) -ldflags "$(STAMP)" -o bin/ ./cmd/... ./hack/demo
	@POOLKEEPER_BIN=bin exec bin/demo

.PHONY: tools
tools: ## Fetch the programs that the tests run, so that a plain `go test` works.
	@$(FETCH) etcd kube-apiserver kubectl kube-controller-manager kube-scheduler helm

# -o keeps the test binaries, so that only those whose code changed are linked again.
# It names each after its package's folder, so those names must differ.
.PHONY: test
test: tools $(if $(EVERYTHING),test-tools) ## Run the tests on a sample of their seeds, variants and scenarios. Takes PACKAGES, TESTFLAGS and RACE=1.
	@echo "Building the binaries under test (the first build takes a few minutes)"
	@go build $(TAGS) $(RACE_FLAGS) -buildvcs=false -o $(TEST_BIN)/ ./cmd/...
	@echo "Running the tests"
	POOLKEEPER_BIN=$(TEST_BIN) POOLKEEPER_SAMPLE=$(SAMPLE) $(GO_TEST) $(RACE_FLAGS) -short -ldflags '-s -w' -o $(TEST_BIN)/tests/ $(TESTFLAGS) $(TESTED)

.PHONY: test-full
test-full: tools build $(if $(EVERYTHING),test-tools) ## Run every test on all of its seeds and variants.
	POOLKEEPER_BIN=bin $(GO_TEST) $(TESTFLAGS) $(PACKAGES)

.PHONY: test-tools
test-tools: ## Test the image builder in hack/tools.
	go test -C hack/tools -count=1 ./...

SEEDS ?= 1000
FUZZTIME ?= 10s

.PHONY: chaos
chaos: tools ## Crash at every point, run SEEDS fault storms, spoil every reply, and fuzz each target for FUZZTIME.
	go test $(TAGS) -count=1 -timeout=8h ./test/chaos -every-point -seeds $(SEEDS)
	go test $(TAGS) -count=1 -timeout=2h ./test/operator -run SpoiltReply -spoil-all
	@grep -rEo --include '*_test.go' '^func Fuzz[A-Za-z0-9_]*' api cmd internal | while IFS=': ' read -r file _ target; do \
		echo "Fuzzing $$target"; \
		go test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) "./$$(dirname "$$file")" </dev/null; \
	done

.PHONY: bench
bench: ## Measure the manager on large fleets and in a large roll, and the plugin in a large plan. ARGS=-h lists the options.
	@$(FETCH) etcd recent-etcd kube-apiserver kube-controller-manager kube-scheduler
	@CGO_ENABLED=0 go build $(TAGS) -trimpath -o bin/ ./cmd/manager ./cmd/kubectl-poolkeeper ./hack/bench
	@POOLKEEPER_BIN=bin bin/bench $(ARGS)

.PHONY: lint
lint: ## Run go vet, golangci-lint and actionlint.
	@$(FETCH) golangci-lint actionlint
	go vet -tags=image $(PACKAGES)
	golangci-lint run --allow-parallel-runners --build-tags=image $(PACKAGES)
	$(if $(EVERYTHING),cd hack/tools && go vet ./... && golangci-lint run --allow-parallel-runners ./...)
	actionlint .github/workflows/*.yaml examples/github/*.yaml

# Named by content, since a checkout's file times say nothing about a shared folder.
GENERATORS := $(POOLKEEPER_CACHE)/bin/.generators-$(firstword $(shell cksum hack/tools/go.mod))
$(GENERATORS):
	@echo "Building controller-gen and crd-ref-docs"
	@go build -C hack/tools -o "$(TOOLS)/" tool
	@rm -f "$(TOOLS)"/.generators-* && touch $@

.PHONY: generate
generate: $(GENERATORS) ## Write the deep-copy code, CRDs, RBAC, API reference and config/manager.
	@$(FETCH) helm
	@hack/generate.sh

.PHONY: verify
verify: $(GENERATORS) ## Fail if `make generate` changes any file.
	@$(FETCH) helm
	@hack/verify.sh

.PHONY: dist
dist: ## Write a release into dist/. Takes VERSION, IMAGE and PLATFORMS.
	@$(FETCH) helm kubectl
	@rm -rf dist
	@hack/dist.sh dist "$(VERSION)" "$(IMAGE)" $(PLATFORMS)

.PHONY: check-dist
check-dist: ## Check a release for this platform.
	@$(FETCH) helm kubectl
	@hack/check-dist.sh

BUILD_IMAGE = rm -rf bin/image && go run -C hack/tools ./image -checkout "$(CURDIR)" -out "$(CURDIR)/bin/image" \
	-version "$(VERSION)" -platforms "$(IMAGE_PLATFORMS)" -source-url "$(SOURCE_URL)"

.PHONY: image
image: ## Write the container image into bin/image, without Docker. Takes VERSION and IMAGE_PLATFORMS.
	@$(BUILD_IMAGE)

.PHONY: push-image
push-image: ## Build the image and push it as IMAGE:VERSION, with Docker's credentials.
	@$(BUILD_IMAGE) -push -repository "$(IMAGE)"

.PHONY: check-image
check-image: tools ## Run this platform's image as the chart does. Needs Linux, runc, and root or sudo.
	@hack/check-image.sh $(TAGS)

.PHONY: check-alerts
check-alerts: ## Check and unit-test the alert rules with promtool.
	@$(FETCH) promtool
	promtool check rules charts/poolkeeper/files/alerts.yaml
	promtool test rules test/install/testdata/alerts_test.yaml

.PHONY: check-simulator
check-simulator: ## Drive the simulator with Alibaba's npm SDK. Needs Node.js.
	@go build $(TAGS) -ldflags "$(STAMP)" -o bin/ ./cmd/acksim
	cd hack/check-simulator && npm install --no-audit --no-fund --ignore-scripts && node check.js ../../bin/acksim

.PHONY: live-check
live-check: ## Compare the simulator with your own account; it asks first. ARGS="--region ... --cluster ...".
	@go build $(TAGS) -o bin/ ./hack/livecheck
	@bin/livecheck $(ARGS)

.PHONY: clean
clean: ## Remove bin/ and dist/.
	rm -rf bin dist
