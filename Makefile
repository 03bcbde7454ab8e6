# Each target first installs what it lacks; scripts/packages.txt says what that is.

BUILD ?= build
PREFIX ?= /usr/local
DIST ?= $(BUILD)
# Programs that Debian does not have, or has too old, are kept here.
JITBT_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jitbt

SHELL := bash
.DEFAULT_GOAL := all
export JITBT_TOOLS
export PATH := $(JITBT_TOOLS)/go/bin:$(PATH)
# It may belong to another Go than the one that set-up chose.
unexport GOROOT
# For every go command, so that the build, the tests and the checks share compiled packages.
# Asking git for a revision would fail in a checkout that belongs to another user.
export GOFLAGS := -trimpath -buildvcs=false $(GOFLAGS)

# GOARCH=arm64 or amd64 builds for the other architecture, with Debian's cross-compiler unless CC is set.
HOST_ARCH := $(subst x86_64,amd64,$(subst aarch64,arm64,$(shell uname -m)))
ARCH := $(or $(GOARCH),$(HOST_ARCH))
TRIPLET := $(subst amd64,x86_64,$(subst arm64,aarch64,$(ARCH)))-linux-gnu
CROSS := $(filter-out $(HOST_ARCH),$(ARCH))
ifneq ($(and $(CROSS),$(filter default,$(origin CC))),)
export CC := $(TRIPLET)-gcc
library: setup-cross-$(ARCH)
endif

quote = '$(subst ','\'',$(1))'
OUT := $(call quote,$(BUILD))
DESTINATION := $(call quote,$(DESTDIR)) $(call quote,$(PREFIX))

RUFF := "$(JITBT_TOOLS)/ruff-0.16/bin/ruff"
WITH_PLUGIN := JITBT_BUILD="$$(realpath $(OUT))"
# Set-up installs the tools, so a test may be skipped only if it needs root or more of the kernel. 1 forbids that too.
JITBT_REQUIRE ?= tools
export JITBT_REQUIRE
# Go's test cache does not see the plugin change, hence -count=1.
GO_TEST := $(WITH_PLUGIN) RAPID_SEED=$${RAPID_SEED:-1} RAPID_NOFAILFILE=1 go test -count=1 -timeout=20m

SONAME := libjitbt.so.1
# The linker runs in another folder, and gets its script by descriptor since Go cannot quote every path.
EXPORTS := --version-script=/dev/fd/9
CFLAGS ?= -O2 -g
# capi/image.c takes the helper from the build folder. The library outlasts dlclose, as its children and handlers do.
LIBRARY_FLAGS := -std=gnu17 -D_GNU_SOURCE -Wall -shared -fPIC -I$(OUT) -ffile-prefix-map="$$PWD"=. \
	-Wl,-soname,$(SONAME),-z,defs,-z,relro,-z,now,-z,nodelete,--build-id,--version-script=capi/exports.map
# The command as this machine can run it.
JITBT := $(if $(CROSS),GOARCH= CGO_ENABLED=0 go run ./cmd/jitbt,$(OUT)/jitbt)
SOURCES := Makefile go.mod go.sum backtrace capi cmd dwarfcfi gdbplugin internal jitframes packaging python
# Names the architecture of a finished build.
STAMP := $(OUT)/jitbt.built

.PHONY: all library built install uninstall dist tarball deb demo test test-versions fuzz faults lint bench clean help
.NOTPARALLEL:

