package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/laurel/laurel/internal/secret"
)

// A server is Laurel, the source, or one master of the source's cluster, as it was when last asked.
type server struct {
	name      string
	options   *redis.Options
	info      map[string]string
	databases map[int]database // those with keys
	slots     []slotRange      // nil outside a cluster
	ahead     time.Duration    // its clock, less ours
	shift     time.Duration    // Laurel's clock, less its own
	open      bool             // it needs no password
	hasSizes  bool             // MEMORY USAGE, which some hosts take away
	hasTimes  bool             // PEXPIRETIME, which came with Redis 7
}

type database struct {
	keys           int64
	expiringFields bool
}

const (
	laurelDatabases = 16
	connectTimeout  = 10 * time.Second
	// Closer clocks are taken to agree, so that expiry times are copied to the millisecond.
	clockSlack = time.Second
)

var (
	keyspaceLine   = regexp.MustCompile(`(?m)^db(\d+):keys=(\d+).*`)
	expiringFields = regexp.MustCompile(`(subexpiry|keys_with_volatile_items)=[1-9]`)
	errSlotsMoved  = errors.New("the source's cluster has moved slots or changed a master; run this again once it is stable")
)

// survey learns what both sides are and hold.
func (m *Migration) survey(ctx context.Context) (err error) {
	if m.destination, err = ask(ctx, "Laurel", m.Laurel); err != nil {
		return err
	} else if m.destination.info["laurel_version"] == "" {
		return fmt.Errorf("the server at %s is not Laurel; name Laurel with --server", m.Laurel.Addr)
	}
	source, err := ask(ctx, "the source", m.Source)
	if err != nil {
		return err
	}
	nodes := []*server{source}
	switch mode := cmp.Or(source.info["redis_mode"], source.info["server_mode"]); {
	case source.info["run_id"] == m.destination.info["run_id"]:
		return errors.New("the source and --server are the same server")
	case mode == "sentinel":
		return source.failed(errors.New("it is a Sentinel; name the master that it watches"))
	case source.info["master_sync_in_progress"] == "1":
		return source.failed(errors.New("it is a replica that is still loading its master's data; wait, or name the master"))
	case mode == "cluster":
		if nodes, err = masters(ctx, source); err != nil {
			return err
		}
	}
	if m.nodes != nil && !slices.EqualFunc(m.nodes, nodes, func(a, b *server) bool {
		return a.options.Addr == b.options.Addr && slices.Equal(a.slots, b.slots)
	}) {
		return errSlotsMoved
	}
	for _, node := range nodes {
		if shift := m.destination.ahead - node.ahead; shift.Abs() > clockSlack {
			node.shift = shift
		}
	}
	m.nodes = nodes
	return nil
}

func ask(ctx context.Context, name string, o *redis.Options) (*server, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	s := &server{name: name, options: o, info: map[string]string{}, databases: map[int]database{}}
	client := s.client()
	defer client.Close()
	info, err := client.Info(ctx).Result()
	if err != nil {
		return nil, s.failed(err)
	}
	for line := range strings.Lines(info) {
		field, value, _ := strings.Cut(strings.TrimSpace(line), ":")
		s.info[field] = value
	}
	for _, line := range keyspaceLine.FindAllStringSubmatch(info, -1) {
		db, _ := strconv.Atoi(line[1])
		keys, _ := strconv.ParseInt(line[2], 10, 64)
		s.databases[db] = database{keys, expiringFields.MatchString(line[0])}
	}
	if now, err := client.Time(ctx).Result(); err == nil { // a user who may not ask is left with our clock
		s.ahead = time.Until(now)
	}
	has := func(args ...any) bool {
		err := client.Do(ctx, args...).Err()
		return err == nil || errors.Is(err, redis.Nil) || isRedirect(err)
	}
	s.hasSizes, s.hasTimes = has("MEMORY", "USAGE", stagePrefix), has("PEXPIRETIME", stagePrefix)
	// HELLO takes any password where none is set, and AUTH does not.
	s.open = o.Username == "" && o.Password != "" && !has("AUTH", o.Password)
	return s, s.failed(ctx.Err())
}

func (s *server) client() *redis.Client {
	o := *s.options
	o.DB = 0
	return redis.NewClient(&o)
}

// masters returns the nodes that serve a cluster's slots, in the order of their first.
func masters(ctx context.Context, seed *server) (nodes []*server, err error) {
	client := seed.client()
	defer client.Close()
	layout := redis.NewClusterSlotsCmd(ctx, "CLUSTER", "SLOTS") // its successor, SHARDS, needs Redis 7
	if err := client.Process(ctx, layout); err != nil {
		return nil, seed.failed(err)
	}
	ranges := layout.Val()
	slices.SortFunc(ranges, func(a, b redis.ClusterSlot) int { return a.Start - b.Start })
	seedHost, _, _ := net.SplitHostPort(seed.options.Addr)
	byAddr, served := map[string]*server{}, 0
	for _, r := range ranges {
		host, port, _ := net.SplitHostPort(r.Nodes[0].Addr)
		o := *seed.options
		o.Addr = net.JoinHostPort(cmp.Or(host, seedHost), port) // a node that does not know its address gives none
		if o.TLSConfig != nil && host != "" && net.ParseIP(host) == nil {
			o.TLSConfig = o.TLSConfig.Clone()
			o.TLSConfig.ServerName = host
		}
		if byAddr[o.Addr] == nil {
			if byAddr[o.Addr], err = ask(ctx, "the source's node", &o); err != nil {
				return nil, err
			}
			nodes = append(nodes, byAddr[o.Addr])
		}
		byAddr[o.Addr].slots = append(byAddr[o.Addr].slots, slotRange{r.Start, r.End})
		served += r.End - r.Start + 1
	}
	if served != slotCount {
		return nil, seed.failed(fmt.Errorf("its cluster serves only %d of %d slots, so keys could be missed; mend it first", served, slotCount))
	}
	return nodes, nil
}

func isRedirect(err error) bool {
	return redis.HasErrorPrefix(err, "MOVED ") || redis.HasErrorPrefix(err, "ASK ") || redis.HasErrorPrefix(err, "TRYAGAIN ")
}

// failed says whose error it is.
func (s *server) failed(err error) error {
	switch {
	case err == nil:
		return nil
	case isRedirect(err) && s.slots != nil:
		return errSlotsMoved
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("it hung up")
	}
	return fmt.Errorf("%s at %s: %w", s.name, s.options.Addr, secret.Hide(err, s.options.Password))
}

// askDeadline queues a command whose reply deadline reads.
func (c *conn) askDeadline(key string) {
	if c.hasTimes {
		c.add("PEXPIRETIME", key)
	} else {
		c.add("PTTL", key)
	}
}

// deadline returns when a key expires, in Unix milliseconds by Laurel's clock, or 0 for never.
func (s *server) deadline(r reply) (at int64, exists bool) {
	if at = r.int(); at < 0 {
		return 0, at == -1
	}
	origin := s.shift.Milliseconds()
	if !s.hasTimes {
		origin += time.Now().Add(s.ahead).UnixMilli()
	}
	return min(at, math.MaxInt64-max(origin, 0)) + origin, true
}
