package publish

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"laggard/internal/bus"
)

func TestASlowWriteCanClearAClockButNotCorrectIt(t *testing.T) {
	const topic = "samples"
	for _, ahead := range []time.Duration{0, time.Hour} {
		fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, topic))
		require.NoError(t, err)
		t.Cleanup(fake.Close)
		fake.ControlKey(int16(kmsg.Produce), func(request kmsg.Request) (kmsg.Response, error, bool) {
			time.Sleep(bus.QuickWrite)
			stamped := []kmsg.ProduceResponseTopicPartition{{LogAppendTime: time.Now().Add(ahead).UnixMilli()}}
			return &kmsg.ProduceResponse{Version: request.GetVersion(), Topics: []kmsg.ProduceResponseTopic{{Topic: topic, Partitions: stamped}}}, nil, true
		})
		b := bus.New(bus.Config{Brokers: fake.ListenAddrs()}, slog.New(slog.DiscardHandler))
		t.Cleanup(b.Close)
		require.NoError(t, b.Write(t.Context(), topic, bus.Message{}))
		offset, known := b.BrokerOffset()
		assert.Equal(t, ahead == 0, known, ahead)
		assert.Zero(t, corrected(0, offset), ahead)
	}
}
