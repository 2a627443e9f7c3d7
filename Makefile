# Each target does its own set-up on Debian or Ubuntu. See docs/internals/testing.md.

CARGO ?= cargo
LAB := lab/lab
export PATH := $(or $(CARGO_HOME),$(HOME)/.cargo)/bin:$(PATH)

# Labs need root, but building does not: only the test programs run under sudo.
ifneq ($(shell id -u),0)
AS_ROOT := --config 'target."cfg(unix)".runner = ["sudo", "-E", "env", "PATH=$(PATH)"]'
endif

# The demo's settings, as in `make demo KUBERNETES=1.34.3 NETWORK=calico HOSTS=machine`.
demo: export KSPRAY_DEMO_KUBERNETES = $(KUBERNETES)
demo: export KSPRAY_DEMO_NETWORK = $(NETWORK)
demo: export KSPRAY_DEMO_HOSTS = $(HOSTS)

.PHONY: bench book deb demo demo-down differential test test-full test-lifecycle test-machines lint references release-build test-build lab-cache

demo:
	lab/setup $(if $(filter machine,$(HOSTS)),machines)
	KSPRAY_LAB_SOURCE=$$(lab/demo/source) && export KSPRAY_LAB_SOURCE && \
		$(MAKE) --no-print-directory --jobs=2 release-build lab-cache && \
		lab/demo/run target/release/kspray

demo-down:
	$(LAB) down demo
	$(LAB) purge

test:
	lab/setup test
	$(MAKE) --no-print-directory --jobs=2 test-build lab-cache
	$(MAKE) --no-print-directory lint
	$(CARGO) test --locked --no-fail-fast $(AS_ROOT) -- $(TEST_FLAGS)
	@$(LAB) left-out

test-full: TEST_FLAGS += --include-ignored
test-full: test

test-lifecycle:
	lab/setup
	$(MAKE) --no-print-directory --jobs=2 release-build lab-cache
	$(if $(KSPRAY_BENCH_PROJECTS),bench/setup,@echo 'Left out: adopting from Kubespray, since KSPRAY_BENCH_PROJECTS is not set')
	$(if $(KSPRAY_RELEASED),,@echo 'Left out: taking over from a release, since KSPRAY_RELEASED is not set')
	for scenario in life production adopt $(if $(KSPRAY_BENCH_PROJECTS),kubespray) $(if $(KSPRAY_RELEASED),takeover); do \
		$(if $(AS_ROOT),sudo -E env "PATH=$(PATH)") lab/lifecycle/run target/release/kspray $$scenario || exit; \
	done

test-machines:
	lab/setup machines
	KSPRAY_LAB_SOURCE=$$(lab/demo/source) && export KSPRAY_LAB_SOURCE && \
		$(MAKE) --no-print-directory --jobs=2 release-build lab-cache && \
		lab/machines/run target/release/kspray ufw && \
		lab/machines/run target/release/kspray firewalld

lint:
	lab/setup test
	$(CARGO) fmt --check
	lab/lint
	$(CARGO) clippy --locked --all-targets -- -D warnings

differential: SEED ?= 1
differential:
	lab/setup test
	$(CARGO) build --locked
	fuzz/differential/language target/debug/kspray examples; status=$$?; \
		fuzz/differential/language target/debug/kspray expressions --seed $(SEED) --cases 5000 || status=1; \
		fuzz/differential/language target/debug/kspray playbooks --seed $(SEED) --cases 500 && exit $$status

bench:
	bench/setup
	$(MAKE) --no-print-directory release-build
	bench/run $(BENCH_FLAGS)

book:
	mdbook build docs

# Rewrites the generated pages of the reference.
references:
	UPDATE_DOCS=1 $(CARGO) test --locked --test it docs::generated

deb: release-build
	packaging/deb target/release/kspray target

release-build:
	MAKEFLAGS= $(CARGO) build --locked --release

test-build:
	MAKEFLAGS= $(CARGO) test --locked --no-run

lab-cache:
	$(LAB) prepare light busybox:busybox node:node
	if $(LAB) can-mirror; then $(LAB) prepare --mirror $$(cat lab/demo/kubernetes-version); fi
