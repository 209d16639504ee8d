VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
GO_FLAGS = -trimpath -ldflags '-s -w -X belay/engine/hostproto.Version=$(VERSION)'
GOLANGCI_LINT = $(shell command -v golangci-lint || echo .build/golangci-lint)
PROGRAMS = ./cmd/belay
PROJECT ?= .

# Property tests repeat their cases unless another seed is given.
export RAPID_SEED ?= 1

.DEFAULT_GOAL := build
.PHONY: assets build run serve test test-quick lint vulncheck generate clean need-build need-run need-test

# Parts with build steps of their own add to the targets below.
include $(wildcard bridge/*/*.mk objc/*.mk cmd/*/*.mk)

# These name what is missing, with the command that installs it.
need-build need-run need-test:
	@.ci/need $(@:need-%=%)

assets:

build: assets
	CGO_ENABLED=0 go build $(GO_FLAGS) -o bin/ $(PROGRAMS)

run: $(if $(filter Darwin,$(shell uname -s)),run-app,serve)

serve: build need-run
	bin/belay serve --project '$(PROJECT)'

test: assets need-test
	go run -trimpath ./cmd/testreport -trimpath -count=1 -timeout 40m $(TEST_FLAGS) ./...

# These packages would skip most of their tests, so they are not even linked.
SLOW_PACKAGES = /e2e/(android|bar|bench|chat|ui)$$|/tools/(android|browser)$$

# Go's test cache leaves out a package that has not changed, unless its tests use the built program.
# Most tests wait for other processes, so more packages run at once than there are cores.
test-quick: need-build
	BELAY_NO_SKIPS= BELAY_TEST_RUN=$$(date +%s).$$$$ go run -trimpath ./cmd/testreport -trimpath -short -vet=off -p 6 \
		$(TEST_FLAGS) $$(go list ./... | grep -Ev '$(SLOW_PACKAGES)')

.build/golangci-lint:
	CGO_ENABLED=0 GOBIN='$(CURDIR)/.build' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

lint: assets $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...

vulncheck: assets
	CGO_ENABLED=0 go run golang.org/x/vuln/cmd/govulncheck@latest ./...

generate:
	CGO_ENABLED=0 go run -trimpath ./cmd/generate

clean:
	rm -rf bin dist .build
