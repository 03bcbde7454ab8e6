# Each target first installs what it lacks; scripts/packages.txt says what that is.

BUILD ?= build
PREFIX ?= /usr/local
# Programs that Debian does not have, or has too old, are kept here.
JITBT_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/jitbt

SHELL := bash
.DEFAULT_GOAL := all
export JITBT_TOOLS
export PATH := $(JITBT_TOOLS)/go/bin:$(PATH)
# It may belong to another Go than the one that set-up chose.
unexport GOROOT
# For every go command, so that the build, the tests and the checks share compiled packages.
export GOFLAGS := -trimpath $(GOFLAGS)

# GOARCH=arm64 or amd64 builds for the other architecture, with Debian's cross-compiler unless CC is set.
HOST_ARCH := $(subst x86_64,amd64,$(subst aarch64,arm64,$(shell uname -m)))
ARCH := $(or $(GOARCH),$(HOST_ARCH))
TRIPLET := $(subst amd64,x86_64,$(subst arm64,aarch64,$(ARCH)))-linux-gnu
CROSS := $(filter-out $(HOST_ARCH),$(ARCH))
ifneq ($(and $(CROSS),$(filter default,$(origin CC))),)
export CC := $(TRIPLET)-gcc
library: setup-cross-$(ARCH)
endif

RUFF := "$(JITBT_TOOLS)/ruff-0.16/bin/ruff"
WITH_PLUGIN := JITBT_BUILD="$$(realpath "$(BUILD)")"
# Go's test cache does not see the plugin change, hence -count=1.
GO_TEST := $(WITH_PLUGIN) JITBT_REQUIRE=1 RAPID_SEED=$${RAPID_SEED:-1} RAPID_NOFAILFILE=1 go test -count=1 -timeout=20m

VERSION := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' internal/engine/engine.go)
SONAME := libjitbt.so.1
# capi/goruntime.c says what --wrap is for. Go's DWARF is left out (-w), as it has gdb look for a script.
LIBRARY_FLAGS := -Wl,-soname,$(SONAME),--wrap=pthread_create,--wrap=sigaction,-z,now '-Wl,--version-script=$(CURDIR)/capi/exports.map'
# Prints a pkg-config file for a prefix and the library's and header's folders within it.
PKG_CONFIG_FILE = { printf 'prefix=%q\nlibdir=$${prefix}$(2)\nincludedir=$${prefix}$(3)\n\n' $(1); sed 's/@VERSION@/$(VERSION)/' capi/jitbt.pc.in; }
DEST := $(DESTDIR)$(PREFIX)

.PHONY: all library install uninstall demo test test-versions lint bench clean help
.NOTPARALLEL:

all: library ## build the command, the gdb plugin and the C library into build/, or BUILD=folder
	CGO_ENABLED=0 go build -o "$(BUILD)/jitbt" ./cmd/jitbt
	CGO_ENABLED=1 go build -buildmode=c-shared -o "$(BUILD)/libjitbt-gdb.so" ./gdbplugin
	@rm -rf "$(BUILD)/jitbt-python"
	install -D -m 644 -t "$(BUILD)/jitbt-python/jitbt" python/jitbt/*.py
	install -m 644 python/jitbt-gdb.py "$(BUILD)"
	@# Compiling the shim is a third of the time to load it, and gdb may not be able to keep the result.
	@! command -v gdb >/dev/null || gdb -nx -batch -cd "$(BUILD)" -ex 'python import compileall; compileall.compile_dir("jitbt-python", quiet=1)'

library: setup-all ## build only the C library, its header and its pkg-config file
	CGO_ENABLED=1 go build -buildmode=c-shared -ldflags="-w -extldflags \"$(LIBRARY_FLAGS)\"" -o "$(BUILD)/$(SONAME)" ./capi
	@rm -f "$(BUILD)/libjitbt.so.h"
	ln -sf $(SONAME) "$(BUILD)/libjitbt.so"
	install -m 644 capi/jitbt.h "$(BUILD)"
	@$(call PKG_CONFIG_FILE,"$$(realpath "$(BUILD)")") >"$(BUILD)/jitbt.pc"

install: all ## install everything under PREFIX (/usr/local), staged in DESTDIR if that is set
	install -D -t "$(DEST)/bin" "$(BUILD)/jitbt"
	install -D -m 644 -t "$(DEST)/include" "$(BUILD)/jitbt.h"
	install -D -m 644 -t "$(DEST)/lib" "$(BUILD)/$(SONAME)"
	ln -sf $(SONAME) "$(DEST)/lib/libjitbt.so"
	$(call PKG_CONFIG_FILE,"$(PREFIX)",/lib,/include) | install -D -m 644 /dev/stdin "$(DEST)/lib/pkgconfig/jitbt.pc"
	install -D -m 644 -t "$(DEST)/lib/jitbt" "$(BUILD)/jitbt-gdb.py" "$(BUILD)/libjitbt-gdb.so"
	rm -rf "$(DEST)/lib/jitbt/jitbt-python"
	cp -R --preserve=timestamps "$(BUILD)/jitbt-python" "$(DEST)/lib/jitbt"
	chmod -R a+rX "$(DEST)/lib/jitbt"

uninstall: ## remove what was installed
	rm -f "$(DEST)"/{bin/jitbt,include/jitbt.h,lib/{$(SONAME),libjitbt.so,pkgconfig/jitbt.pc}}
	rm -rf "$(DEST)/lib/jitbt"

demo: all ## show gdb's bt of crashes in JIT code, without and with jitbt
	@scripts/setup demo || echo "demo: going on with what is installed"
	@scripts/demo "$(BUILD)"

test: setup-test all ## run the unit and end-to-end tests
	$(GO_TEST) -skip '^TestVersions' $(TESTFLAGS) ./...

test-versions: setup-test setup-test-versions all ## test gdb 18, and other versions of the runtimes (needs micromamba)
	JITBT_GDB="$(JITBT_TOOLS)/gdb-18/bin/gdb" $(GO_TEST) $(TESTFLAGS) ./testsuite -run '^Test(GDB|Versions)'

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
	rm -rf "$(BUILD)"/jitbt* "$(BUILD)"/libjitbt*
	@[ ! -d "$(BUILD)" ] || rmdir --ignore-fail-on-non-empty "$(BUILD)"

help: ## list the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-14s %s\n", $$1, $$2 }' Makefile

setup-%:
	@scripts/setup $*
