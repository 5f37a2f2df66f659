//go:build linux

package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
)

// A shape describes the data of a race.
type shape struct {
	name    string // on the command line
	title   string // in a table
	prefix  string // of the keys, if they are not boards
	boards  int
	size    int // members on each board
	scoring scoring
	uuids   bool // names are UUIDs, not 16 bytes that share a prefix
	hot     bool // members are picked by Zipf's law, not uniformly

	days    int     // of scores on a daily board, today included; Laurel's clock is held still
	turnout float64 // the share of the members with a score on each day before today
}

func (s shape) String() string { return s.name }
func (s shape) members() int   { return s.boards * s.size }

type scoring int

const (
	whole      scoring = iota // random whole numbers below scoreLimit
	fractional                // the same range, with all the digits of a float64
	tied                      // 1 to tiedScores, before and after every write
	rising                    // each new score is the highest yet, as times are
)

const (
	scoreLimit = 1_000_000_000
	tiedScores = 100

	// scoreStep is the usual gap between neighbours among a million members. With
	// increments up to this size, some change a member's rank and some do not.
	scoreStep = 1000

	zipfExponent = 1.01 // the classic 1, as nearly as package rand allows
)

var (
	standard    = shape{name: "standard", title: "a million members", boards: 1, size: 1_000_000}
	smallBoards = shape{name: "boards", title: "100,000 boards of ten", boards: 100_000, size: 10}

	untunedShapes = []shape{
		{name: "thousand", title: "a thousand members", boards: 1, size: 1000},
		{name: "ten-million", title: "ten million members", boards: 1, size: 10_000_000},
		{name: "uuid", title: "UUID names", boards: 1, size: 1_000_000, uuids: true},
		{name: "ties", title: "a hundred distinct scores", boards: 1, size: 1_000_000, scoring: tied},
		{name: "fractions", title: "fractions", boards: 1, size: 1_000_000, scoring: fractional},
		{name: "rising", title: "rising scores", boards: 1, size: 1_000_000, scoring: rising},
		{name: "hot", title: "hot members", boards: 1, size: 1_000_000, hot: true},
		smallBoards,
	}
)

// A dataset makes up the arguments of one server's commands. Its members are
// numbers. Datasets of one shape start alike, and so give the same commands.
type dataset struct {
	shape
	keyPrefix string
	rng       *rand.Rand
	zipf      *rand.Zipf
	waiting   []int     // members yet to be loaded
	scores    []float64 // what the server holds, so that every write can change it
	latest    float64   // the last rising score
	day       int       // that scores now fall in, counted from firstDay
	submitted int       // scores sent to a peer's stand-in for a board

	additions []addition // made on the server, and not yet used up
	serial    int        // of the last addition
}

// An addition is something new, put where a later command is sure to find it.
type addition struct {
	member int
	serial int
}

func newDataset(s shape, keyPrefix string) *dataset {
	rng := rand.New(rand.NewPCG(1, 2))
	return &dataset{
		shape:     s,
		keyPrefix: keyPrefix,
		rng:       rng,
		zipf:      rand.NewZipf(rng, zipfExponent, 1, uint64(s.members()-1)),
		waiting:   rng.Perm(s.members()),
		scores:    make([]float64, s.members()),
	}
}

// arrive returns a member that is not on its board yet.
func (d *dataset) arrive() int {
	m := d.waiting[0]
	d.waiting = d.waiting[1:]
	return m
}

// arrivals returns the members of one command of a bulk load.
func (d *dataset) arrivals() []int {
	members := d.waiting[:min(bulkMembers, len(d.waiting))]
	d.waiting = d.waiting[len(members):]
	return members
}

// add returns a new addition, and keeps it for take.
func (d *dataset) add() addition {
	d.serial++
	a := addition{member: d.pick(), serial: d.serial}
	d.additions = append(d.additions, a)
	return a
}

// take uses up the oldest addition.
func (d *dataset) take() addition {
	a := d.additions[0]
	d.additions = d.additions[1:]
	return a
}

// pick returns the member that the next command is about.
func (d *dataset) pick() int {
	if d.hot {
		return int(d.zipf.Uint64())
	}
	return d.rng.IntN(d.members())
}

// pickDistinct returns n members, all different.
func (d *dataset) pickDistinct(n int) []int {
	members := make([]int, 0, n)
	for len(members) < n {
		if m := d.pick(); !slices.Contains(members, m) {
			members = append(members, m)
		}
	}
	return members
}

// anyOffset returns the start of a full page.
func (d *dataset) anyOffset() int {
	return d.rng.IntN(d.size - pageSize + 1)
}

// key names the board that member m is on.
func (d *dataset) key(m int) string {
	return d.keyPrefix + strconv.Itoa(m/d.size)
}

func (d *dataset) memberName(m int) string {
	if !d.uuids {
		return "player:" + strconv.Itoa(100_000_000+m)
	}
	bits := rand.NewPCG(uint64(m), uint64(m))
	hi, lo := bits.Uint64(), bits.Uint64()
	return fmt.Sprintf("%08x-%04x-%04x-%04x-%012x", hi>>32, uint16(hi>>16), uint16(hi), uint16(lo), lo>>16)
}

// anyScore returns a random score from the range that the boards were loaded with.
func (d *dataset) anyScore() float64 {
	switch d.scoring {
	case tied:
		return float64(1 + d.rng.IntN(tiedScores))
	case fractional:
		return d.rng.Float64() * scoreLimit
	default:
		return float64(d.rng.IntN(scoreLimit))
	}
}

// rescore gives m a new score and returns it. It is never the old score, which
// a server would neither move nor log.
func (d *dataset) rescore(m int) float64 {
	for old := d.scores[m]; d.scores[m] == old; {
		if d.scoring == rising {
			d.latest += scoreStep
			d.scores[m] = d.latest
		} else {
			d.scores[m] = d.anyScore()
		}
	}
	return d.scores[m]
}

// improve raises m's score, far enough to pass many members, and returns it.
func (d *dataset) improve(m int) float64 {
	span := scoreLimit
	if d.scoring == tied {
		span = tiedScores
	}
	d.scores[m] += float64(1 + d.rng.IntN(span/10))
	return d.scores[m]
}

// attempt returns a score that beats m's best half of the time. Scores drawn at
// random would improve ever more rarely, and soonest on the fastest server, which
// would then be timed on reads alone.
func (d *dataset) attempt(m int) float64 {
	if d.rng.IntN(2) == 0 {
		return d.improve(m)
	}
	return math.Floor(d.scores[m] * d.rng.Float64())
}

// increment changes m's score and returns the difference, which is never zero.
func (d *dataset) increment(m int) float64 {
	if d.scoring == tied {
		old := d.scores[m]
		return d.rescore(m) - old
	}
	step := float64(1 + d.rng.IntN(scoreStep))
	if d.scoring == fractional {
		step += d.rng.Float64()
	}
	d.scores[m] += step
	return step
}
