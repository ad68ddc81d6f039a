package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"net"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"
)

const (
	produceVersion = 7
	writePatience  = time.Minute
)

// wire plays a tape to the one broker. A client would merge the batches, or
// wait for each answer, and so take the cores that the server is measured on.
type wire struct {
	cluster  *cluster
	conn     net.Conn
	answers  *bufio.Reader
	requests []byte
}

func dial(ctx context.Context, c *cluster) (*wire, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.bus.Brokers()[0])
	if err != nil {
		return nil, err
	}
	return &wire{cluster: c, conn: conn, answers: bufio.NewReader(conn)}, nil
}

// publish writes a step, and waits until all of it is acknowledged.
func (w *wire) publish(s step) error {
	w.requests = w.requests[:0]
	count := w.queue(w.cluster.Tasks(), s.eventBatches) + w.queue(w.cluster.Samples(), s.sampleBatches)
	if err := w.conn.SetDeadline(time.Now().Add(writePatience)); err != nil {
		return err
	}
	var both errgroup.Group
	both.Go(func() error {
		_, err := w.conn.Write(w.requests)
		return err
	})
	both.Go(func() (err error) {
		for i := 0; i < count && err == nil; i++ {
			err = w.acknowledged()
		}
		return err
	})
	return both.Wait()
}

// queue returns the number of requests that it adds. Kafka takes one batch for each partition in a request.
func (w *wire) queue(topic string, all batches) int {
	var format kmsg.RequestFormatter
	var frame []byte
	for count := 0; ; count++ {
		var partitions []kmsg.ProduceRequestTopicPartition
		for partition, list := range all {
			if count < len(list) {
				partitions = append(partitions, kmsg.ProduceRequestTopicPartition{Partition: int32(partition), Records: list[count]})
			}
		}
		if len(partitions) == 0 {
			return count
		}
		frame = format.AppendRequest(frame[:0], &kmsg.ProduceRequest{
			Version: produceVersion, Acks: -1, TimeoutMillis: int32(writePatience.Milliseconds()),
			Topics: []kmsg.ProduceRequestTopic{{Topic: topic, Partitions: partitions}},
		}, 0)
		w.requests = append(w.requests, frame...)
	}
}

func (w *wire) acknowledged() error {
	var head struct{ Size, Correlation int32 }
	if err := binary.Read(w.answers, binary.BigEndian, &head); err != nil {
		return err
	}
	body := make([]byte, int(head.Size)-binary.Size(head.Correlation))
	if _, err := io.ReadFull(w.answers, body); err != nil {
		return err
	}
	answer := kmsg.ProduceResponse{Version: produceVersion}
	if err := answer.ReadFrom(body); err != nil {
		return err
	}
	for _, topic := range answer.Topics {
		for _, partition := range topic.Partitions {
			if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
				return err
			}
		}
	}
	return nil
}
