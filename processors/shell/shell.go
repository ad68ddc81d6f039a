// Package shell runs a deterministic machine as a goka processor, so that a
// crash at any moment loses nothing and changes no result.
//
// The machine's state lives in memory, and goes to goka's table now and then as
// a checkpoint. Three things happen in strict order: the machine's output is
// acknowledged, then its checkpoint, and only then is the input committed. After
// a crash the machine reads the same input again from its checkpoint, and so
// repeats at most some output.
package shell

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/lovoo/goka"
	"github.com/lovoo/goka/codec"
	"github.com/lovoo/goka/storage"

	"laggard/internal/bus"
	"laggard/internal/bus/forgoka"
	"laggard/topics"
)

// Machine is the part of a processor that knows no Kafka.
type Machine[State any] interface {
	// Step takes the next batch. The same batches must give the same output.
	Step(batch topics.Batch, out Output) error
	// State returns all that Step depends on.
	State() State
}

// Processor is a machine and its place among the topics.
type Processor[State any] struct {
	Cluster topics.Cluster
	// Input names the topic, of one partition, and the consumer group.
	Input   string
	Outputs []string
	Codec   Codec[State]
	// Start returns a machine that carries on from a state, or from the zero one.
	Start func(State) Machine[State]
	// Stop, if set, is told when the machine is given up, perhaps to another instance.
	Stop func()
}

// Run runs the processor until ctx ends. A goka processor runs only once, and
// ends when the broker does, so Run builds it anew for as long as it takes.
func (p Processor[State]) Run(ctx context.Context, b *bus.Bus, log *slog.Logger) error {
	b.Watch(p.Input, p.Input)
	err := bus.Retry(ctx, log, "run "+p.Input, func() error { return p.runOnce(ctx, b, log) })
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (p Processor[State]) runOnce(ctx context.Context, b *bus.Bus, log *slog.Logger) error {
	r := &runner[State]{Processor: p, log: log}
	// Bytes pass through goka untouched: a codec's error would stop it for good.
	edges := []goka.Edge{goka.Input(goka.Stream(p.Input), new(codec.Bytes), r.process), goka.Persist(new(codec.Bytes))}
	for _, topic := range p.Outputs {
		edges = append(edges, goka.Output(goka.Stream(topic), new(codec.Bytes)))
	}
	config := forgoka.Config(b)
	// Steps wait for their output, so it must not wait for company.
	config.Producer.Flush.Frequency, config.Producer.Flush.Bytes = 0, 0
	config.Metadata.Full = true // goka's topic manager finds no broker without it
	topicConfig := goka.NewTopicManagerConfig()
	topicConfig.NoCreate = true
	processor, err := goka.NewProcessor(b.Brokers(), goka.DefineGroup(goka.Group(p.Input), edges...),
		goka.WithLogger(gokaLog{log}),
		goka.WithStorageBuilder(storage.MemoryBuilder()),
		goka.WithTopicManagerBuilder(goka.TopicManagerBuilderWithConfig(config, topicConfig)),
		goka.WithConsumerSaramaBuilder(goka.SaramaConsumerBuilderWithConfig(config)),
		goka.WithConsumerGroupBuilder(committingOnly(&r.saved, r.reset, goka.ConsumerGroupBuilderWithConfig(config))),
		goka.WithProducerBuilder(r.acks.track(goka.ProducerBuilderWithConfig(config))),
	)
	if err != nil {
		return err
	}
	if err := processor.Run(ctx); err != nil {
		if fatal := r.fatal.Load(); fatal != nil {
			return *fatal
		}
		return err
	}
	return ctx.Err()
}

// runner is one life of a processor.
type runner[State any] struct {
	Processor[State]
	log   *slog.Logger
	acks  acks
	saved atomic.Int64 // the input offset after the last checkpoint's
	fatal atomic.Pointer[error]

	machine  Machine[State] // nil until a batch comes
	place    Place
	schedule schedule
}

// reset forgets the machine when partitions change hands: another instance may
// have moved the checkpoint on.
func (r *runner[State]) reset() {
	if r.machine = nil; r.Stop != nil {
		r.Stop()
	}
}

func (r *runner[State]) process(ctx goka.Context, message any) {
	if ctx.Key() != string(r.Cluster) {
		r.log.Warn("ignored a record that is not Laggard's own on a private topic", "topic", r.Input, "offset", ctx.Offset())
		return
	}
	if r.machine == nil {
		r.restore(ctx)
	}
	next := r.place
	if !next.pass(ctx.Offset(), ctx.Timestamp()) {
		return
	}
	data, _ := message.([]byte)
	batch, err := topics.DecodeBatch(data)
	if err != nil {
		r.refuse(ctx, err)
	}
	r.place = next
	out := output{ctx: ctx, acks: &r.acks}
	if err := r.machine.Step(batch, &out); err != nil {
		ctx.Fail(err)
	}
	if err := out.Flush(); err != nil {
		ctx.Fail(err)
	}
	if r.schedule.due(time.Now(), out.urgent) {
		r.save(ctx)
	}
}

// refuse stops at a batch that cannot be read. It saves the state first, so that
// an operator who moves past the batch loses nothing else.
func (r *runner[State]) refuse(ctx goka.Context, why error) {
	r.save(ctx)
	if err := r.acks.wait(); err != nil {
		ctx.Fail(err)
	}
	r.halt(ctx, bus.Unreadable(r.Input, ctx.Offset(), why))
}

// halt ends the processor for good, and does not return.
func (r *runner[State]) halt(ctx goka.Context, err error) {
	r.fatal.Store(&err)
	ctx.Fail(err)
}

func (r *runner[State]) restore(ctx goka.Context) {
	var c Checkpoint[State]
	if data, ok := ctx.Value().([]byte); ok {
		var err error
		if c, err = r.Codec.Decode(data); err != nil {
			r.halt(ctx, bus.UnreadableState("the checkpoint in "+r.Input+"-table", err))
		}
	}
	r.machine, r.place = r.Start(c.State), c.Place
	r.saved.Store(r.place.Next) // a crash may have come between the checkpoint and its commit
	r.schedule.saved(time.Now(), 0)
	r.log.Info("processor is running here", "topic", r.Input, "from_offset", r.place.Next)
}

func (r *runner[State]) save(ctx goka.Context) {
	began := time.Now()
	data, err := r.Codec.Encode(Checkpoint[State]{Place: r.place, State: r.machine.State()})
	if err != nil {
		ctx.Fail(err)
	}
	r.schedule.saved(time.Now(), time.Since(began))
	if len(data) > topics.MaxCheckpointBytes-(1<<10) {
		// Failing would stop the verdicts too. This only makes a restart read further back.
		r.log.Error("the state is too large to save: split the cluster under two names", "topic", r.Input, "bytes", len(data))
		return
	}
	// goka commits this message once the value is acknowledged.
	r.saved.Store(r.place.Next)
	ctx.SetValue(bytes.Clone(data)) // goka keeps it, so without its spare room
}

// gokaLog keeps goka's running commentary out of the way. Its errors come back from Run.
type gokaLog struct{ log *slog.Logger }

func (l gokaLog) Print(v ...any)                 { l.log.Debug(fmt.Sprint(v...)) }
func (l gokaLog) Println(v ...any)               { l.Print(v...) }
func (l gokaLog) Printf(format string, v ...any) { l.Print(fmt.Sprintf(format, v...)) }
