package bus

import (
	"context"
	"errors"
	"fmt"

	"github.com/segmentio/kafka-go"
)

// Bookmark is what a group commits for a partition.
type Bookmark struct {
	Offset int64  // where the next member begins
	Note   string // whatever else it must know
}

// Stateful handles one partition with state that cannot be saved, but can be
// rebuilt by reading again from its bookmark.
type Stateful interface {
	Handle(ctx context.Context, f Fetch) error
	// Bookmark may lie before the records handled. It is false until there is one to commit.
	Bookmark() (Bookmark, bool)
}

// Resume is [Bus.Consume] for a [Stateful] handler. It calls begin whenever it is
// given a partition, with the note last committed and the offset at which the
// partition ends. A fetch is never repeated: after an error it begins anew.
func (b *Bus) Resume(ctx context.Context, group, topic string, begin func(note string, end int64) Stateful) error {
	return b.consume(ctx, &member{bus: b, name: group, topics: []string{topic}, begin: begin})
}

// resume reads one partition for a Stateful.
func (m *member) resume(ctx context.Context, r *reader, handled *offsets, leave func()) error {
	var state Stateful
	err := Retry(ctx, m.bus.log, "find the place of group "+m.name, func() error {
		note, end, err := m.lastNote(ctx, r.topic, r.partition)
		if err == nil {
			state = m.begin(note, end)
		} else {
			m.bus.clientFor(r.topic).reset()
		}
		return err
	})
	if err != nil {
		return err
	}
	return r.run(ctx, func(ctx context.Context, f Fetch) error {
		err := state.Handle(ctx, f)
		if mark, ok := state.Bookmark(); ok {
			handled.set(r.topic, r.partition, mark)
		}
		if err != nil && !errors.Is(err, ErrMisconfigured) && ctx.Err() == nil {
			m.bus.log.Warn("failed, and will begin again from the last commit", "group", m.name, "error", err)
			leave()
			<-ctx.Done()
		}
		return err
	}, newOffsets())
}

func (m *member) lastNote(ctx context.Context, topic string, partition int) (note string, end int64, _ error) {
	c := m.bus.clientFor(topic)
	bounds, err := c.bounds(ctx, topic, partition)
	if err != nil {
		return "", 0, err
	}
	committed, err := c.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: m.name, Topics: map[string][]int{topic: {partition}}})
	if err != nil {
		return "", 0, err
	}
	err = committed.Error
	for _, p := range committed.Topics[topic] {
		note, err = p.Metadata, errors.Join(err, p.Error)
	}
	return note, bounds[0].LastOffset, err
}

// commitNotes goes by the client, since a generation's own commit takes no note.
func (m *member) commitNotes(marks map[topicPartition]Bookmark) error {
	request := &kafka.OffsetCommitRequest{
		GroupID: m.name, GenerationID: int(m.generation.ID), MemberID: m.generation.MemberID, Topics: map[string][]kafka.OffsetCommit{},
	}
	for at, mark := range marks {
		request.Topics[at.topic] = append(request.Topics[at.topic], kafka.OffsetCommit{Partition: at.partition, Offset: mark.Offset, Metadata: mark.Note})
	}
	c := m.bus.clientFor(m.topics[0])
	answer, err := c.OffsetCommit(m.dialer.ctx, request)
	if err != nil {
		c.reset()
		return err
	}
	for _, p := range answer.Topics[m.topics[0]] {
		if p.Error != nil {
			return fmt.Errorf("partition %d: %w", p.Partition, p.Error)
		}
	}
	return nil
}
