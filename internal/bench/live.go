package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"laggard/processors/window"
	"laggard/topics"
)

// live runs every role that costs anything, in one process, under load in real time.
func (b *bench) live(ctx context.Context) error {
	c, err := b.newCluster(ctx)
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
	f := newFeed(c, busy(b.nodes, time.Hour), time.Now().Truncate(time.Second).Add(time.Second))
	defer f.close()

	fmt.Printf("%d nodes; roles relay, intake, detection, diagnosis, page, and sink to a stand-in that stores nothing\n", b.nodes)
	fmt.Println("| Phase | Seconds | Events/s | Samples/s | Documents/s | Cores | Peak MiB | Most behind, s | Sink behind, records | Late events |")
	phase := func(name string, length time.Duration) error {
		events, samples, stored := f.events, f.samples, documents.Load()
		before, err := server.usage()
		if err != nil {
			return err
		}
		behind, late, err := keepUp(ctx, f, server, length)
		if err != nil {
			return err
		}
		after, err := server.usage()
		if err != nil {
			return err
		}
		unstored, err := c.lag(ctx, c.Name("elasticsearch"))
		seconds := after.at.Sub(before.at).Seconds()
		fmt.Printf("| %s | %.0f | %.0f | %.0f | %.0f | %.2f | %d | %.1f | %d | %.0f |\n", name, seconds, float64(f.events-events)/seconds,
			float64(f.samples-samples)/seconds, float64(documents.Load()-stored)/seconds, after.cores(before), after.peakMiB, behind, unstored, late)
		return err
	}
	if err := phase("filling up", b.long(70*time.Second)); err != nil {
		return err
	}
	if err := phase("full", b.long(90*time.Second)); err != nil {
		return err
	}
	// Every window now waits for it, and holds its events meanwhile.
	silent := f.eventStream.head.Source
	f.keepEvent = func(e *topics.TaskEvent) bool { return e.Source != silent }
	return phase("one job falls silent", window.DefaultConfig().LongestWait+15*time.Second)
}

// keepUp feeds the server, and returns how far at most detection or the feed itself fell behind.
func keepUp(ctx context.Context, f *feed, server *process, length time.Duration) (behind, late float64, _ error) {
	for end := f.now.Add(length); f.now.Before(end); {
		if err := f.live(ctx, f.now.Add(1500*time.Millisecond)); err != nil {
			return 0, 0, err
		}
		overdue := time.Since(f.now).Seconds()
		m, err := server.metrics(ctx)
		if err != nil {
			return 0, 0, err
		}
		behind, late = max(behind, overdue, m["laggard_detection_input_age_seconds"]), m["laggard_detection_late_events_total"]
	}
	return behind, late, nil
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
