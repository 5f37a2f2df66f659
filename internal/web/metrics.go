package web

import (
	"cmp"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics times requests, and collects the rest from the store when it is asked.
type metrics struct {
	server   *Server
	handler  http.Handler
	requests *prometheus.HistogramVec
	load     load
}

func newMetrics(s *Server) *metrics {
	m := &metrics{server: s, load: load{at: time.Now()}, requests: prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Name: "laurel_http_request_duration_seconds", Help: "From a request's headers to its answer, with the wait for the disk.",
		Buckets: prometheus.ExponentialBuckets(25e-6, 4, 10),
	}, []string{"operation", "status"})}
	registry := prometheus.NewRegistry()
	registry.MustRegister(m, m.requests, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	registry.MustRegister(s.config.Collectors...)
	m.handler = promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return m
}

// observer returns a function that times an operation's requests. It looks the usual status up only once.
func (m *metrics) observer(operation string) func(c *call, start time.Time) {
	usual := sync.OnceValue(func() prometheus.Observer { return m.requests.WithLabelValues(operation, "200") })
	return func(c *call, start time.Time) {
		if took := time.Since(start).Seconds(); c.status == 0 || c.status == http.StatusOK {
			usual().Observe(took)
		} else {
			m.requests.WithLabelValues(operation, strconv.Itoa(c.status)).Observe(took)
		}
	}
}

func (m *metrics) serve(c *call, _ *struct{}) error {
	m.handler.ServeHTTP(c, c.request)
	return nil
}

// infoMetrics are those that INFO has a number for.
var infoMetrics = []struct {
	field, name, help string
	kind              prometheus.ValueType
}{
	{"uptime_in_seconds", "uptime_seconds", "Time since the start.", prometheus.GaugeValue},
	{"connected_clients", "resp_connections", "Connections to the RESP port.", prometheus.GaugeValue},
	{"rejected_connections", "resp_rejected_connections_total", "RESP connections refused at the limit.", prometheus.CounterValue},
	{"fsyncs", "fsyncs_total", "Syncs of the log.", prometheus.CounterValue},
	{"log_bytes", "log_bytes", "Size of the log since the latest snapshot.", prometheus.GaugeValue},
	{"snapshot_bytes", "snapshot_bytes", "Size of the latest snapshot.", prometheus.GaugeValue},
	{"rdb_last_save_time", "snapshot_timestamp_seconds", "When the latest snapshot was taken.", prometheus.GaugeValue},
	{"backup_last_sent_time", "backup_sent_timestamp_seconds", "When the latest backup that a client took whole was begun; 0 if none has since the start.", prometheus.GaugeValue},
	{"backup_interval_seconds", "backup_interval_seconds", "Time between scheduled backups.", prometheus.GaugeValue},
	{"backup_last_time", "backup_timestamp_seconds", "When the newest verified scheduled backup was begun; 0 if none is known.", prometheus.GaugeValue},
	{"backup_failures", "backup_failures_total", "Scheduled backups that failed, or could not prune.", prometheus.CounterValue},
	{"expired_keys", "expired_keys_total", "Keys removed at their deadline.", prometheus.CounterValue},
}

// Describe describes nothing, as which commands there are to report is known only once they are called.
func (m *metrics) Describe(chan<- *prometheus.Desc) {}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	s := m.server
	report := func(name, help string, kind prometheus.ValueType, v float64) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("laurel_"+name, help, nil, nil), kind, v)
	}
	gauge := func(name, help string, v int64) { report(name, help, prometheus.GaugeValue, float64(v)) }
	gauge("memory_bytes", "Memory in use, as the limit counts it.", s.config.Store.Memory.Used())
	gauge("max_memory_bytes", "Past this, writes that grow are refused.", s.config.Store.Settings.MaxMemory.Load())
	gauge("http_connections", "Connections to the HTTP port.", s.connections.Load())
	gauge("event_streams", "Open event streams.", s.feeds.streams.Load())
	gauge("event_lists", "Different lists that event streams follow.", s.feeds.lists.Load())
	report("busiest_stripe_ratio", "Share of the time since the last scrape that the busiest stripe was locked. Near 1, one core is the limit.",
		prometheus.GaugeValue, m.load.busiest(s.config.Engine.Busy()))

	if s.config.Cluster != nil {
		nodes := s.config.Cluster.Nodes()
		role := prometheus.NewDesc("laurel_cluster_role", "1, with this node's role: leader, follower or replica.", []string{"role"}, nil)
		out <- prometheus.MustNewConstMetric(role, prometheus.GaugeValue, 1, selfOf(nodes).Role)
		reportCluster(nodes, gauge)
	}

	calls := prometheus.NewDesc("laurel_commands_total", "Commands run, for both ports.", []string{"command"}, nil)
	spent := prometheus.NewDesc("laurel_command_seconds_total", "Time that commands ran for, without the wait for the disk.", []string{"command"}, nil)
	for _, c := range s.config.Store.Stats().Commands {
		out <- prometheus.MustNewConstMetric(calls, prometheus.CounterValue, float64(c.Calls), c.Name)
		out <- prometheus.MustNewConstMetric(spent, prometheus.CounterValue, c.Time.Seconds(), c.Name)
	}
	info, _ := s.newSession().info() // a script that is busy leaves only these out
	for _, each := range infoMetrics {
		if v, ok := info[each.field]; ok {
			report(each.name, each.help, each.kind, float64(v))
		}
	}
}

// load remembers how long each stripe had been locked at a scrape.
type load struct {
	sync.Mutex
	at    time.Time
	busy  []time.Duration
	share float64
}

// Scrapes closer together than this get the same figure, as so short a time holds few samples.
const minLoadInterval = time.Second

func (l *load) busiest(busy []time.Duration) float64 {
	l.Lock()
	defer l.Unlock()
	if elapsed := time.Since(l.at); l.busy == nil || elapsed >= minLoadInterval {
		var most time.Duration
		for i, now := range busy {
			if l.busy != nil {
				now -= l.busy[i]
			}
			most = max(most, now)
		}
		l.at, l.busy, l.share = time.Now(), busy, min(most.Seconds()/cmp.Or(elapsed, 1).Seconds(), 1)
	}
	return l.share
}
