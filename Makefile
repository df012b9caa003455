# Everything but lint needs only Go, git and make.

# The tag or commit of this checkout, and not of a repository around it. A new
# file makes it dirty too, which git describe would not notice.
VERSION := $(if $(wildcard .git),$(shell git describe --tags --match 'v[0-9]*' --always)$(if $(shell git status --porcelain),-dirty))
BIN     := bin
TARGETS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
LISTEN  ?= 127.0.0.1:8080

export CGO_ENABLED = 0
# grpcnotrace keeps text/template out of the client. With it linked, no unused
# method can be dropped, and the binary grows by a third.
BUILD = -trimpath -tags grpcnotrace -ldflags '-s -w -X github.com/skillpkg/skillpkg/internal/buildinfo.version=$(VERSION)'

.PHONY: build install dist docs help-files test lint cross demo serve peers bench clean

# Both binaries, into bin/.
build:
	go build $(BUILD) -o "$(BIN)/" ./cmd/...

# Both binaries, into GOBIN.
install:
	go install $(BUILD) ./cmd/...

# Archives, Debian packages and checksums for TARGETS, into dist/.
dist:
	rm -rf dist
	go run -trimpath ./internal/dist -version "$(VERSION)" $(TARGETS)

# One program at a time, since both write to docs/commands.md.
REFERENCE = for p in skillpkg skillpkg-registry; do go test $(BUILD) -vet=off -count=1 ./cmd/$$p -run '^TestReference$$' $(1) || exit; done

# docs/commands.md, from the commands' help.
docs:
	$(call REFERENCE,-update)

# Man pages and shell completions, into the folder at the absolute path HELP.
HELP := $(CURDIR)/dist
help-files:
	$(call REFERENCE,-export "$(HELP)")

# Property tests draw from this seed; RAPID_SEED=0 takes a new one each time.
export RAPID_SEED ?= 1

# RACE=1 adds the race detector, which needs a C compiler.
test:
	$(if $(RACE),CGO_ENABLED=1 )go test -trimpath $(if $(RACE),-race -timeout 30m )./...

lint:
	golangci-lint run ./...

# The client must build and pass vet for macOS and Windows too.
cross:
	GOOS=darwin go vet -trimpath -tags grpcnotrace ./cmd/skillpkg ./client/...
	GOOS=darwin go build $(BUILD) -o /dev/null ./cmd/skillpkg
	GOOS=windows go vet -trimpath -tags grpcnotrace ./cmd/skillpkg ./client/...
	GOOS=windows go build $(BUILD) -o /dev/null ./cmd/skillpkg

# The main job from git tag to vendor folder, in a temporary folder.
demo: build
	@go run -trimpath ./internal/demo

# A registry with the sample skills, on LISTEN, until Ctrl-C.
serve: build
	@go run -trimpath ./internal/demo -serve $(LISTEN)

# The tools that tests and the benchmark use, into SKILLPKG_PEERS. It needs npm,
# and they need Node 22.20, on the path or in SKILLPKG_PEERS/node/bin.
export SKILLPKG_PEERS ?= $(HOME)/.cache/skillpkg-peers
peers:
	npm install --prefix $(SKILLPKG_PEERS) --ignore-scripts --no-audit --no-fund --no-update-notifier \
		skills@1.7.4 openskills@1.5.0 @sentry/dotagents@1.19.0 bun@1.5.0 @modelcontextprotocol/sdk@1.32.3

# For options: make bench BENCH=-help
bench: build
	@go run -trimpath ./internal/bench $(BENCH)

clean:
	rm -rf bin dist
