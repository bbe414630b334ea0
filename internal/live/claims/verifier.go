package claims

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/klog/v2"

	"github.com/ingressdomain/admission/internal/core/config"
	"github.com/ingressdomain/admission/internal/live/metrics"
)

const (
	maxAnswerBytes  = 64 << 10
	concurrentCalls = 16
)

// errNoAnswer is all that a tenant learns. The cause, with the verifier's address
// and its response, goes to the log.
var errNoAnswer = errors.New("the claim verifier gave no valid answer")

// Verifier asks an outside service whether a namespace may claim a name.
type Verifier struct {
	clients webhook.ClientManager
	target  webhook.ClientConfig
	timeout time.Duration
}

type question struct {
	Namespace string `json:"namespace"`
	Host      string `json:"host"`
	User      string `json:"user"`
}

type answer struct {
	allowed bool
	reason  string
}

// NewVerifier returns a verifier that is reached as admission webhooks are.
func NewVerifier(cfg *config.Verifier, services webhook.ServiceResolver, wrapper webhook.AuthenticationInfoResolverWrapper) (*Verifier, error) {
	clients, err := webhook.NewClientManager(nil)
	if err != nil {
		return nil, err
	}
	credentials, err := webhook.NewDefaultAuthenticationInfoResolver("")
	if err != nil {
		return nil, err
	}
	clients.SetAuthenticationInfoResolver(credentials)
	clients.SetAuthenticationInfoResolverWrapper(wrapper)
	clients.SetServiceResolver(services)
	if err := clients.Validate(); err != nil {
		return nil, err
	}

	target := webhook.ClientConfig{Name: "claims.verifier", URL: cfg.URL, CABundle: cfg.CABundle}
	if s := cfg.Service; s != nil {
		target.Service = &webhook.ClientConfigService{Namespace: s.Namespace, Name: s.Name, Path: s.Path, Port: s.Port}
	}
	return &Verifier{clients: clients, target: target, timeout: cfg.Timeout.Duration.Duration}, nil
}

// askAll returns the answers by host, and an error if some are missing. With allOrNone,
// it stops at the first failure.
func (v *Verifier) askAll(ctx context.Context, questions []question, allOrNone bool) (map[string]answer, error) {
	calls := &errgroup.Group{}
	if allOrNone {
		calls, ctx = errgroup.WithContext(ctx)
	}
	calls.SetLimit(concurrentCalls)
	answers := make([]answer, len(questions))
	for i, q := range questions {
		calls.Go(func() (err error) {
			answers[i], err = v.ask(ctx, q)
			return err
		})
	}
	err := calls.Wait()
	byHost := make(map[string]answer, len(questions))
	for i, q := range questions {
		byHost[q.Host] = answers[i]
	}
	return byHost, err
}

func (v *Verifier) ask(ctx context.Context, q question) (answer, error) {
	if ctx.Err() != nil {
		return answer{}, errNoAnswer // Another call for the same request has failed.
	}
	a, err := v.call(ctx, q)
	switch {
	case err != nil:
		metrics.Verifications.WithLabelValues("error").Inc()
		klog.FromContext(ctx).Error(err, "The claim verifier gave no valid answer", "namespace", q.Namespace, "host", q.Host)
		return answer{}, errNoAnswer
	case a.allowed:
		metrics.Verifications.WithLabelValues("allowed").Inc()
	default:
		metrics.Verifications.WithLabelValues("refused").Inc()
	}
	return a, nil
}

func (v *Verifier) call(ctx context.Context, q question) (answer, error) {
	ctx, cancel := context.WithTimeout(ctx, v.timeout)
	defer cancel()
	client, err := v.clients.HookClient(v.target)
	if err != nil {
		return answer{}, err
	}
	body, err := json.Marshal(q)
	if err != nil {
		return answer{}, err
	}
	response, err := client.Post().SetHeader("Content-Type", "application/json").Body(body).MaxRetries(0).Stream(ctx)
	if err != nil {
		return answer{}, err
	}
	defer func() { _ = response.Close() }()
	data, err := io.ReadAll(io.LimitReader(response, maxAnswerBytes))
	if err != nil {
		return answer{}, err
	}

	var decoded struct {
		Allowed *bool  `json:"allowed"`
		Reason  string `json:"reason"`
	}
	if err := json.Unmarshal(data, &decoded); err != nil {
		return answer{}, fmt.Errorf("decoding the answer: %w", err)
	}
	if decoded.Allowed == nil {
		return answer{}, errors.New(`the answer has no "allowed"`)
	}
	return answer{allowed: *decoded.Allowed, reason: decoded.Reason}, nil
}
