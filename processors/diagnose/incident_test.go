package diagnose

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/topics"
)

// A verdict here estimates from the node's latest eight waves. Until the first
// ends it has a lower bound, and after the fault the good waves dilute it.
func TestTheSlowdownIsWithinAQuarterOfTheTruthThroughTheRecovery(t *testing.T) {
	const kept, noise, taskWindows = 8, 0.15, 4
	for seed := range uint64(200) {
		dice := rand.New(rand.NewPCG(seed, 0))
		truth := 1.5 * math.Pow(100/1.5, dice.Float64())
		r := newRig(nil)
		var told []topics.Incident
		judge := func(x float64, waves, windows int) {
			r.judge = func(v *topics.Verdict) { v.Slowdown, v.Score = math.Exp(x), 4+x*math.Sqrt(float64(waves))/noise }
			told = append(told, r.hold(topics.Slow, time.Duration(windows)*topics.Window)...)
		}
		for bound := 1.3; bound < truth; bound += 1.0 / taskWindows {
			judge(math.Log(bound), 1, 1)
		}
		var waves []float64
		faulty := kept + dice.IntN(10)
		for n := range faulty + kept - 1 {
			x := noise * dice.NormFloat64()
			windows := taskWindows
			if n < faulty {
				x, windows = x+math.Log(truth), int(min(truth, 10)*taskWindows)
			}
			waves = append(waves[max(len(waves)-kept+1, 0):], x)
			mean := 0.0
			for _, wave := range waves {
				mean += wave / float64(len(waves))
			}
			judge(mean, len(waves), windows)
		}
		told = append(told, r.play(topics.Healthy)...)
		assert.InEpsilon(t, truth, told[len(told)-1].Slowdown, 0.25, "seed %d", seed)
		assert.Less(t, len(told), 50, "seed %d", seed)
	}
}

func TestAFirstEstimateThatWasTooHighIsLowered(t *testing.T) {
	r := newRig(nil)
	r.play(topics.Slow)
	r.judge = func(v *topics.Verdict) { v.Slowdown, v.Score = 1.6, 12 }
	changes := r.play(topics.Slow)
	require.Len(t, changes, 1)
	assert.Equal(t, 1.6, changes[0].Slowdown)
}

func TestEachRelapseIsARevision(t *testing.T) {
	r := newRig(nil)
	opened := r.play(topics.Slow)[0]
	r.judge = func(v *topics.Verdict) { v.Relapses, v.Slowdown = 2, 1.1 }
	changes := r.hold(topics.Slow, time.Minute)
	require.Len(t, changes, 1)
	assert.Equal(t, opened.ID, changes[0].ID)
	assert.Equal(t, 2, changes[0].Relapses)
	assert.Equal(t, "x runs tasks 2.4x slower than 4 peers, on and off (2 relapses); no samples came from it", changes[0].Reason)
}

func TestAFailingNodesCountIsToldAgainAsItDoubles(t *testing.T) {
	r := newRig(nil)
	var told []string
	for failures := 3; failures < 12; failures++ {
		r.judge = func(v *topics.Verdict) { v.Failures = failures }
		for _, i := range r.play(topics.Failing) {
			told = append(told, i.Reason)
		}
	}
	const rest = " recent failures of attempts that ran on it or fetched from it; no samples came from it"
	assert.Equal(t, []string{"x has 3" + rest, "x has 7" + rest}, told)
}

func TestAFirstEstimateThatWasTooHighDoesNotHideTheCause(t *testing.T) {
	r := newRig(plain)
	r.judge = func(v *topics.Verdict) { v.Slowdown = 6 }
	r.play(topics.Slow)
	r.judge = func(v *topics.Verdict) { v.Slowdown = 4 }
	assert.Equal(t, []topics.Cause{topics.CauseCPU}, causes(r.spells(stolen, 2)))
}

func TestANodeThatOthersWaitForIsNotBlamedForBeingBusy(t *testing.T) {
	r := newRig(plain)
	r.hold(topics.Healthy, time.Minute)
	r.peers, r.judge = idle, func(v *topics.Verdict) { v.Failures, v.Unserving = 4, v.Host == "x" }
	r.hold(topics.Unknown, lookback)
	opened := r.play(topics.Failing)[0]
	assert.Equal(t, topics.CauseUnknown, opened.Cause)
	assert.Contains(t, opened.Reason, "x does not serve its shuffle data, with 4 recent failures among its readers; ")
	assert.Contains(t, opened.Advice, "shuffle service")
}
