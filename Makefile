# The servers that tests use; internal/testbed names the same ones.
TEST_K8S := 1.20,1.24,1.25,1.34
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -X github.com/kubequirks/kubequirks/internal/buildinfo.stamped=$(VERSION)
# For each fuzz target: a time, or a number of inputs such as 500x.
FUZZTIME ?= 100s
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

.PHONY: matrix build servers test lint fuzz generate bench dist

matrix: build ## The five classic traps on the three newest minors, or on K8S=1.30..1.34
	bin/kubequirks run --tag classic --out out $(if $(K8S),--k8s '$(K8S)')

build:
	go build -ldflags '$(LDFLAGS)' -o bin/kubequirks ./cmd/kubequirks

servers: build ## Get what the tests need, so that they talk only to loopback
	bin/kubequirks servers pull $(TEST_K8S) --with kubectl,kube-scheduler >/dev/null

test: servers
	KUBEQUIRKS_OFFLINE=1 KUBEQUIRKS_K8S=$(TEST_K8S) go test -timeout 20m ./...

lint:
	golangci-lint run ./...
	go vet ./...
	actionlint

fuzz: servers ## Fuzz each Go type against a real server
	set -e; targets=$$(go test ./fuzz -list '^Fuzz' | grep '^Fuzz'); for target in $$targets; do \
		KUBEQUIRKS_OFFLINE=1 go test ./fuzz -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME); \
	done

generate: ## Rewrite docs/catalogue.md from the fixtures
	go generate ./...

bench: servers ## The ratios of docs/performance.md; it takes about a quarter of an hour
	bin/kubequirks servers pull all >/dev/null
	KUBEQUIRKS_OFFLINE=1 go run ./internal/bench
	KUBEQUIRKS_OFFLINE=1 go test -p 1 -run '^$$' -bench . ./... | grep -Ev '^(\?|ok|PASS|goos|goarch|pkg)'

dist: ## Archives and checksums for each platform, in dist/
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=kubequirks-$(VERSION)-$$platform; \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} \
			go build -trimpath -ldflags '-s -w $(LDFLAGS)' -o dist/$$name/kubequirks ./cmd/kubequirks; \
		cp LICENSE README.md dist/$$name; \
		tar -czf dist/$$name.tar.gz -C dist $$name; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 *.tar.gz > SHA256SUMS
