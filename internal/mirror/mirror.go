// Package mirror keeps copies of boards' standings in MySQL, PostgreSQL or Redis, and rebuilds boards from one.
//
// It queues nothing. It compares the version of each list in the mirror with the one that the server
// has now, and replaces those that differ. So an outage costs no memory, and any node can take over.
// It reads through the engine's commands, and waits until what it has read is durable.
package mirror

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/secret"
)

// An Engine runs commands, as package engine describes.
type Engine interface {
	Run(s *command.Session, calls []command.Call) int
	Wait(position uint64) error
}

// Config is what a mirror needs of its server.
type Config struct {
	Engine Engine
	Store  *command.Store
	Keys   []string // patterns for the sorted sets that are mirrored
	Logger *slog.Logger
}

// A Mirror is one copy, and a Prometheus collector of its lag.
type Mirror struct {
	address Address
	lag     *prometheus.Desc
	due     atomic.Pointer[time.Time] // of the oldest work that has not been done; nil unless it runs
}

// New returns a mirror, which does nothing until it is run.
func New(address Address) *Mirror {
	return &Mirror{address: address, lag: prometheus.NewDesc("laurel_mirror_lag_seconds",
		"How long the mirror's oldest update has been overdue. Only the server that writes to the mirror reports it.",
		nil, prometheus.Labels{"mirror": address.String()})}
}

// Describe implements prometheus.Collector.
func (m *Mirror) Describe(out chan<- *prometheus.Desc) { out <- m.lag }

// Collect implements prometheus.Collector.
func (m *Mirror) Collect(out chan<- prometheus.Metric) {
	if due := m.due.Load(); due != nil {
		out <- prometheus.MustNewConstMetric(m.lag, prometheus.GaugeValue, max(time.Since(*due), 0).Seconds())
	}
}

const (
	retryDelay     = time.Second
	reportInterval = time.Minute // between complaints during one outage
)

// Run keeps the mirror up to date until ctx ends, whatever fails meanwhile. It may then be run again.
func (m *Mirror) Run(ctx context.Context, config Config) {
	config.Logger = config.Logger.With("mirror", m.address.String())
	c := newCopier(config, &m.due)
	defer m.due.Store(nil)
	for {
		err := m.connect(ctx, c)
		if ctx.Err() != nil {
			return
		}
		c.complain(secret.Hide(err, m.address.password))
		sleep(ctx, retryDelay)
	}
}

// connect copies over one connection, until something fails.
func (m *Mirror) connect(ctx context.Context, c *copier) error {
	to, err := m.address.connect(ctx)
	if err != nil {
		return fmt.Errorf("connecting: %w", err)
	}
	defer to.close()
	if err := to.prepare(ctx); err != nil {
		return err
	}
	return c.run(ctx, to)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
