package demo

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"
)

// Board is the name of the board that shows the most.
const Board = "arcade"

const day = 24 * time.Hour

// A board is a definition, and how the game plays on it.
type board struct {
	name, definition string

	// The game begins with this many periods of history, in each of which this share of the players had a round.
	history int
	period  time.Duration
	turnout float64

	play func(rng *rand.Rand, p player, at time.Time) round
	beat func(rng *rand.Rand, rival float64) string // nil where the top moves anyway
}

// A round is what the game submits.
type round struct {
	member, score string
	options       []any
}

func (b board) submission(r round) []any {
	return append([]any{"LB.SUBMIT", b.name, r.member, r.score}, r.options...)
}

const profiles = `"profile": "player:{member}", "profile_fields": ["name", "avatar"], "public": true`

var boards = []board{{
	name: Board,
	definition: `{
		"period": {"every": "day", "history": 14},
		"windows": {"week": {"last": 7, "combine": "best"}, "all-time": {"calendar": "all", "combine": "best"}},
		"segments": ["country", "platform"],
		"publish": "20s",
		"tiers": [{"name": "legend", "top": 5}, {"name": "diamond", "top": "3%"}, {"name": "gold", "score": "48000"},
			{"name": "silver", "score": "36000"}, {"name": "bronze"}],
		` + profiles + `}`,
	history: 7, period: day, turnout: 0.8,
	play: func(rng *rand.Rand, p player, _ time.Time) round {
		return round{p.tag, fmt.Sprintf("%.0f", 38000*math.Exp(0.22*p.form(rng))), []any{"SEGMENT", "country", p.country, "SEGMENT", "platform", p.platform}}
	},
	beat: func(rng *rand.Rand, rival float64) string { return fmt.Sprintf("%.0f", rival+1+90*rng.Float64()) },
}, {
	name: "laps",
	definition: `{
		"fields": [{"name": "seconds", "order": "asc", "decimals": 3}],
		"period": {"every": "week", "history": 8},
		"windows": {"record": {"calendar": "all", "combine": "best"}},
		"segments": ["kart"],
		"tiers": [{"name": "gold", "score": "80"}, {"name": "silver", "score": "84"}, {"name": "bronze", "score": "88"}],
		` + profiles + `}`,
	history: 3, period: 7 * day, turnout: 0.5,
	play: func(rng *rand.Rand, p player, _ time.Time) round {
		return round{p.tag, fmt.Sprintf("%.3f", 70+15*math.Exp(-0.25*p.form(rng))), []any{"SEGMENT", "kart", p.kart}}
	},
	beat: func(rng *rand.Rand, rival float64) string {
		return fmt.Sprintf("%.3f", rival-0.001-0.008*rng.Float64())
	},
}, {
	name: "league",
	definition: `{
		"fields": [{"name": "points"}, {"name": "wins"}], "keep": "sum",
		"period": {"every": "week", "history": 8},
		"cohorts": {"size": 15}, "tiers_within": "cohort",
		"tiers": [{"name": "promotion", "top": 3}, {"name": "safe", "top": 12}, {"name": "relegation"}],
		` + profiles + `}`,
	history: 1, period: 7 * day, turnout: 0.5,
	play: func(rng *rand.Rand, p player, _ time.Time) round {
		wins := max(0, int(3+1.5*p.form(rng)))
		return round{member: p.tag, score: fmt.Sprintf("%d,%d", 3*wins+rng.IntN(3), wins)}
	},
	beat: func(*rand.Rand, float64) string { return "3,1" },
}, {
	name:       "trending",
	definition: `{"fields": [{"name": "heat", "decimals": 1}], "keep": "sum", "half_life": "1m", "public": true}`,
	history:    2, period: time.Minute, turnout: 0.6,
	play: func(rng *rand.Rand, _ player, at time.Time) round {
		// Each level comes into fashion and goes out again, at its own pace.
		level := rng.IntN(len(levels))
		fashion := math.Sin(float64(at.Unix()) / float64(20+3*level))
		return round{member: levels[level], score: fmt.Sprintf("%.1f", 6+5*fashion)}
	},
}}
