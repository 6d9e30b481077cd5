# `make help` lists the targets. Go, make and bash are all that they need.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

# Fetched and built tools. Several checkouts can share one folder.
POOLKEEPER_CACHE ?= .cache
TOOLS := $(if $(filter /%,$(POOLKEEPER_CACHE)),,$(CURDIR)/)$(POOLKEEPER_CACHE)/bin
export PATH := $(TOOLS):$(PATH)

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-10s %s\n", $$1, $$2}' Makefile

# Named by content, since a checkout's file times say nothing about a shared folder.
GENERATORS := $(POOLKEEPER_CACHE)/bin/.generators-$(firstword $(shell cksum hack/tools/go.mod))
$(GENERATORS):
	@echo "Building controller-gen and crd-ref-docs"
	@go build -C hack/tools -o "$(TOOLS)/" tool
	@rm -f "$(TOOLS)"/.generators-* && touch $@

.PHONY: generate
generate: $(GENERATORS) ## Write the deep-copy code, CRDs, RBAC and API reference.
	@hack/generate.sh
