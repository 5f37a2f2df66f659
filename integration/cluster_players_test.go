//go:build integration

package integration

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
)

// A player gives up on a node so soon, and tries again, while the first try may still be on its way.
const playerTimeout = 400 * time.Millisecond

// A clusterPlayer adds one point at a time to its row of a board, each under an ID of its own, so
// its score must always be the count of those. In between it reads from any node, with LB.AFTER.
type clusterPlayer struct {
	t           *testing.T
	name, rival string
	rng         *rand.Rand
	leader      *redis.Client
	nodes       []*redis.Client

	points, rivalPoints int
	position            string
	retries, reads      int
}

func (c *trio) failoverClient() *redis.Client {
	client := redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: "laurel", SentinelAddrs: c.addresses(), ReadTimeout: playerTimeout, MaxRetries: -1, DialerRetries: 1,
	})
	c.t.Cleanup(func() { client.Close() })
	return client
}

func newClusterPlayer(c *trio, name, rival string, seed uint64) *clusterPlayer {
	p := &clusterPlayer{t: c.t, name: name, rival: rival, rng: newRand(seed), leader: c.failoverClient()}
	for _, addr := range c.addresses() {
		node := redis.NewClient(&redis.Options{Addr: addr, ReadTimeout: playerTimeout, MaxRetries: -1, DialerRetries: 1})
		c.t.Cleanup(func() { node.Close() })
		p.nodes = append(p.nodes, node)
	}
	return p
}

// play ends with no submission in doubt.
func (p *clusterPlayer) play(ctx context.Context) {
	for !p.t.Failed() && rest(ctx, upTo(p.rng, 5*time.Millisecond)) {
		for deadline := time.Now().Add(patience); !p.submit(p.points+1, p.points+1) && !p.t.Failed(); p.retries++ {
			if p.read(p.points + 1); time.Now().After(deadline) {
				p.t.Errorf("%s finds no leader that answers", p.name)
			}
			time.Sleep(10 * time.Millisecond)
		}
		if p.points++; p.rng.IntN(4) == 0 {
			p.submit(1+p.rng.IntN(p.points), p.points) // a repeat, perhaps from many leaders ago
		}
		p.read(p.points)
		p.read(p.points)
	}
}

func (p *clusterPlayer) submit(id, want int) (ok bool) {
	ctx, pipe := context.Background(), p.leader.Pipeline()
	row, position := pipe.Do(ctx, "LB.SUBMIT", "points", p.name, 1, "ID", id), pipe.Do(ctx, "LB.POSITION")
	if _, err := pipe.Exec(ctx); !answered(p.t, err) {
		return false
	} else if got := scoreIn(row, 1); got != want {
		p.t.Errorf("%s has %d points after %d IDs", p.name, got, want)
	}
	p.position = position.Val().(string)
	return true
}

// read must see the player's own points, and no fewer of its rival's than it has seen anywhere.
func (p *clusterPlayer) read(sent int) {
	node := p.nodes[p.rng.IntN(len(p.nodes))]
	ctx, pipe := context.Background(), node.Pipeline()
	pipe.Do(ctx, "LB.AFTER", p.position, 50)
	own, rival, position := pipe.Do(ctx, "LB.RANK", "points", p.name), pipe.Do(ctx, "LB.RANK", "points", p.rival), pipe.Do(ctx, "LB.POSITION")
	if _, err := pipe.Exec(ctx); !answered(p.t, err) {
		return
	}
	points, rivalPoints := scoreIn(own, 2), scoreIn(rival, 2)
	if points < p.points || points > sent || rivalPoints < p.rivalPoints {
		p.t.Errorf("after position %s, %s shows %s %d points and its rival %d, but it has seen %d and %d",
			p.position, node.Options().Addr, p.name, points, rivalPoints, p.points, p.rivalPoints)
	}
	p.rivalPoints, p.position = rivalPoints, position.Val().(string)
	p.reads++
}

const cupRules = `{"keep":"sum","period":{"every":"manual","history":5},"windows":{"form":{"last":3}}}`

// An organiser runs one short season after another. Closed ones move to files of their
// own, which snapshots then share and send. The nodes' digests tell whether that went well.
type organiser struct {
	t      *testing.T
	rng    *rand.Rand
	leader *redis.Client
	closed int
}

func (o *organiser) organise(ctx context.Context) {
	member := func() int { return o.rng.IntN(1000) }
	for rest(ctx, upTo(o.rng, 500*time.Millisecond)) {
		pipe := o.leader.Pipeline()
		for range 200 {
			pipe.Do(ctx, "LB.SUBMIT", "cup", member(), o.rng.IntN(100))
		}
		pipe.Do(ctx, "LB.CLOSE", "cup", o.closed+1)
		pipe.Do(ctx, "LB.SET", "cup", member(), 7, "PERIOD", max(1, o.closed-o.rng.IntN(3)))
		pipe.Do(ctx, "LB.TOP", "cup", "PERIOD", max(1, o.closed-o.rng.IntN(3)))
		if _, err := pipe.Exec(ctx); answered(o.t, err) {
			o.closed++
		}
	}
}

// answered fails the test on an error reply that no fault explains.
func answered(t *testing.T, err error) bool {
	if _, replied := errors.AsType[redis.Error](err); replied && !errors.Is(err, redis.Nil) &&
		!didNotRun.MatchString(err.Error()) && !strings.HasPrefix(err.Error(), "BEHIND ") {
		t.Errorf("a client gets %v", err)
	}
	return err == nil
}

func scoreIn(row *redis.Cmd, at int) int {
	score, _ := strconv.Atoi(fmt.Sprint(row.Val().([]any)[at])) // a 0 fails the caller's check
	return score
}
