VERSION := $(shell git describe --tags --always --dirty 2>/dev/null || echo unversioned)
BUILD := CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X laggard/internal/cli.version=$(VERSION)'

.PHONY: build demo test test-real lint eval lab clean

build: ## the static binary, bin/laggard
	$(BUILD) -o bin/laggard ./cmd/laggard

demo: build ## a real recording through the whole pipeline
	bin/laggard demo

test: ## the tests that need only Go
	go test ./...

test-real: ## the tests on real Kafka, Elasticsearch and OpenSearch, which it installs
	deploy/servers/servers run go test -tags real -count=1 -timeout 15m -run Real ./...

lint:
	golangci-lint run ./...

eval: ## score Laggard, the paper's rule and the rivals
	go run ./internal/eval/cmd $(ARGS)

lab: build ## record runs on real Hadoop; needs root
	go run ./deploy/lab $(ARGS)

clean:
	rm -rf bin dist
