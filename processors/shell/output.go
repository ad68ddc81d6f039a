package shell

import (
	"hash"
	"sync"

	"github.com/lovoo/goka"
)

// Output is where a machine's step writes.
type Output interface {
	// Emit sends a record, without waiting.
	Emit(topic, key string, value []byte)
	// Flush waits until all that was emitted is acknowledged. Nothing emitted
	// after it can then get ahead of a record that failed.
	Flush() error
	// SaveSoon asks for a checkpoint after this step, so that a restart does
	// not repeat its output.
	SaveSoon()
}

type output struct {
	ctx    goka.Context
	acks   *acks
	urgent bool
}

func (o *output) Emit(topic, key string, value []byte) { o.ctx.Emit(goka.Stream(topic), key, value) }
func (o *output) Flush() error                         { return o.acks.wait() }
func (o *output) SaveSoon()                            { o.urgent = true }

// acks follows what goka's producer has been given.
type acks struct {
	pending sync.WaitGroup
	mu      sync.Mutex
	failed  error // for good: the processor must start again from its checkpoint
}

func (a *acks) wait() error {
	a.pending.Wait()
	return a.failure()
}

func (a *acks) failure() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.failed
}

func (a *acks) done(err error) {
	if err != nil {
		a.mu.Lock()
		a.failed = err
		a.mu.Unlock()
	}
	a.pending.Done()
}

func (a *acks) track(build goka.ProducerBuilder) goka.ProducerBuilder {
	return func(brokers []string, clientID string, hasher func() hash.Hash32) (goka.Producer, error) {
		producer, err := build(brokers, clientID, hasher)
		return trackedProducer{producer, a}, err
	}
}

type trackedProducer struct {
	goka.Producer
	acks *acks
}

// EmitWithHeaders is the one method through which a processor writes.
func (p trackedProducer) EmitWithHeaders(topic, key string, value []byte, headers goka.Headers) *goka.Promise {
	p.acks.pending.Add(1)
	return p.Producer.EmitWithHeaders(topic, key, value, headers).Then(p.acks.done)
}
