package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/segmentio/kafka-go"

	"laggard/processors/window"
	"laggard/topics"
)

// phase is a stretch of the live run.
type phase struct {
	name   string
	length time.Duration
	steps  []step
}

// live runs every role that costs anything, in one process, under load in real time.
func (b *bench) live(ctx context.Context) error {
	c, err := b.newCluster(ctx)
	if err != nil {
		return err
	}
	phases, err := b.recordPhases(ctx, c)
	if err != nil {
		return err
	}
	var documents atomic.Int64
	search := httptest.NewServer(standIn(&documents))
	defer search.Close()
	server, err := b.serve(ctx, c, "--elasticsearch", search.URL)
	if err != nil {
		return err
	}
	defer server.stop()

	fmt.Printf("%d nodes; roles relay, intake, detection, diagnosis, metrics, page, and sink to a stand-in that stores nothing\n", b.nodes)
	fmt.Println("| Phase | Seconds | Events/s | Samples/s | Documents/s | Cores | Peak MiB | Most behind, s | Sink behind, records | Late events |")
	for _, p := range phases {
		stored := documents.Load()
		before, err := server.usage()
		if err != nil {
			return err
		}
		k, err := keepUp(ctx, c, server, p.steps)
		after, usageErr := server.usage()
		unstored, lagErr := c.lag(ctx, c.Name("elasticsearch"))
		if err := errors.Join(err, usageErr, lagErr); err != nil {
			return err
		}
		seconds := after.at.Sub(before.at).Seconds()
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f | %.2f | %d | %.1f | %d | %.0f |\n", p.name, seconds, k.events/seconds, k.samples/seconds,
			float64(documents.Load()-stored)/seconds, after.cores(before), after.peakMiB, k.behind, unstored, k.late)
	}
	return nil
}

func (b *bench) recordPhases(ctx context.Context, c *cluster) (phases []phase, err error) {
	f := newFeed(c, busy(b.nodes, time.Hour), time.Now().Add(-time.Hour).Truncate(time.Second))
	defer f.close()
	phases = []phase{
		// A node's evidence is full after four waves of its slots.
		{name: "filling up", length: b.long(150 * time.Second)},
		{name: "full", length: b.long(90 * time.Second)},
		{name: "one job falls silent", length: window.DefaultConfig().LongestWait + 30*time.Second},
	}
	for i := range phases {
		if i == len(phases)-1 { // every window now waits for it, and holds its events meanwhile
			silent := f.eventStream.head.Source
			f.keepEvent = func(e *topics.TaskEvent) bool { return e.Source != silent }
		}
		if phases[i].steps, err = record(ctx, f, phases[i].length); err != nil {
			return nil, err
		}
	}
	return phases, nil
}

// keeping is how a server kept up.
type keeping struct {
	events, samples, late float64
	behind                float64 // the most that detection, or the load itself, fell behind
}

// keepUp publishes steps as time passes.
func keepUp(ctx context.Context, c *cluster, server *process, steps []step) (k keeping, _ error) {
	client, due := &kafka.Client{Addr: kafka.TCP(c.bus.Brokers()...)}, time.Now()
	for i, s := range steps {
		due = due.Add(lookEvery)
		if err := errors.Join(sleepUntil(ctx, due), s.publish(ctx, client)); err != nil {
			return k, err
		}
		k.events, k.samples = k.events+float64(s.events), k.samples+float64(s.samples)
		if k.behind = max(k.behind, time.Since(due).Seconds()); i%3 != 0 {
			continue
		}
		m, err := server.metrics(ctx)
		if err != nil {
			return k, err
		}
		k.behind, k.late = max(k.behind, m["laggard_detection_input_age_seconds"]), m["laggard_detection_late_events_total"]
	}
	return k, nil
}

// standIn answers as a search server that takes every document. A real one
// would need more cores for this load than all the rest together.
func standIn(documents *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the sink notices a short count
		if !strings.HasSuffix(r.URL.Path, "/_bulk") {
			fmt.Fprint(w, "{}")
			return
		}
		n := bytes.Count(body, []byte("\n")) / 2
		documents.Add(int64(n))
		fmt.Fprintf(w, `{"items":[%s]}`, strings.TrimSuffix(strings.Repeat(`{"index":{"status":201}},`, n), ","))
	}
}