all: library ## build the command, the gdb plugin and the C library into build/, or BUILD=folder
	CGO_ENABLED=0 go build -o $(OUT)/jitbt ./cmd/jitbt
	CGO_ENABLED=1 go build -buildmode=c-shared -ldflags='-extldflags -Wl,$(EXPORTS)' -o $(OUT)/libjitbt-gdb.so ./gdbplugin 9<gdbplugin/exports.map
	@rm -rf $(OUT)/libjitbt-gdb.h $(OUT)/jitbt-python
	install -D -m 644 -t $(OUT)/jitbt-python/jitbt python/jitbt/*.py
	install -m 644 python/jitbt-gdb.py $(OUT)
	@packaging/compile-shim $(OUT)
	$(JITBT) manual >$(OUT)/jitbt.1
	for shell in bash zsh fish; do $(JITBT) completion $$shell >$(OUT)/jitbt.$$shell || exit; done
	CGO_ENABLED=1 packaging/notices ./cmd/jitbt ./gdbplugin ./capi/helper >$(OUT)/jitbt-notices.txt
	@echo $(ARCH) >$(STAMP)

library: setup-all ## build only the C library, its helper, its header and its pkg-config file
	@rm -f $(STAMP)
	CGO_ENABLED=0 go build -ldflags=-s -o $(OUT)/jitbt-helper ./capi/helper
	$(CC) $(CPPFLAGS) $(CFLAGS) $(LIBRARY_FLAGS) $(LDFLAGS) -o $(OUT)/$(SONAME) capi/*.c
	ln -sf $(SONAME) $(OUT)/libjitbt.so
	install -m 644 capi/jitbt.h $(OUT)
	@packaging/pkg-config "$$(realpath $(OUT))" >$(OUT)/jitbt.pc

# Builds only if a source has changed: under sudo there may be no Go, and the files would be root's.
built:
	@if grep -qsx $(ARCH) $(STAMP) && [[ ! $$(find $(SOURCES) -name __pycache__ -prune -o -type f -newer $(STAMP) -print) ]]; then :; \
	elif [[ $$SUDO_USER && ! -O . ]]; then echo "The build is missing or out of date. Run make first, without sudo." >&2; exit 1; \
	else $(MAKE) --no-print-directory all; fi

install: built ## install everything under PREFIX (/usr/local), staged in DESTDIR if that is set
	packaging/install $(OUT) $(DESTINATION)

uninstall: ## remove what was installed
	packaging/uninstall $(DESTINATION)

dist: tarball deb ## pack a tarball and a Debian package into build/, or DIST=folder

tarball deb: built
	@packaging/$@ $(OUT) $(ARCH) $(TRIPLET) $(call quote,$(DIST))

demo: all ## show gdb's bt of crashes in JIT code and Python, without and with jitbt
	@scripts/setup demo || echo "demo: going on with what is installed"
	@scripts/demo $(OUT)

test: setup-test all ## run the unit and end-to-end tests
	$(GO_TEST) -skip '^TestVersions' $(TESTFLAGS) ./...

test-versions: setup-test setup-test-versions all ## test gdb 18, and other versions of the runtimes (needs micromamba)
	JITBT_GDB="$(JITBT_TOOLS)/gdb-18/bin/gdb" $(GO_TEST) $(TESTFLAGS) ./testsuite/... -run '^Test(GDB|Versions)'

fuzz: setup-test ## run each fuzz target for FUZZTIME (5m), or those that match ONLY=pattern
	scripts/fuzz $(or $(FUZZTIME),5m) $(call quote,$(ONLY))

faults: setup-test ## walk real stops of each runtime through damaged memory, WALKS (10000) times
	go test -v -count=1 -timeout=0 ./testsuite/faults -run '^TestDamage' -walks $(or $(WALKS),10000)

lint: setup-lint ## run gofmt, go vet, staticcheck, ruff and mypy (needs micromamba)
	! gofmt -l . 2>&1 | sed 's/^/gofmt: /' | grep .
	go vet ./...
	go tool staticcheck ./...
	$(RUFF) check
	$(RUFF) format --diff
	mypy

bench: setup-bench all ## measure jitbt beside its peers; ONLY="name ..." picks benchmarks
	$(WITH_PLUGIN) go run ./testsuite/bench $(BENCHFLAGS) $(ONLY)

# By name, since BUILD may be a folder that holds other things.
clean: ## remove what was built
	rm -rf $(OUT)/jitbt* $(OUT)/libjitbt*
	@[ ! -d $(OUT) ] || rmdir --ignore-fail-on-non-empty $(OUT)

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

setup-%:
	@scripts/setup $*
