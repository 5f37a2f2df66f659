//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const clusterMust = 0.3

// A group is the nodes of a cluster. The first leads, on the servers' core. The
// others stand for other machines, and run on whichever core the kernel gives them.
type group struct {
	*bench
	shape shape
	seed  string // the leader's cluster address
	nodes []*server
}

func (g *group) add(ctx context.Context) error {
	port, err := freePort()
	if err != nil {
		return err
	}
	p, b := g.programs[0], *g.bench
	name, address := string(rune('a'+len(g.nodes))), fmt.Sprint("127.0.0.1:", port)
	flags := []string{"--node", name, "--cluster-secret", "bench", "--cluster-listen", address, "--join", g.seed}
	if g.seed == "" {
		g.seed, flags = address, append(flags[:len(flags)-2], "--peers", name+"="+address)
	} else {
		b.serverCore = anyCore
	}
	p.args = func(dir, port string, fsync fsyncPolicy) []string {
		return append(laurelArgs(dir, port, fsync), flags...)
	}
	s, err := b.start(ctx, p, g.shape, always)
	if err != nil {
		return err
	}
	g.nodes = append(g.nodes, s)
	return g.awaitVoters(ctx)
}

func (g *group) ask(ctx context.Context, what string, into any) error {
	ctx, cancel := context.WithTimeout(ctx, maxJobTime)
	defer cancel()
	text, err := g.nodes[0].connect(ctx).Do(ctx, "LB.CLUSTER", what).Text()
	if err != nil {
		return g.nodes[0].blame(err)
	}
	return json.Unmarshal([]byte(text), into)
}

func (g *group) awaitVoters(ctx context.Context) error {
	type node struct {
		Role, Problem string
		Voter         bool
	}
	for start := time.Now(); time.Since(start) < maxJobTime; time.Sleep(glance) {
		var nodes []node
		if err := g.ask(ctx, "STATUS", &nodes); err != nil {
			return err
		}
		if len(nodes) == len(g.nodes) && nodes[0].Role == "leader" && !slices.ContainsFunc(nodes, func(n node) bool { return !n.Voter || n.Problem != "" }) {
			return nil
		}
	}
	return fmt.Errorf("the cluster has not formed in %v", maxJobTime)
}

// check fails unless every node has the same data: followers that had fallen away would make the leader look fast.
func (g *group) check(ctx context.Context) error {
	var found struct {
		Nodes []struct{ Name, Verdict string }
	}
	err := g.ask(ctx, "CHECK", &found)
	for _, n := range found.Nodes {
		if n.Verdict != "agrees" {
			return fmt.Errorf("the check says of node %s: %s", n.Name, n.Verdict)
		}
	}
	return err
}

// startGroup returns so many nodes, loaded. Unless it fails, the caller stops them.
func (b *bench) startGroup(ctx context.Context, sh shape, nodes int) (g *group, err error) {
	g = &group{bench: b, shape: sh}
	for err == nil && len(g.nodes) < nodes {
		err = g.add(ctx)
	}
	if err == nil {
		err = g.nodes[0].load(ctx, newcomer)
	}
	if err != nil {
		stopAll(g.nodes)
	}
	return g, err
}

// cluster has no peer but one Laurel.
func (b *bench) cluster(ctx context.Context) error {
	if b.programs[0].isPeer() {
		return nil
	}
	alone, err := b.start(ctx, b.programs[0], standard, always)
	if err != nil {
		return err
	}
	defer alone.stop()
	if err := alone.load(ctx, newcomer); err != nil {
		return err
	}
	g, err := b.startGroup(ctx, standard, 3)
	if err != nil {
		return err
	}
	defer stopAll(g.nodes)
	if err := b.startProfile(g.nodes[0]); err != nil {
		return err
	}
	var table [][]string
	var t tape
	for _, p := range []pace{pipelined, unpipelined} {
		for _, r := range chosen([]row{zadd, zrevrank}, b.Rows) {
			rates, err := b.timeRow(ctx, []*server{g.nodes[0], alone}, &t, r, p)
			if err != nil {
				return fmt.Errorf("%s: %w", r, err)
			}
			progress("%s, %s: %v", r, p, rates)
			ratio, must := rates[0].clock/rates[1].clock, ""
			if r.name == zadd.name && p == pipelined {
				must = verdict(ratio, clusterMust)
			}
			table = append(table, []string{r.title, p.String(), count(rates[0].clock), count(rates[1].clock), times(ratio), must})
		}
	}
	if err := g.check(ctx); err != nil {
		return err
	}
	printTitle("Three voters against one server, with "+standard.title, "By the clock, fsync `always`. The followers share the leader's core and the load's.")
	printTable([]string{"Row", "Load", "The leader", "One server", "Ratio", "Must"}, table)
	return b.endProfile(g.nodes[0])
}

func (b *bench) join(ctx context.Context) error {
	if b.programs[0].isPeer() {
		return nil
	}
	g, err := b.startGroup(ctx, chosen(untunedShapes, []string{"ten-million"})[0], 2)
	if err != nil {
		return err
	}
	defer func() { stopAll(g.nodes) }()
	leader, writes := g.nodes[0], 0
	write := func() (batch [][]any) {
		for range pipelined.batchSize {
			batch = append(batch, []any{"ZINCRBY", leader.data.key(0), 1, leader.data.memberName(leader.data.pick())})
		}
		writes += len(batch)
		return batch
	}
	var table [][]string
	for _, step := range []struct {
		title string
		work  func(context.Context) error
	}{{"A third node, from its start to its vote", g.add}, {"A check", g.check}} {
		writes = 0
		t, err := leader.watch(ctx, func(ctx context.Context, _ *redis.Client) error { return step.work(ctx) }, write)
		if err != nil {
			return err
		}
		table = append(table, []string{step.title, duration(t.took), duration(t.longestWait), count(float64(writes) / (t.took + aftermath.Seconds()))})
	}
	printTitle("A cluster with "+g.shape.title, fmt.Sprintf("By the clock. One connection sends batches of %d writes, and pauses %v after each.", pipelined.batchSize, watchPause))
	printTable([]string{"Work", "Took", "A write's longest wait", "Writes a second"}, table)
	return nil
}
