SOAK_TIME ?= 5m
SOAK_SEED ?= 1
FUZZ_TIME ?= 3m
RACE_PACKAGES = $$(go list ./... | grep -vE '/(cmd/custom-apiserver|internal/controlplane|test/)')
ACME = go -C test/acme build -o ../../bin/acme .
OWN_IMAGE = COMMANDS=ingressdomain ARCHES=$$(go env GOARCH) hack/image.sh

.PHONY: build generate verify lint test race prebuild outages e2e e2e-proxy e2e-install fuzz bench soak image dist verify-dist

build: ## Both binaries, into bin/.
	go build -o bin/ ./cmd/...

generate: ## Deepcopy functions, CRDs, the chart's files and docs/reference.md.
	hack/generate.sh

verify: ## Fail if generated files or go.mod are out of date.
	hack/generate.sh --verify

lint:
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "Run gofmt -w on: $$unformatted"; exit 1; }
	go vet -tags e2e,outages,soak ./...
	hack/tools.sh golangci-lint run
	cd hack/image && ../tools.sh golangci-lint run
	cd test/acme && ../../hack/tools.sh golangci-lint run

test:
	go test -timeout 20m ./...

race: ## The race detector, on the packages that do not link Kubernetes itself.
	go test -race $(RACE_PACKAGES)

prebuild: ## What race and e2e need compiled, so that CI can do it while other tests wait.
	go test -race -run '^$$' $(RACE_PACKAGES) >/dev/null
	$(OWN_IMAGE)
	$(ACME)

outages: ## The tests that must wait out real holds and outages, and the races at ten times their rounds.
	go test -tags outages -count 1 -timeout 20m ./test/integration -scale 10 \
		-run '^Test(Outage|Holds|TwoServersRace|ASecondReplica|NoAnswerIsStale|OneApply|ARollout|.*WorksAtOnce)'

e2e: e2e-proxy e2e-install

e2e-proxy: ## Hijacks and evictions through a real Traefik, which micromamba installs, with certificates from cert-manager and proofs from Debian's knot.
	$(ACME)
	hack/conda.sh kubectl >/dev/null
	traefik=$$(hack/conda.sh traefik) && go test -tags e2e -count 1 -timeout 20m ./test/e2e -traefik "$$traefik"

e2e-install: ## The chart and the image, on a real node. It needs root, and the Debian packages in .ci/run.
	$(OWN_IMAGE)
	hack/node-images.sh
	go test -tags e2e -count 1 -timeout 25m -parallel 3 ./test/install

fuzz:
	go test ./internal/core/kinds -run '^$$' -fuzz FuzzAnnotations -fuzztime $(FUZZ_TIME)
	go test ./internal/core/policy -run '^$$' -fuzz FuzzPattern -fuzztime $(FUZZ_TIME)
	go test ./internal/core/kinds -run '^$$' -fuzz FuzzSpec -fuzztime $(FUZZ_TIME)
	go test ./internal/core/kinds -run '^$$' -fuzz FuzzPath -fuzztime $(FUZZ_TIME)
	go test ./internal/core/kinds -run '^$$' -fuzz FuzzTraefikRule -fuzztime $(FUZZ_TIME)
	go test ./webhook -run '^$$' -fuzz FuzzReview -fuzztime $(FUZZ_TIME)

BENCH ?= Write
RECHECK ?= true
bench: ## BENCH is Write, Compare, Call, Validate, Refusal, PolicyChange, Scale, Memory, Tenant, Flood, Grants, Churn, Controller, Ready, Idle, Proofs, Adoption, Outage, Tool or Check.
	go test ./test/bench -run '^$$' -bench 'Benchmark$(BENCH)' -timeout 1h -recheck=$(RECHECK) $(if $(PROFILES),-profiles $(abspath $(PROFILES)))

soak: ## Rounds of faults under load. SOAK_FAULTS is a regular expression for their names.
	go test -tags soak ./test/soak -v -count 1 -timeout 0 -soak.time $(SOAK_TIME) -soak.seed $(SOAK_SEED) -soak.faults '$(SOAK_FAULTS)'

image: ## Both images for both architectures, as OCI layouts in dist/images.
	hack/image.sh

dist: ## Stamped archives for Linux, into dist/.
	hack/dist.sh

verify-dist: dist ## Try the archive, go install, and an importing module.
	hack/verify-dist.sh
