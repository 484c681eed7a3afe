PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags='-s -w -X main.version=$(VERSION)'
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64

LINTER_VERSION = 2.12.2
LINTER_PREFIX = .tools/golangci-lint-$(LINTER_VERSION)
LINTER = $(LINTER_PREFIX)/bin/golangci-lint
AGENTS = .tools/agents/node_modules/.package-lock.json
SCRIPTS = .ci/* lib/dev/bench/mkfixture lib/dev/demo/* lib/dev/dist/* lib/dev/testkit/agent-home lib/dev/testkit/agents/install/* lib/dev/testkit/other-machine shell/fl.bash completions/fl.bash

PAGE = lib/web/page
PAGE_TOOLS = $(PAGE)/node_modules/.package-lock.json

.PHONY: build linter page watch-page install dist man test test-rest test-new-git tools lint demo crash properties fuzz bench clean

build: page
	$(BUILD) -o bin/fl ./cmd/fl

# Without Node.js all the rest is built, and fl serve says what is missing.
page:
	@command -v npm >/dev/null && $(MAKE) --no-print-directory --silent $(PAGE)/dist/index.html || \
		echo 'The page of fl serve was not built: it needs npm, and Node.js 20 or later.' >&2

$(PAGE)/dist/index.html: $(PAGE_TOOLS) $(shell find $(PAGE)/src) $(wildcard $(PAGE)/*.json $(PAGE)/*.mjs)
	cd $(PAGE) && npm run --silent build

$(PAGE_TOOLS): $(PAGE)/package-lock.json
	cd $(PAGE) && npm ci --ignore-scripts --no-audit --no-fund

# For use with: fl serve --ui lib/web/page/dist
watch-page: $(PAGE_TOOLS)
	cd $(PAGE) && npm run watch

install: build
	lib/dev/dist/install bin/fl '$(DESTDIR)$(PREFIX)'

dist: $(PAGE)/dist/index.html
	rm -rf dist
	for platform in $(PLATFORMS); do \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD) -o dist/fl ./cmd/fl && \
		lib/dev/dist/package dist/fl '$(VERSION)' $${platform%/*} $${platform#*/} || exit; \
	done
	rm dist/fl

man:
	go test ./cmd/fl -run TestManual -update
	go test ./lib/web -run TestPageTypes -update

# make lint runs go vet.
TEST = go test -vet=off -timeout 30m -parallel 4

SLOW_AGENTS = TestOneAgent|TestEveryAgent

test: tools page
	$(TEST) ./... -skip '$(SLOW_AGENTS)'

# What make test leaves out, to stay quick.
test-rest: tools page
	$(TEST) -count=1 ./cmd/fl -run '$(SLOW_AGENTS)|TestCrashes' -steps rest

# The stories and properties that are about git, again on a recent one. The story new-git has used it all along.
NOT_ABOUT_GIT = attach.*|cursor|diagnostics|doctor-agents|late-transcript|names|notify|prompt|sandbox-data|send-unknown|silence|spawn-launch|state-file|states|stop|streams
test-new-git: .tools/bin/git-new page
	PATH='$(CURDIR)/.tools/new-git':"$$PATH" $(TEST) -count=1 ./cmd/fl -run 'TestScript|TestNothingIsLost' -skip 'TestScript/^(new-git|$(NOT_ABOUT_GIT))$$'
	PATH='$(CURDIR)/.tools/new-git':"$$PATH" $(TEST) -count=1 ./lib/git ./lib/snapshot/... ./lib/forecast ./lib/include

# What cannot be fetched is left out: the tests that need it skip, and say so.
tools:
	-@$(MAKE) --no-print-directory --silent --keep-going $(AGENTS) .tools/node/bin/node .tools/bin/zellij .tools/bin/git-new

.tools/bin/git-new:
	micromamba create --quiet --yes --prefix '$(CURDIR)/.tools/git' --channel conda-forge git=2.56
	mkdir -p $(@D) .tools/new-git
	ln -sf ../git/bin/git .tools/new-git/git
	printf '#!/bin/sh\nexec "$$(dirname "$$(realpath "$$0")")/../git/bin/git" "$$@"\n' >$@
	chmod +x $@

# pi and Qwen Code need a newer Node.js than Debian has. It is not on the tests' PATH.
.tools/node/bin/node:
	micromamba create --quiet --yes --prefix '$(CURDIR)/.tools/node' --channel conda-forge nodejs=26.10

.tools/bin/zellij:
	micromamba create --quiet --yes --prefix '$(CURDIR)/.tools/zellij' --channel conda-forge zellij=0.43.1
	mkdir -p $(@D)
	ln -sf ../zellij/bin/zellij $@

$(AGENTS): lib/dev/testkit/agents/package-lock.json
	mkdir -p .tools/agents
	cp lib/dev/testkit/agents/package*.json .tools/agents
	cd .tools/agents && npm ci --ignore-scripts --no-audit --no-fund

$(LINTER):
	micromamba create --quiet --yes --prefix '$(CURDIR)/$(LINTER_PREFIX)' --channel conda-forge golangci-lint=$(LINTER_VERSION)

linter: $(LINTER) $(PAGE_TOOLS)

lint: linter
	@unformatted=$$(gofmt -l $$(go list -f '{{.Dir}}/*.go' ./...)); [ -z "$$unformatted" ] || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	$(LINTER) run
	shellcheck $(SCRIPTS)
	cd $(PAGE) && npm run --silent lint
	cd lib/agent && '$(CURDIR)/$(PAGE)/node_modules/.bin/eslint' --config '$(CURDIR)/$(PAGE)/eslint.config.js' plugins
	$(PAGE)/node_modules/.bin/tsc --project lib/agent/plugins
	GOOS=darwin GOARCH=arm64 $(BUILD) -o /dev/null ./cmd/fl

demo: build
	@lib/dev/demo/demo bin/fl

# Every step of spawn, merge, rm and undo, and then 1,000 kills at random moments.
crash:
	go test ./cmd/fl -run 'TestCrashes|TestRandomKills' -steps all -kills 1000 -timeout 1h

# make test runs the same few cases each time. This runs others, and prints the seed of one that fails.
properties:
	go test ./cmd/fl -run 'TestNothingIsLost|TestOriginGetsEachChangeOnce' -rapid.seed=0 -rapid.checks=$(or $(CHECKS),100) -timeout 2h
	go test ./lib/snapshot ./lib/include -rapid.seed=0 -rapid.checks=$(or $(CHECKS),100) -timeout 2h

FUZZ = hold/screen:FuzzWrite hold:FuzzReadFrame agent:FuzzEntry batch:FuzzRead git:FuzzParseIndex
fuzz:
	for target in $(FUZZ); do go test ./lib/$${target%:*} -run '^$$' -fuzz "^$${target#*:}$$" -fuzztime $(or $(FUZZTIME),1m) || exit; done

bench: page
	go run ./lib/dev/bench $(ONLY)

clean:
	rm -rf bin dist $(PAGE)/dist/*
