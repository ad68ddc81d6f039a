package replay

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/internal/bus"
	"laggard/topics"
)

const epoch = 1_445_000_000

// writes notes each write as: when it was made, its topic, and its records' seconds.
type writes struct {
	start time.Time
	made  []string
}

func (w *writes) Write(_ context.Context, topic string, messages ...bus.Message) error {
	text := fmt.Append(nil, time.Since(w.start), " ", topic[len("laggard.c."):])
	for _, m := range messages {
		e, _ := topics.DecodeTaskEvent(m.Value)
		if s, _ := topics.DecodeSample(m.Value); topic == "laggard.c.samples" {
			e.Time = s.Time
		}
		text = fmt.Append(text, " ", e.Time.Unix()-epoch)
	}
	w.made = append(w.made, string(text))
	return nil
}

func (w *writes) BrokerOffset() (time.Duration, bool) { return time.Hour, true }

var errCut = errors.New("the file is cut off")

// stream fails at a negative second.
func stream[R any](at func(time.Time) R, seconds []int64) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		for _, s := range seconds {
			var err error
			if s < 0 {
				err = errCut
			}
			if !yield(at(time.Unix(epoch+s, 0)), err) {
				return
			}
		}
	}
}

func play(ctx context.Context, speed float64, eventsAt, samplesAt []int64) ([]string, error) {
	w, cfg := &writes{start: time.Now()}, DefaultConfig()
	cfg.Speed = speed
	events := stream(func(at time.Time) topics.TaskEvent {
		return topics.TaskEvent{Time: at, Action: topics.Heartbeat, Source: "s", Job: "j"}
	}, eventsAt)
	var samples iter.Seq2[topics.Sample, error]
	if samplesAt != nil {
		samples = stream(func(at time.Time) topics.Sample { return topics.Sample{Time: at, Host: "h"} }, samplesAt)
	}
	err := Run(ctx, cfg, "c", w, events, samples, slog.New(slog.DiscardHandler))
	return w.made, err
}

func TestRecordsLeaveInStampOrderAndNoWriteSpansWindows(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		made, err := play(t.Context(), 0, []int64{1, 2, 3, 4, 5, 6}, []int64{0, 1, 3, 7})
		require.NoError(t, err)
		assert.Equal(t, []string{"0s samples 0 1", "0s tasks 1 2", "0s samples 3", "0s tasks 3 4", "0s tasks 5 6", "0s samples 7"}, made)
	})
}

func TestTimeIsSpedUpAndIdleTimeSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		made, err := play(t.Context(), 2, []int64{0, 0, 2, 90_000}, nil)
		require.NoError(t, err)
		assert.Equal(t, []string{"0s tasks 0 0", "1s tasks 2", "3.5s tasks 90000"}, made)
	})
}

func TestAReadErrorEndsTheReplayAfterWhatCameBeforeIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		made, err := play(t.Context(), 0, []int64{1, -1, 3}, []int64{2})
		require.ErrorIs(t, err, errCut)
		assert.Equal(t, []string{"0s tasks 1"}, made)
		_, err = play(t.Context(), 0, []int64{1}, []int64{-1})
		assert.ErrorIs(t, err, errCut)
	})
}

func TestAnInterruptedReplaySaysSo(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		made, err := play(ctx, 1, []int64{0, 3}, nil)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Len(t, made, 1)
	})
}

func TestANegativeSpeedIsRefused(t *testing.T) {
	_, err := play(t.Context(), -1, nil, nil)
	assert.ErrorContains(t, err, "speed -1")
}
