package processors

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"laggard/internal/bus"
	"laggard/processors/detect"
	"laggard/processors/intake"
	"laggard/processors/shell"
	"laggard/topics"
)

var errKilled = errors.New("killed")

// A fuse kills a process after so many of its writes, whether to a topic, a table or its offsets.
type fuse struct {
	lit  bool
	left int
}

func (f *fuse) blown() bool { return f.lit && f.left <= 0 }

// pass reports whether the process lives to make one more write.
func (f *fuse) pass() bool {
	if f.blown() {
		return false
	}
	f.left--
	return true
}

// life is one run of a role, from its start to its kill.
type life interface {
	work() // for one tick
	end()
}

type role struct {
	name  string
	begin func(*soak, *fuse) life
	life  life // nil while it is down
	fuse  fuse
	back  time.Time
}

func soakRoles() []*role {
	return []*role{
		{name: "intake", begin: beginIntake},
		{name: "detection", begin: func(s *soak, f *fuse) life {
			return beginMachine(s, f, soaked.Detection(), detectionCodec(detect.DefaultConfig()), func(state detectionState) shell.Machine[detectionState] {
				return newPipeline(state, diagnosisState{}).detection
			})
		}},
		{name: "diagnosis", begin: func(s *soak, f *fuse) life {
			return beginMachine(s, f, soaked.Diagnosis(), diagnosisCodec, func(state diagnosisState) shell.Machine[diagnosisState] {
				d := newPipeline(detectionState{}, state).diagnosis
				d.restarted = true
				return d
			})
		}},
	}
}

// intakeLife is the bus of a real intake.
type intakeLife struct {
	*soak
	fuse    *fuse
	stop    context.CancelFunc
	lease   context.Context
	handle  bus.Handler
	hear    func(bus.Fetch)
	offsets map[logPartition]int
	// Each partition was last read at one time, and may not be again before another.
	read, stalled map[logPartition]time.Time
}

func beginIntake(s *soak, f *fuse) life {
	in := &intakeLife{soak: s, fuse: f, offsets: maps.Clone(s.kafka.committed), read: map[logPartition]time.Time{}, stalled: map[logPartition]time.Time{}}
	in.lease, in.stop = context.WithCancel(s.t.Context())
	go func() { assert.NoError(s.t, intake.Run(in.lease, soaked, in, nil, slog.New(slog.DiscardHandler))) }()
	synctest.Wait()
	return in
}

func (in *intakeLife) end() {
	in.stop()
	synctest.Wait()
}

func (in *intakeLife) Consume(ctx context.Context, _ string, _ []string, handle bus.Handler) error {
	in.handle = handle
	<-ctx.Done()
	return nil
}

func (in *intakeLife) Tail(_ context.Context, _ string, _ int64, take func(bus.Fetch)) {
	in.hear = take
}

var errUnanswered = errors.New("no answer")

func (in *intakeLife) Write(_ context.Context, topic string, messages ...bus.Message) error {
	if len(messages) > 0 && in.strikes("delayed writes", 2*time.Minute) {
		at := in.within(2 * time.Minute)
		for _, m := range messages {
			in.kafka.delayed = append(in.kafka.delayed, shipment{at, topic, bus.Message{Key: m.Key, Value: slices.Clone(m.Value)}})
		}
		return errUnanswered
	}
	for _, m := range messages {
		if !in.fuse.pass() {
			return errKilled
		}
		in.kafka.append(topic, m)
		if in.strikes("lost answers", 2*time.Minute) {
			return errUnanswered
		}
	}
	return nil
}

func (in *intakeLife) work() {
	in.hear(bus.Fetch{Messages: in.kafka.all(soaked.Pace())})
	for _, n := range in.dice.Perm(2 * soakPartitions) {
		at := logPartition{[]string{soaked.Tasks(), soaked.Samples()}[n%2], n / 2}
		if in.strikes("stalled partitions", 10*time.Minute) {
			in.stalled[at] = in.within(2 * time.Minute)
		}
		if in.kafka.now.Before(in.stalled[at]) {
			continue
		}
		f := in.kafka.fetch(at, in.offsets[at], 1+in.dice.IntN(60))
		f.Regained = !in.read[at].IsZero() && in.read[at].Before(in.outage)
		if err := in.handle(in.lease, f); err == nil {
			in.offsets[at], in.read[at] = in.offsets[at]+len(f.Messages), in.kafka.now
		} else if !errors.Is(err, errUnanswered) {
			require.ErrorIs(in.t, err, errKilled)
			return
		}
	}
	if in.dice.IntN(8) == 0 && in.fuse.pass() {
		maps.Copy(in.kafka.committed, in.offsets)
	}
}

// machineLife runs a real machine in the order that package shell keeps: its output, and then its checkpoint.
type machineLife[State any] struct {
	*soak
	fuse    *fuse
	input   string
	codec   shell.Codec[State]
	machine shell.Machine[State]
	next    int64
	unacked []shipment
	urgent  bool
}

func beginMachine[State any](s *soak, f *fuse, input string, codec shell.Codec[State], start func(State) shell.Machine[State]) life {
	var last shell.Checkpoint[State]
	if table := s.kafka.all(input + "-table"); len(table) > 0 {
		var err error
		s.outside(func() { last, err = codec.Decode(table[len(table)-1].Value) })
		require.NoError(s.t, err)
	}
	return &machineLife[State]{soak: s, fuse: f, input: input, codec: codec, machine: start(last.State), next: last.Place.Next}
}

func (m *machineLife[State]) SaveSoon() { m.urgent = true }

func (m *machineLife[State]) Emit(topic, key string, value []byte) {
	if m.fuse.pass() {
		m.unacked = append(m.unacked, shipment{topic: topic, Message: bus.Message{Key: []byte(key), Value: value}})
	}
}

func (m *machineLife[State]) Flush() error {
	if m.fuse.blown() {
		return errKilled
	}
	for _, sent := range m.unacked {
		m.kafka.append(sent.topic, sent.Message)
	}
	m.unacked = nil
	return nil
}

// end lets any of the writes in flight arrive, even past one that is lost.
func (m *machineLife[State]) end() {
	for _, sent := range m.unacked {
		if m.dice.IntN(2) == 0 {
			m.kafka.append(sent.topic, sent.Message)
		}
	}
}

func (m *machineLife[State]) work() {
	waiting := m.kafka.all(m.input)[m.next:]
	for _, record := range waiting[:min(len(waiting), m.dice.IntN(400))] {
		if err := m.step(record); err != nil {
			require.ErrorIs(m.t, err, errKilled)
			return
		}
	}
}

func (m *machineLife[State]) step(record bus.Received) error {
	batch, err := topics.DecodeBatch(record.Value)
	if err != nil {
		return err
	}
	m.next++
	if err := errors.Join(m.machine.Step(batch, m), m.Flush()); err != nil {
		return err
	}
	// An undisturbed run keeps its state in memory, so that a field which is not saved shows.
	if !m.disturbed || m.dice.IntN(100) > 0 && (!m.urgent || m.dice.IntN(2) == 0) {
		return nil
	}
	checkpoint, err := m.codec.Encode(shell.Checkpoint[State]{Place: shell.Place{Next: m.next}, State: m.machine.State()})
	if err != nil {
		return err
	}
	m.urgent = false
	m.Emit(m.input+"-table", string(soaked), checkpoint)
	return m.Flush()
}
