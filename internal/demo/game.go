// Package demo simulates a game, so that a newcomer has live boards to look at.
// It is an ordinary Redis client, and all its players are made up.
package demo

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/redis/go-redis/v9"
)

const (
	tick        = 200 * time.Millisecond
	crowdRounds = 6  // each board's rounds in a tick, besides the contenders'
	contenders  = 20 // about as many rows as a screen shows
)

// A Game plays on one server.
type Game struct {
	client  *redis.Client
	rng     *rand.Rand
	players []player
}

// New creates the boards and profiles, and plays the rounds that came before now.
func New(ctx context.Context, client *redis.Client, rng *rand.Rand, now time.Time) (*Game, error) {
	g := &Game{client: client, rng: rng, players: newPlayers(rng)}
	pipe := client.Pipeline()
	for _, p := range g.players {
		pipe.HSet(ctx, "player:"+p.tag, "name", p.name, "avatar", p.avatar)
	}
	for _, b := range boards {
		pipe.Do(ctx, "LB.CREATE", b.name, b.definition)
		for ago := b.history; ago >= 0; ago-- {
			at := now.Add(-time.Duration(ago) * b.period)
			for _, p := range g.players {
				if rng.Float64() < b.turnout {
					pipe.Do(ctx, append(b.submission(b.play(rng, p, at)), "AT", at.UnixMilli(), "BACKFILL")...)
				}
			}
		}
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, fmt.Errorf("setting up the game: %w", err)
	}
	return g, nil
}

// Play sends scores until ctx ends or the server fails.
func (g *Game) Play(ctx context.Context) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case now := <-ticker.C:
			if err := g.step(ctx, now); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
}

func (g *Game) step(ctx context.Context, now time.Time) error {
	pipe := g.client.Pipeline()
	for _, b := range boards {
		for range g.rng.IntN(2 * crowdRounds) {
			pipe.Do(ctx, b.submission(b.play(g.rng, pick(g.rng, g.players), now))...)
		}
		if b.beat != nil && g.rng.IntN(3) == 0 {
			if r, ok := g.challenge(ctx, b); ok {
				pipe.Do(ctx, b.submission(r)...)
			}
		}
	}
	// A visitor may delete or alter a board, and then a refused score is no reason to stop.
	if _, err := pipe.Exec(ctx); err != nil && !redis.HasErrorPrefix(err, "") {
		return fmt.Errorf("playing the game: %w", err)
	}
	return nil
}

// challenge has a contender just beat a rival. Left to chance, the top of a
// board of personal bests would soon stand still.
func (g *Game) challenge(ctx context.Context, b board) (r round, ok bool) {
	rows, _ := g.client.Do(ctx, "LB.TOP", b.name, "OFFSET", g.rng.IntN(contenders), "COUNT", 2+g.rng.IntN(4)).Slice()
	if len(rows) < 2 {
		return r, false
	}
	const member, score = 1, 2
	rival, challenger := rows[0].([]any), rows[len(rows)-1].([]any)
	if !g.made(rival[member]) || !g.made(challenger[member]) {
		return r, false // a visitor's score stays as it was sent, and sets no pace
	}
	var target float64
	_, err := fmt.Sscan(fmt.Sprint(rival[score]), &target) // its first field
	return round{member: challenger[member].(string), score: b.beat(g.rng, target)}, err == nil
}

func (g *Game) made(member any) bool {
	return slices.ContainsFunc(g.players, func(p player) bool { return p.tag == member })
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }
