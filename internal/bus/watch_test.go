package bus_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/internal/bus"
)

func TestLagGrowsWhileAConsumerIsStuckAndIsAbsentWithoutKafka(t *testing.T) {
	t.Parallel()
	fake, b := kafkaWithTopics(t)
	lags := lagFollowsAStuckConsumer(t, b, tasks)
	fake.Close()
	assert.Empty(t, lags(t))
}

// lagFollowsAStuckConsumer returns a way to scrape the lags again, by group.
func lagFollowsAStuckConsumer(t *testing.T, b *bus.Bus, topic string) func(require.TestingT) map[string]float64 {
	t.Helper()
	metrics := prometheus.NewRegistry()
	b.Register(metrics)
	lags := func(t require.TestingT) map[string]float64 {
		families, err := metrics.Gather()
		require.NoError(t, err)
		all := map[string]float64{}
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				all[metric.GetLabel()[0].GetValue()] = metric.GetGauge().GetValue()
			}
		}
		return all
	}
	awaits := func(readers, absent float64) {
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			assert.Equal(c, map[string]float64{topic + ".readers": readers, "absent": absent}, lags(c))
		}, patience, 10*glance)
	}

	var stuck atomic.Bool
	b.Watch("absent", topic)
	consume(t, b, topic, func(_ context.Context, f bus.Fetch) error {
		if stuck.Load() && len(f.Messages) > 0 {
			return assert.AnError
		}
		return nil
	})
	write(t, b, topic, 0, 100)
	awaits(0, 100)
	stuck.Store(true)
	write(t, b, topic, 100, 130)
	awaits(30, 130)
	write(t, b, topic, 130, 170)
	awaits(70, 170)
	return lags
}
