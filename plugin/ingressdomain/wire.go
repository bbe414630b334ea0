package ingressdomain

import (
	"context"
	"sync"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/core/kinds"
	"github.com/ingressdomain/admission/internal/core/verdict"
	"github.com/ingressdomain/admission/internal/live/claims"
	"github.com/ingressdomain/admission/internal/live/controller"
	"github.com/ingressdomain/admission/internal/live/install"
	"github.com/ingressdomain/admission/internal/live/source"
	"github.com/ingressdomain/admission/plugin"
)

// background is the plugin's source: all that runs beside the requests.
type background struct {
	evaluator *verdict.Evaluator
	health    *source.Health
	parts     []func(context.Context)
	stopped   chan struct{}
}

var _ plugin.Source[*verdict.Evaluator] = &background{}

// wire builds each part of the plugin from those before it. verifier and hooks may be nil.
func wire(cfg *config.Configuration, deps plugin.Dependencies, verifier *claims.Verifier, hooks *source.Hooks) (*background, *dispatcher) {
	installer := &install.Installer{Client: deps.Client, DynamicClient: deps.DynamicClient, Config: cfg}
	policies := source.NewPolicies(deps.DynamicClient, cfg, controller.StatusSum)
	namespaces := source.NewNamespaces(deps.Client)
	exemptions := source.NewExemptions(deps.DynamicClient)
	objects := source.NewObjects(cfg, deps.Client, deps.DynamicClient)
	setup := source.NewSetup(objects, deps.DynamicClient)
	claimed := claims.NewCache(cfg, deps.DynamicClient, namespaces, objects)
	health := &source.Health{Installer: installer, Policies: policies, Namespaces: namespaces, Objects: objects, Claims: claimed, Setup: setup, Hooks: hooks}
	caches := claims.Caches{Health: health, Policies: policies, Namespaces: namespaces, Objects: objects, Claims: claimed}

	adoption := controller.NewAdoption(hooks)
	evaluator := verdict.New(cfg, policies.Index, verdict.State{Namespaces: namespaces, Claims: claimed, Objects: objects.Inventory,
		Setup: setup.Inventory, MayHaveTraefik: setup.MayHaveTraefik, Adopting: adoption.UnderWay, UnadoptedRules: adoption.Rules})
	keeper := claims.NewKeeper(evaluator.FirstCome(), caches, deps.DynamicClient, verifier)
	evaluated := controller.Caches{Caches: caches, Exemptions: exemptions, Setup: setup, Adoption: adoption, Config: cfg, Evaluator: evaluator}
	adopter := controller.NewAdopter(adoption, installer, evaluated)
	reporter := controller.New(deps.Client, deps.DynamicClient, evaluated)
	frozen := controller.NewFrozen(deps.Client.CoreV1().ConfigMaps(cfg.Home()))

	parts := []func(context.Context){installer.Run, policies.Run, namespaces.Run, exemptions.Run, objects.Run, setup.Run, claimed.Run, health.Run, keeper.Run, adopter.Run, reporter.Run, frozen.Run}
	return &background{evaluator, health, parts, make(chan struct{})}, &dispatcher{
		config: cfg, kinds: newJudgedKinds(cfg), reader: kinds.NewReader(cfg.Annotations.Hosts, cfg.Annotations.RawConfig),
		caches: caches, setup: setup, neighbours: objects.Among((*kinds.Kind).HasNeighbours), exemptions: exemptions,
		grants: objects.Among(func(kind *kinds.Kind) bool { return kind == kinds.Grant() }), edits: source.NewEdits(deps.Client.CoordinationV1(), cfg.Home(), hooks),
		adoption: adoption, keeper: keeper, controller: reporter, frozen: frozen, authorizer: deps.Authorizer,
	}
}

func (b *background) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, run := range b.parts {
		running.Go(func() { run(ctx) })
	}
	running.Wait()
	close(b.stopped)
}

// Current returns the evaluator even with an error, for the writes that need no cache.
func (b *background) Current() (*verdict.Evaluator, error) { return b.evaluator, b.health.Ready() }
