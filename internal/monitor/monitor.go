// Package monitor serves the routes by which a Laggard process is itself watched.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	readyPatience = 3 * time.Second
	listenAgain   = time.Minute
)

// Config says where the server's routes are.
type Config struct {
	// Listen is a host and port. Empty turns the routes, and so the page, off.
	Listen string `yaml:"listen"`
}

// Validate reports an address that is none.
func (c Config) Validate() error {
	if _, _, err := net.SplitHostPort(c.Listen); err != nil && c.Listen != "" {
		return fmt.Errorf("listen: %q is not a host and port, such as 127.0.0.1:9480", c.Listen)
	}
	return nil
}

// Monitor is one process's metrics and routes. Either may be added to at any time.
type Monitor struct {
	Registry *prometheus.Registry
	Mux      *http.ServeMux
}

// New returns a monitor with /metrics, /healthz, and a /readyz that asks ready.
func New(ready func(context.Context) error) *Monitor {
	m := &Monitor{prometheus.NewRegistry(), http.NewServeMux()}
	m.Registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	m.Mux.Handle("GET /metrics", promhttp.HandlerFor(m.Registry, promhttp.HandlerOpts{DisableCompression: true}))
	m.Mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	m.Mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), readyPatience)
		defer cancel()
		if err := ready(ctx); err != nil {
			http.Error(w, "not ready: "+err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
	return m
}

// Start serves at address, if there is one, until stop is called. A port that
// is taken is logged and tried again: it is no reason to stop watching a cluster.
func (m *Monitor) Start(ctx context.Context, address string, log *slog.Logger) (stop func()) {
	if address == "" {
		return func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	server := &http.Server{Addr: address, Handler: m.Mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	var serving sync.WaitGroup
	serving.Go(func() {
		for ctx.Err() == nil {
			if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
				log.Error("cannot serve HTTP: free the port, or set another with http.listen or shipper.listen", "error", err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(listenAgain):
			}
		}
	})
	return func() {
		cancel()
		_ = server.Close() // nothing is left to do about a listener that will not close
		serving.Wait()
	}
}
