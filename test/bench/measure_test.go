package bench

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/ingressdomain/admission/internal/fixture"
	"github.com/ingressdomain/admission/test/internal/cluster"
)

// enoughForMedian is how many writes of one variant give a steady median.
const enoughForMedian = 2000

// send makes one write. Each has a name of its own.
type send func(ctx context.Context, name string) error

type variant struct {
	name     string
	baseline *variant
	send     send

	latencies []time.Duration
}

func percentile[T cmp.Ordered](all []T, p int) T {
	return slices.Sorted(slices.Values(all))[(len(all)-1)*p/100]
}

// ratio is that of a percentile to the baseline's.
func (v *variant) ratio(p int) float64 {
	return percentile(v.latencies, p).Seconds() / percentile(v.baseline.latencies, p).Seconds()
}

// measure has the variants take turns in a shuffled order, so that all meet the same noise.
func measure(b *testing.B, samples int, variants []*variant) {
	const warmUp = 50
	order := slices.Clone(variants)
	for round := range warmUp + samples {
		rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for turn, v := range order {
			name := fmt.Sprintf("m%d-%d", round, turn)
			begin := time.Now()
			fixture.Must(b, v.send(b.Context(), name))
			if round >= warmUp {
				v.latencies = append(v.latencies, time.Since(begin))
			}
		}
	}
}

// medianOver sends writes with a pause between them, and returns the median in seconds.
func medianOver(b *testing.B, length, pause time.Duration, write send) float64 {
	var latencies []time.Duration
	for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(pause) {
		begin := time.Now()
		fixture.Must(b, write(b.Context(), fmt.Sprint("n", begin.UnixNano())))
		latencies = append(latencies, time.Since(begin))
	}
	return percentile(latencies, 50).Seconds()
}

// printRatios gives the times of each baseline, and the ratios of the rest.
func printRatios(b *testing.B, variants []*variant) {
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "\nvariant\tp50\tp99")
	for _, v := range variants {
		if v.baseline == nil {
			fmt.Fprintf(out, "%s\t%.2f ms\t%.2f ms\n", v.name, percentile(v.latencies, 50).Seconds()*1e3, percentile(v.latencies, 99).Seconds()*1e3)
		} else {
			fmt.Fprintf(out, "%s\t%.2f\t%.2f\n", v.name, v.ratio(50), v.ratio(99))
		}
	}
	fixture.Must(b, out.Flush())
}

// creating sends a tenant's Ingresses, each with a host of its own below a domain.
func creating(b *testing.B, s *cluster.Server, under string) send {
	tenant := s.As(b, "a")
	return func(ctx context.Context, name string) error {
		return tenant.Create(ctx, fixture.Ingress("a", name, fixture.Hosts(name+"."+under))).Err
	}
}
