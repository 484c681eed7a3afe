PREFIX ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILD = CGO_ENABLED=0 go build -trimpath -ldflags='-s -w -X main.version=$(VERSION)'

LINTER = .tools/golangci-lint-v2.15.0/golangci-lint
AGENTS = .tools/agents/node_modules/.package-lock.json
SCRIPTS = .ci/run lib/bench/mkfixture lib/demo/demo lib/demo/agent lib/testkit/agent-home

.PHONY: build install test tools lint demo bench clean

build:
	$(BUILD) -o bin/fl ./cmd/fl

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/fl '$(DESTDIR)$(PREFIX)/bin/fl'

test: tools
	go test -parallel 4 ./...

# What cannot be fetched is left out: the tests that need it skip, and say so.
tools:
	-@$(MAKE) --no-print-directory --silent $(AGENTS)

$(AGENTS): lib/testkit/agents/package-lock.json
	mkdir -p .tools/agents
	cp lib/testkit/agents/package*.json .tools/agents
	cd .tools/agents && npm ci --ignore-scripts --no-audit --no-fund

$(LINTER):
	GOBIN='$(CURDIR)/$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(subst .tools/golangci-lint-,,$(@D))

lint: $(LINTER)
	@unformatted=$$(gofmt -l cmd lib); [ -z "$$unformatted" ] || { echo "run gofmt -w on: $$unformatted"; exit 1; }
	$(LINTER) run
	shellcheck $(SCRIPTS)
	GOOS=darwin GOARCH=arm64 $(BUILD) -o /dev/null ./cmd/fl

demo: build
	@lib/demo/demo bin/fl

bench:
	go run ./lib/bench $(ONLY)

clean:
	rm -rf bin dist
