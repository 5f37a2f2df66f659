package laurel

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"math/big"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/boardmodel"
	"github.com/laurel/laurel/internal/page"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

var (
	boardSeeds = flag.Uint64("board-seeds", 32, "how many random boards to compare with the model")
	boardSeed  = flag.Uint64("board-seed", 0, "the first of their seeds")
	boardSaves = flag.Int("board-saves", 20, "take a snapshot about once in so many of their steps")
)

func TestBoardsMatchTheModel(t *testing.T) {
	before := page.InUse()
	t.Cleanup(func() { eventually(t, "every page is free", func() bool { return page.InUse() <= before }) })
	for seed := *boardSeed; seed < *boardSeed+*boardSeeds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			r := &boardRun{t: t, seed: seed, disk: memfs.New(), luck: rand.New(rand.NewPCG(seed, 2))}
			r.boardDice = newBoardDice(seed)
			r.start()
			r.play()
		})
	}
}

// A boardRun sends the same commands to a server and to the model.
type boardRun struct {
	*boardDice
	t      *testing.T
	seed   uint64
	disk   *memfs.FS
	luck   *rand.Rand // of power cuts; kept apart, so that a seed's commands do not depend on the disk
	server *Server
	client client
	log    []string
}

func (r *boardRun) start() {
	config := onDisk(r.disk)
	config.Clock = ClockManual
	r.server = start(r.t, config)
	r.client = connect(r.t, r.server)
}

func (r *boardRun) play() {
	r.check(r.opening()...)
	steps := 400
	if r.crowd > 1000 {
		steps = 160
	}
	for step := range steps {
		if r.luck.IntN(*boardSaves) == 0 { // closed periods are then shelved, and a command that reads one unfetched panics
			r.log = append(r.log, "(SAVE)")
			r.client.expect("SAVE", "+OK")
		}
		switch {
		case r.crowd > 0 && step%(steps/2) == 10:
			r.admitCrowd()
		case r.crowd > 1000 && step%20 == 11, r.oneIn(100):
			r.check(r.burst()...)
		case r.crowd > 1000 && step%20 == 12:
			r.scene()
		case r.crowd > 1000 && step%8 != 0: // the model is slow at this size
		case r.oneIn(30):
			r.scene()
		case r.oneIn(60):
			r.restart()
		case r.oneIn(50):
			r.sweep()
		case r.oneIn(300):
			r.check([]string{"RENAME", "board", "away"}, r.read("away"), r.clock(), r.read("board"), []string{"RENAME", "away", "board"})
		case r.oneIn(1000):
			r.check([]string{"DEL", "board"}, []string{"LB.CREATE", "board", r.definition})
		default:
			r.check(r.command())
		}
	}
	r.sweep()
}

// check sends commands in one pipeline and compares each reply.
func (r *boardRun) check(commands ...[]string) {
	for i, got := range r.client.pipeline(commands...) {
		want := r.model.Do(commands[i]...)
		line := fmt.Sprintf("%.600q", commands[i])
		if !want.Accepts(got) {
			r.t.Fatalf("replay with -board-seed %d -board-seeds 1\n%s\nat %s, having started with %s\n%s\n got %.6000s\nwant %.6000s", r.seed,
				strings.Join(r.log, "\n"), time.UnixMilli(r.model.Now()).UTC().Format(time.RFC3339Nano), r.definition, line, got, want.Text)
		}
		if !r.model.Unranked {
			r.log = append(r.log, fmt.Sprintf("%s %.100s", line, got))
		}
	}
}

func (r *boardRun) admitCrowd() {
	r.log = append(r.log, fmt.Sprintf("(a crowd of %d arrives)", r.crowd))
	r.model.Unranked = true
	for batch := range slices.Chunk(r.crowdWrites(), 200) {
		r.check(batch...)
	}
	r.model.Unranked = false
}

func (r *boardRun) restart() {
	if r.oneIn(2) {
		r.log = append(r.log, "(SAVE)")
		r.client.expect("SAVE", "+OK")
	}
	if r.oneIn(3) {
		r.log = append(r.log, "(restart)")
	} else {
		r.log = append(r.log, "(power cut)")
		r.disk = r.disk.Crash(r.luck)
	}
	r.server.Close()
	r.start()
}

// sweep reads the recent periods, the copies and every window whole, since random reads see only parts.
func (r *boardRun) sweep() {
	hints := r.model.Hints("board", "")
	for _, window := range []string{"", "v", "w", "x", "y", "z"} {
		read := []string{r.pick("LB.TOP", "LB.EXPORT"), "board", "WITHTIME", "WITHMETA", "WITHTIER", "WITHCHANGE"}
		if read[0] == "LB.TOP" {
			read = append(read, "COUNT", "10000")
		}
		for _, dimension := range hints.Dimensions {
			read = append(read, "WITHSEGMENT", dimension)
		}
		if window != "" {
			read = append(read, "WINDOW", window)
		}
		own := r.model.Hints("board", window)
		for _, id := range own.Sealed { // which outlive their windows
			r.check(slices.Concat(read, []string{"PERIOD", id, "SEALED"}))
		}
		if window != "" && !slices.Contains(hints.Windows, window) {
			continue
		}
		r.check(read)
		if hints.Publishes {
			r.check(slices.Concat(read, []string{"PUBLISHED"}))
		}
		for _, id := range slices.Compact(own.IDs) {
			r.check(slices.Concat(read, []string{"PERIOD", id}))
		}
	}
}

// scene plays out something that single random commands would seldom add up to.
func (r *boardRun) scene() {
	hints := r.model.Hints("board", "")
	switch n := r.IntN(8); {
	case n < 2:
		r.hideNeighbours()
	case n < 3:
		for _, member := range r.some(hints.Hidden) {
			r.check([]string{"LB.SHOW", "board", member})
		}
	case n < 5 && r.every != "":
		r.eraseSealedNeighbours()
	case n < 7 && hints.Cohorts != nil:
		r.changeDivisions()
	case r.every != "":
		r.endPeriod()
		r.check(r.readOf("board", []string{"PUBLISHED"}), r.read("board"))
	}
}

// tie gives several members the same score.
func (r *boardRun) tie() {
	score := r.score()
	for range 8 {
		r.check([]string{"LB.SET", "board", r.member(), score})
	}
}

func (r *boardRun) hideNeighbours() {
	if !r.fades && r.oneIn(2) { // equal scores that fade are too close to tell apart
		r.tie()
	}
	var view []string
	if tiers := r.model.Hints("board", "").Tiers; tiers != nil && r.oneIn(2) {
		view = []string{"TIER", r.pick(tiers...)}
	}
	var commands [][]string
	for _, member := range r.some(r.model.Members("board", view...)) {
		commands = append(commands, []string{"LB.HIDE", "board", member})
	}
	for range 5 {
		commands = append(commands, r.readOf("board", nil))
	}
	r.check(commands...)
}

// endPeriod goes to the very moment at which the current period ends.
func (r *boardRun) endPeriod() {
	if hints := r.model.Hints("board", ""); r.every == "manual" {
		r.check([]string{"LB.CLOSE", "board", hints.Current})
	} else {
		r.check([]string{"LB.CLOCK", r.spellTime(hints.End)})
	}
}

func (r *boardRun) eraseSealedNeighbours() {
	hints := r.model.Hints("board", "")
	id := hints.Current
	if hints.Sealed != nil && r.oneIn(2) {
		id = r.pick(hints.Sealed...)
	} else {
		r.tie()
		r.endPeriod()
		r.check([]string{"LB.CLOCK", r.spellTime(r.model.Now() + hints.Grace)}, []string{"LB.SEAL", "board", id})
	}
	view := []string{"PERIOD", id, "SEALED"}
	members := r.some(r.model.Members("board", view...))
	for _, member := range members[:min(len(members), 12)] {
		r.check([]string{"LB.ERASE", member})
	}
	r.check(slices.Concat([]string{"LB.EXPORT", "board", "WITHTIME", "WITHTIER"}, view), r.readOf("board", view), r.readOf("board", view))
}

// changeDivisions moves a member about while it is removed and brought back, and its period ends.
func (r *boardRun) changeDivisions() {
	member, id := r.known(r.model.Members("board"), "ann"), r.model.Hints("board", "").Current
	var period []string
	if id != "" {
		period = []string{"PERIOD", id}
	}
	for range 6 {
		switch n := r.IntN(8); {
		case n < 3:
			r.check([]string{"LB.MOVE", "board", member, "country", r.segmentValue()})
		case n < 5:
			r.check(slices.Concat([]string{"LB.REMOVE", "board", member}, period))
		case n < 7:
			r.check(slices.Concat([]string{"LB.SET", "board", member, r.score()}, period))
		case id != "":
			r.endPeriod()
		}
		r.check(slices.Concat([]string{"LB.TOP", "board", "COHORT", member, "WITHSEGMENT", "cohort"}, period))
	}
}

// boardDice makes up a board and commands for it.
type boardDice struct {
	*rand.Rand
	model *boardmodel.Model

	definition string
	fields     []object
	keep       string
	every      string // empty if there is no period
	stride     time.Duration
	fades      bool
	extreme    bool // some scores are near the limits
	members    []string
	crowd      int // how many more members arrive all at once
}

type object = map[string]any

const day = 24 * time.Hour

func newBoardDice(seed uint64) *boardDice {
	d := &boardDice{Rand: rand.New(rand.NewPCG(seed, 1)), model: boardmodel.New()}
	d.members = []string{"ann", "bo", "\x00", "ann\x00", "\xff\xfe", "an", "c y\r\n", "é", strings.Repeat("long", 256)}[:3+d.IntN(7)]
	d.keep, d.fades = d.pick("best", "last", "sum"), d.oneIn(12)
	d.extreme = !d.fades && d.oneIn(4)
	d.every = d.pick("", "hour", "hour", "day", "day", "day", "week", "month", "year", "manual")
	if d.fades {
		d.keep, d.every = "sum", ""
	}
	switch {
	case seed%100 == 7:
		d.crowd = 4500 + d.IntN(1500) // windows are rebuilt in slices
		d.fades, d.every = false, d.pick("hour", "day", "manual")
	case d.oneIn(10):
		d.crowd = 150 + d.IntN(250) // collections change form at 128 rows
	case d.oneIn(3):
		d.crowd = 10 + d.IntN(30) // enough for long ties and full cohorts
	}
	d.stride = map[string]time.Duration{
		"": time.Hour, "manual": time.Hour, "hour": time.Hour, "day": day, "week": 7 * day, "month": 30 * day, "year": 365 * day,
	}[d.every]
	for { // LB.ALTER tries the combinations that cannot work
		d.definition = marshal(d.define())
		if boardmodel.New().Do("LB.CREATE", "board", d.definition).Text == "+OK" {
			return d
		}
	}
}

func (d *boardDice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d *boardDice) pick(from ...string) string { return from[d.IntN(len(from))] }

// known picks one of the names that the board has, and now and then one that it may not have.
func (d *boardDice) known(names []string, others ...string) string {
	if len(names) == 0 || d.oneIn(25) {
		return d.pick(others...)
	}
	return d.pick(names...)
}

// maybe returns the words one time in n.
func (d *boardDice) maybe(n int, words ...string) []string {
	if d.oneIn(n) {
		return words
	}
	return nil
}

// some returns a run of neighbours, often the first or the last, in any order.
func (d *boardDice) some(names []string) []string {
	n := min(len(names), 1+d.IntN(3+len(names)/2), 300)
	first := []int{0, len(names) - n, d.IntN(len(names) - n + 1)}[d.IntN(3)]
	names = names[first : first+n]
	d.Shuffle(n, func(i, j int) { names[i], names[j] = names[j], names[i] })
	return names
}

// shuffled puts options in any order after the start of a command.
func (d *boardDice) shuffled(start []string, options ...[]string) []string {
	d.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	return slices.Concat(start, slices.Concat(options...))
}

func marshal(o object) string {
	text, _ := json.Marshal(o)
	return string(text)
}

func (d *boardDice) define() object {
	d.fields = nil
	for i := range []int{1, 1, 1, 2, 3}[d.IntN(5)] {
		field := object{"name": fmt.Sprint("f", i), "order": d.pick("desc", "desc", "asc")}
		if d.oneIn(5) && !d.fades {
			field["type"] = "float"
		} else if d.oneIn(3) {
			field["decimals"] = 1 + d.IntN(9)
		}
		d.fields = append(d.fields, field)
	}
	definition := object{"keep": d.keep, "ties": d.pick("first", "last", "name")}
	if d.fades {
		d.fields, d.fields[0]["order"] = d.fields[:1], "desc"
		definition["half_life"] = d.pick("10m", "1h", "1h30m", "7d")
	}
	definition["fields"] = d.fields
	if d.oneIn(2) {
		cohorts := object{"size": 1 + d.IntN(3+d.crowd/2)}
		if !d.oneIn(4) {
			cohorts["within"] = "country"
		}
		definition["cohorts"] = cohorts
	}
	maps.Copy(definition, d.settings(d.oneIn))
	if d.every != "" {
		period := d.lateness()
		period["every"], definition["period"] = d.every, period
		if d.every != "manual" {
			period["zone"] = d.pick("UTC", "America/New_York", "America/Santiago", "Australia/Lord_Howe", "Asia/Kathmandu")
			period["start"] = d.pick("00:00", "00:00", "00:00", "01:00", "02:00", "04:00", "23:00")
			if d.every != "hour" && d.oneIn(2) || d.oneIn(10) {
				period["start"] = d.pick("00:30", "01:30", "01:45", "02:15", "02:30", "23:30", "23:59")
			}
			period["week_start"] = strings.ToLower(time.Weekday(d.IntN(7)).String())
		}
	}
	return definition
}

// settings returns some of what LB.ALTER can change, apart from the period's.
func (d *boardDice) settings(include func(oneIn int) bool) object {
	all := object{}
	add := func(name string, oneIn int, sensible bool, value any) {
		if sensible && include(oneIn) {
			all[name] = value
		}
	}
	add("ranks", 1, true, d.pick("ordinal", "competition", "dense"))
	add("windows", 1, d.every != "", d.windows())
	add("segments", 1, true, [][]string{{"country"}, {"country", "platform"}, {"platform", "country"}, {"platform"}, {}}[d.IntN(5)])
	add("tiers", 2, true, d.tiers())
	add("tiers_within", 2, all["tiers"] != nil, d.pick("country", "platform", "cohort"))
	add("publish", 2, true, d.pick("1s", "15m", "1h", fmt.Sprint(d.stride.Hours(), "h"), fmt.Sprint(d.stride.Minutes()/2, "m"), fmt.Sprint(d.stride.Hours()*3, "h")))
	add("bounds", 6, !d.fades, []object{{"min": d.spell(0, big.NewInt(0))}, {"max": d.spell(0, big.NewInt(3))}, {"min": "-1", "max": "4"}}[d.IntN(3)])
	add("rate", 5, true, object{"max": 1 + d.IntN(5), "per": d.pick("1s", "1m", "1h", "2d")})
	add("max_size", 4, d.keep != "sum" && d.crowd < 1000, 1+d.IntN(5+d.crowd))
	add("dedupe", 3, true, d.pick("1s", "90s", "3h", "400d"))
	add("drop_below", 2, d.fades, d.value(0))
	add("profile", 3, true, d.pick("user:{member}", "{member}:user"))
	if all["profile"] != nil {
		add("profile_fields", 2, true, []string{"nick", "flag"})
	}
	return all
}

func (d *boardDice) lateness() object {
	period := object{}
	if d.oneIn(2) {
		period["grace"] = d.pick("0s", "1s", "10m", fmt.Sprint(d.stride.Hours(), "h"), fmt.Sprint(d.stride.Minutes()*2.5, "m"))
	}
	if d.oneIn(2) {
		period["history"] = d.IntN(4)
	}
	return period
}

func (d *boardDice) windows() object {
	windows := object{}
	for range 1 + d.IntN(3) {
		w := object{"combine": d.pick("sum", "sum", "best", "worst", "last")}
		if d.oneIn(2) {
			w["calendar"] = d.known(map[string][]string{
				"hour": {"day", "day", "week", "month", "year", "all"}, "day": {"day", "week", "week", "month", "year", "all"},
				"week": {"week", "all"}, "month": {"month", "year", "all"}, "year": {"year", "all"}, "manual": {"all"},
			}[d.every], "week", "month")
		} else {
			weights := make([]int, 1+d.IntN(5))
			for i := range weights {
				weights[i] = 1 + d.IntN(3)
			}
			w["last"], w["require_all"] = len(weights), d.oneIn(4)
			if w["combine"] == "sum" && d.oneIn(2) {
				w["weights"] = weights
			}
		}
		if d.keep == "sum" && w["combine"] == "sum" && d.oneIn(2) {
			delete(w, "combine")
		}
		windows[d.pick("w", "x", "y", "z")] = w
	}
	return windows
}

// newWindows returns a patch that removes some windows, and replaces others whole.
func (d *boardDice) newWindows() object {
	windows := d.windows()
	for _, name := range []string{"w", "x", "y", "z"} {
		if w, ok := windows[name].(object); ok {
			whole := object{"last": nil, "weights": nil, "require_all": nil, "calendar": nil, "combine": nil}
			maps.Copy(whole, w)
			windows[name] = whole
		} else if d.oneIn(4) {
			windows[name] = nil
		}
	}
	return windows
}

func (d *boardDice) tiers() (tiers []object) {
	for i := range 1 + d.IntN(3) {
		tier := []object{{"top": 1 + d.IntN(3+d.crowd/2)}, {"top": d.pick("1%", "25%", "33.4%", "50%", "100%")}, {"score": d.value(0)}}[d.IntN(3)]
		tier["name"] = fmt.Sprint("t", i)
		tiers = append(tiers, tier)
	}
	if d.oneIn(2) {
		tiers = append(tiers, object{"name": "rest"})
	}
	return tiers
}

// patch returns an argument for LB.ALTER.
func (d *boardDice) patch() string {
	patch := d.settings(func(int) bool { return d.oneIn(5) })
	if patch["windows"] != nil && !d.oneIn(5) {
		patch["windows"] = d.newWindows()
	}
	if d.every != "" && d.oneIn(3) {
		period := d.lateness()
		if d.oneIn(5) {
			period[d.pick("grace", "history")] = nil
		}
		patch["period"] = period
	}
	if d.oneIn(3) {
		patch[d.pick("ranks", "windows", "segments", "tiers", "bounds", "rate", "max_size", "dedupe", "drop_below", "publish", "tiers_within", "profile")] = nil
	}
	if d.oneIn(10) {
		return d.pick(`{"keep":"sum"}`, `{"ties":"name"}`, `{"period":null}`, `{"period":{"every":"day"}}`, `{"period":{"zone":"Asia/Seoul"}}`,
			`{"half_life":"3h"}`, `{"max_size":2}`, `{"ranks":"fair"}`, `{"rank":"dense"}`, `{"fields":[{"name":"other"}]}`, `{"dedupe":"soon"}`,
			`{"windows":{"v":{"last":2}}}`, `{"windows":{"v":{"last":401,"combine":"best"}}}`, `{"windows":{"v":{"last":2,"combine":"sum","weights":[1]}}}`,
			`{"windows":{"v":{"last":2,"combine":"best","weights":[1,1]}}}`, `{"bounds":{"min":"2","max":"1"}}`, `{"drop_below":"1"}`, `{`, `[]`,
			`{"cohorts":null}`, `{"cohorts":{"size":2}}`, `{"segments":["cohort"]}`, `{"publish":"999ms"}`, `{"tiers_within":"country"}`)
	}
	return marshal(patch)
}

// spell writes a number of a field's smallest units in one of the exact ways.
func (d *boardDice) spell(field int, units *big.Int) string {
	decimals, _ := d.fields[field]["decimals"].(int)
	value, _ := new(big.Rat).SetString(fmt.Sprintf("%de-%d", units, decimals))
	switch {
	case d.oneIn(10):
		return fmt.Sprintf("%+de-%d", units, decimals)
	case d.oneIn(9):
		return value.FloatString(decimals + 2)
	default:
		return value.FloatString(decimals)
	}
}

// value returns one field of a score.
func (d *boardDice) value(field int) string {
	switch float := d.fields[field]["type"] == "float"; {
	case d.fades: // from so many that no two totals come too close to tell apart
		return d.spell(field, big.NewInt(1e6+d.Int64N(1e9)))
	case float && d.extreme && d.oneIn(4):
		return d.pick("1.7e308", "-1.7e308", "6e307", "-6e307", "5e-324", "9007199254740993")
	case float:
		return d.pick("0", "-0", "1", "2", "-1", "0.1", "0.2", "0.3", "1e-7", "2.5")
	case d.extreme && d.oneIn(4):
		units, _ := new(big.Int).SetString(d.pick("9223372036854775807", "9223372036854775805", "4611686018427387904", "3074457345618258602", "9007199254740993"), 10)
		if d.oneIn(2) {
			units.Not(units)
		}
		return d.spell(field, units)
	case d.crowd > 0 && d.oneIn(2):
		return d.spell(field, big.NewInt(d.Int64N(int64(d.crowd))))
	default:
		return d.spell(field, big.NewInt(d.Int64N(6)-1))
	}
}

func (d *boardDice) score() string {
	if d.oneIn(40) {
		return d.pick("", "abc", "nan", "inf", "1,2,3,4", "1,", " 1", "1e999", "1_0", "--1", "1e", ".")
	}
	values := make([]string, len(d.fields))
	for i := range values {
		values[i] = d.value(i)
	}
	if d.oneIn(40) {
		values[0] = d.pick("0", "-1", "0.0000000001", "9223372036854775808", "-9223372036854775809")
	}
	return strings.Join(values, ",")
}

func (d *boardDice) member() string {
	if d.crowd > 0 && d.oneIn(2) {
		return fmt.Sprint("m", d.IntN(d.crowd))
	}
	return d.pick(d.members...)
}

// writer returns a member for a write, which checks its length.
func (d *boardDice) writer() string {
	if d.oneIn(100) {
		return d.pick("", strings.Repeat("x", 1025))
	}
	return d.member()
}

func (d *boardDice) meta() []string {
	if d.oneIn(100) {
		return []string{"META", strings.Repeat("m", 4096+d.IntN(2))}
	}
	return d.maybe(2, "META", fmt.Sprint(d.pick("run", "\x00\xff"), d.IntN(100)))
}

// key is nearly always the board's, and otherwise missing or of another type.
func (d *boardDice) key() string {
	if d.oneIn(40) {
		return d.pick("missing", "friends", "zset")
	}
	if d.oneIn(20) {
		return "twin" // erasure spans boards
	}
	return "board"
}

func (d *boardDice) dimension(key string) string {
	return d.known(d.model.Hints(key, "").Dimensions, "country", "planet", "cohort")
}

// label returns a dimension for a write, which may not name a cohort.
func (d *boardDice) label(key string) string {
	return d.known(slices.DeleteFunc(slices.Clone(d.model.Hints(key, "").Dimensions), func(name string) bool { return name == "cohort" }), "country", "planet", "cohort")
}

func (d *boardDice) segmentValue() string { return d.pick("KR", "KR", "K", "KR\x00", "\xff/ 1") }

// rarer returns the odds of an option: n, or far longer if the board has nothing for it to name.
func rarer(n int, names []string) int {
	if len(names) == 0 {
		return 60
	}
	return n
}

func (d *boardDice) period(key, window string) []string {
	hints := d.model.Hints(key, window)
	p := d.pick("current", "previous", "previous", "-1", "-2", "-3", "-9")
	if d.oneIn(2) {
		p = d.known(hints.IDs, "2027-01-05", "2027-13", "2027-03-14T07:00Z", "2027-03-14T07:30Z", "2027-02-30", "yesterday")
	}
	return d.maybe(rarer(2, hints.IDs), "PERIOD", p)
}

func (d *boardDice) spellTime(ms int64) string {
	if d.oneIn(4) {
		return strconv.FormatInt(ms, 10)
	}
	return time.UnixMilli(ms).In(time.FixedZone("", d.IntN(2)*9*3600)).Format(time.RFC3339Nano)
}

// upTo returns a random length of time, in milliseconds.
func (d *boardDice) upTo(most time.Duration) int64 { return d.Int64N(most.Milliseconds() + 1) }

// edge returns a time at or next to the start or end of something.
func (d *boardDice) edge() int64 {
	times := d.model.Hints("board", d.pick("", "", "w", "x", "y", "z")).Times
	if len(times) == 0 {
		return d.model.Now()
	}
	return times[len(times)-1-d.IntN(min(9, len(times)))] + []int64{0, 0, 0, -1, 1, -4 * 60_000}[d.IntN(6)]
}

func (d *boardDice) at() []string {
	now := d.model.Now()
	times := []int64{now - d.upTo(2*time.Millisecond), now - d.upTo(d.stride), now + d.upTo(5*time.Minute), now + 5*60_000 + d.Int64N(2)}
	if !d.fades { // where a score from long ago is too small to count
		times = append(times, now-d.upTo(5*d.stride), now-d.upTo(2*d.stride), d.edge(), d.edge())
	}
	if d.oneIn(100) {
		return []string{"AT", d.pick("noon", "2027-01-02", "")}
	}
	return d.maybe(2, "AT", d.spellTime(times[d.IntN(len(times))]))
}

func (d *boardDice) clock() []string {
	now := d.model.Now()
	steps := []int64{1, 1000, 60_000, 90_000, 3_600_000, d.upTo(10 * time.Minute), d.upTo(d.stride), d.upTo(d.stride), d.stride.Milliseconds()}
	t := now + steps[d.IntN(len(steps))]
	switch edge := d.edge(); {
	case d.oneIn(80):
		t = now - 1
	case d.oneIn(60):
		t = now + d.upTo(3*365*day)
	case d.oneIn(20):
		t = now + d.upTo(8*d.stride)
	case edge > now && edge < now+3*d.stride.Milliseconds() || edge > now && d.oneIn(8):
		t = edge
	}
	return []string{"LB.CLOCK", d.spellTime(t)}
}

// opening starts shortly before the clocks change in the board's zone, or before a year or a February ends.
func (d *boardDice) opening() [][]string {
	event := []time.Time{time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC), time.Date(2028, 3, 1, 0, 0, 0, 0, time.UTC)}[d.IntN(2)]
	var definition struct{ Period struct{ Zone string } }
	_ = json.Unmarshal([]byte(d.definition), &definition)
	zone, _ := time.LoadLocation(definition.Period.Zone)
	if _, change := event.AddDate(0, 6*d.IntN(2), 0).In(zone).ZoneBounds(); change.After(event) && change.Year() < 2030 && !d.oneIn(5) {
		event = change
	}
	create := []string{"LB.CREATE", "board", d.definition}
	return [][]string{
		{"LB.CLOCK", d.spellTime(event.UnixMilli() - d.upTo(min(5*d.stride, 100*day)))},
		{"SADD", "friends", "ann", "\x00", "m1", "m140", "stranger"}, {"ZADD", "zset", "1", "ann"}, create, create,
		{"LB.CREATE", "twin", d.definition},
	}
}

func (d *boardDice) crowdWrites() [][]string {
	var writes [][]string
	zadd := []string{"ZADD", "zset"}
	dimensions := d.model.Hints("board", "").Dimensions
	for i := range d.crowd {
		member := fmt.Sprint("m", i)
		zadd = append(zadd, fmt.Sprint(d.IntN(50)), member)
		write := []string{"LB.SUBMIT", "board", member, d.score()}
		for _, dimension := range dimensions {
			if dimension != "cohort" {
				write = append(write, "SEGMENT", dimension, d.segmentValue())
			}
		}
		writes = append(writes, write)
		if d.every != "" && d.oneIn(2) {
			writes = append(writes, []string{"LB.SET", "board", member, d.score(), "PERIOD", "previous"})
		}
	}
	return append(writes, zadd)
}

func (d *boardDice) command() []string {
	key := d.key()
	hints := d.model.Hints(key, "")
	var args []string
	switch n := d.IntN(115); {
	case n < 32:
		args = d.shuffled([]string{"LB.SUBMIT", key, d.writer(), d.score()}, d.at(), d.meta(), d.maybe(4, "ID", d.pick("a", "b", "\x00")), d.maybe(3, "BACKFILL"),
			d.maybe(rarer(3, hints.Dimensions), "SEGMENT", d.label(key), d.segmentValue()), d.maybe(4, "VERBOSE"))
	case n < 36:
		args = d.shuffled([]string{"LB.SET", key, d.writer(), d.score()}, d.period(key, ""), d.meta(), d.maybe(4, "VERBOSE"))
	case n < 40:
		args = d.shuffled([]string{"LB.REMOVE", key, d.member()}, d.period(key, ""))
	case n < 43:
		args = []string{"LB.MOVE", key, d.writer(), d.label(key), d.segmentValue()}
	case n < 46:
		args = []string{"LB.ALTER", key, d.patch()}
	case n < 49 && (d.every == "manual" || d.oneIn(20)):
		args = []string{"LB.CLOSE", key, d.pick(hints.Current, hints.Current, d.known(hints.IDs, "1", "99"))}
	case n < 56:
		return d.clock()
	case n < 59:
		return d.chore()
	case n < 70:
		args = d.administer(key)
	default:
		args = d.read(d.pick(key, key, key, key, key, key, key, "zset"))
	}
	return d.spoil(args)
}

// administer returns one of the commands that run a season.
func (d *boardDice) administer(key string) []string {
	hints := d.model.Hints(key, "")
	switch d.IntN(11) {
	case 0:
		return []string{"LB.HIDE", key, d.writer()}
	case 1, 2:
		return []string{"LB.SHOW", key, d.known(hints.Hidden, d.member())}
	case 3:
		return []string{"LB.HIDDEN", key}
	case 4:
		return []string{"LB.ERASE", d.member()}
	case 5, 6:
		return []string{"LB.MEMBER", d.member()}
	case 7:
		return d.shuffled([]string{"LB.LOAD", key, d.known([]string{"zset", "scores", "scores"}, "missing", "friends", "twin")}, d.period(key, ""))
	case 8:
		return d.batch(key)
	default:
		window, name := d.window(key)
		return slices.Concat([]string{"LB.SEAL", key, d.known(d.model.Hints(key, name).IDs, "previous", "1", "2027-01-05")}, window)
	}
}

// batch returns an LB.IMPORT, which may repeat rows or leave a gap.
func (d *boardDice) batch(key string) []string {
	file := d.pick("a.csv", "\x00")
	if d.oneIn(6) {
		return []string{"LB.IMPORT", key, file}
	}
	hints := d.model.Hints(key, "")
	first := max(0, hints.Imported[file]+[]int{0, 0, 0, -1, -4, 1}[d.IntN(6)])
	times, metas, labels := d.maybe(2, "WITHTIME"), d.maybe(2, "WITHMETA"), d.maybe(rarer(2, hints.Dimensions), "WITHSEGMENT", d.label(key))
	args := slices.Concat([]string{"LB.IMPORT", key, file, fmt.Sprint(first)}, times, metas, labels, []string{"ROWS"})
	for range 1 + d.IntN(8) {
		args = append(args, d.writer(), d.score())
		for i, use := range [][]string{d.at(), d.meta(), d.maybe(2, "SEGMENT", d.segmentValue())} {
			if [][]string{times, metas, labels}[i] != nil {
				args = append(args, append(use, "", "")[1])
			}
		}
	}
	return args
}

// burst returns a cause for windows to be rebuilt, and commands to arrive while they are.
func (d *boardDice) burst() [][]string {
	commands := [][]string{{"LB.CLOCK", d.spellTime(d.model.Now() + d.stride.Milliseconds())}}
	if d.oneIn(2) {
		commands[0] = []string{"LB.ALTER", "board", marshal(object{"windows": d.newWindows()})}
	} else if d.every == "manual" {
		commands[0] = []string{"LB.CLOSE", "board", d.model.Hints("board", "").Current}
	}
	for range 6 {
		commands = append(commands, d.command())
	}
	if d.oneIn(3) {
		commands = slices.Insert(commands, 1+d.IntN(3), []string{"SAVE"})
	}
	return commands
}

// chore returns a write to the keys around the board, or to the board as a key.
func (d *boardDice) chore() []string {
	switch n := d.IntN(30); {
	case n == 0:
		return []string{"DEL", d.pick("zset", "scores")}
	case n < 8:
		return []string{"LB.CREATE", "board", d.definition}
	case n < 10:
		return []string{"SADD", "friends", d.member()}
	case n < 15: // most boards of one field can load these
		return []string{"ZADD", "scores", d.pick("1", "2", "3"), d.member(), d.pick("1", "2", "4"), d.writer()}
	case n < 24:
		return []string{"HSET", fmt.Sprintf(d.pick("user:%s", "%s:user"), d.member()), d.pick("nick", "flag", "email"), d.pick("a", "b")}
	default:
		return []string{"ZADD", "zset", d.pick("1", "2", "0.1", "-3"), d.member(), d.pick("1", "2", "inf", "-inf", "1e300"), d.member()}
	}
}

// spoil now and then cuts a command short, or adds a word that does not belong.
func (d *boardDice) spoil(args []string) []string {
	switch d.IntN(150) {
	case 0:
		return args[:1]
	case 1:
		return append(args, d.pick("BOGUS", "COUNT", "PERIOD"))
	default:
		return args
	}
}

// window returns a selector or nothing, and the name in it.
func (d *boardDice) window(key string) (selector []string, name string) {
	windows := d.model.Hints(key, "").Windows
	if name = d.known(windows, "w", "nowhere"); d.oneIn(rarer(2, windows)) {
		return []string{"WINDOW", name}, name
	}
	return nil, ""
}

// read returns a read of any period or window, or of a copy of one.
func (d *boardDice) read(key string) []string {
	window, name := d.window(key)
	hints := d.model.Hints(key, name)
	switch {
	case d.oneIn(13):
		return d.shuffled([]string{"LB.PERIODS", key}, window, d.maybe(rarer(2, hints.IDs), "AFTER", d.known(hints.IDs, "yesterday")))
	case hints.Publishes && d.oneIn(3):
		return d.readOf(key, append(window, "PUBLISHED"))
	case hints.Sealed != nil && d.oneIn(3):
		return d.readOf(key, append(window, "SEALED", "PERIOD", d.pick(hints.Sealed...)))
	default:
		return d.readOf(key, slices.Concat(window, d.period(key, name), d.maybe(60, d.pick("PUBLISHED", "SEALED"))))
	}
}

// readOf returns a read of some part of what the selectors name.
func (d *boardDice) readOf(key string, source []string) []string {
	hints := d.model.Hints(key, "")
	tier, dimension := d.maybe(rarer(4, hints.Tiers), "TIER", d.known(hints.Tiers, "t2", "wood")), d.dimension(key)
	odds := rarer(3, hints.Dimensions)
	if tier != nil && hints.TiersWithin != "" && !d.oneIn(8) {
		dimension, odds = hints.TiersWithin, 1
	}
	segment := []string{"SEGMENT", dimension, d.segmentValue()}
	if dimension == "cohort" {
		segment = [][]string{{"COHORT", d.member()}, {"SEGMENT", "cohort", d.known(hints.Cohorts, "KR/2")}}[d.IntN(2)]
	}
	view := [][]string{
		source, tier, d.maybe(odds, segment...), d.maybe(200, "PERIOD", "current"), d.maybe(200, "COHORT", "ann"), d.maybe(5, "VERBOSE"),
	}
	rows := slices.Concat(view, [][]string{d.maybe(rarer(3, hints.Dimensions), "WITHSEGMENT", d.dimension(key))})
	for _, extra := range []string{"WITHMETA", "WITHPROFILE", "WITHTIER", "WITHTIME", "WITHPERCENTILE", "WITHCHANGE"} {
		rows = append(rows, d.maybe(4, extra))
	}
	count := d.maybe(2, "COUNT", d.known([]string{"0", "1", "2", "3", "4", "5", "200", "10000"}, "-1", "10001", "x"))
	offset := d.maybe(2, "OFFSET", d.known([]string{"0", "1", "2", fmt.Sprint(d.IntN(d.crowd + 9))}, "-1", "9223372036854775807"))

	switch d.IntN(13) {
	case 0, 1:
		return d.shuffled([]string{"LB.TOP", key}, append(rows, count, offset)...)
	case 2:
		return d.shuffled([]string{"LB.RANK", key, d.member()}, rows...)
	case 3:
		return d.shuffled([]string{"LB.AROUND", key, d.member()}, append(rows, count)...)
	case 4:
		friends := []string{"SET", d.known([]string{"friends"}, "missing", "board")}
		if n := d.IntN(12) - 4; n >= 0 {
			friends = []string{"MEMBERS", fmt.Sprint(n)}
			for range n {
				friends = append(friends, d.member())
			}
		}
		return d.shuffled(slices.Concat([]string{"LB.AMONG", key}, friends), append(rows, count, offset, d.maybe(2, "SELF", d.member()))...)
	case 5:
		if key == "zset" {
			return d.shuffled([]string{"LB.RANKOF", key, d.pick("1", "1.5", "-7", "25", "abc")}, view...)
		}
		return d.shuffled([]string{"LB.RANKOF", key, d.score()}, view...)
	case 6:
		return d.shuffled([]string{"LB.COUNT", key}, view...)
	case 7:
		return d.shuffled([]string{"LB.QUANTILES", key, d.known([]string{"1", "2", "3", "10"}, "0", "-1")}, rows...)
	case 8:
		return d.shuffled([]string{"LB.SEGMENTS", key, d.dimension(key)}, append(view, count, d.maybe(3, "AFTER", d.segmentValue()))...)
	case 9:
		return d.shuffled([]string{"LB.EXPORT", key}, rows...)
	case 10:
		return []string{"LB.INFO", key}
	default: // mostly the same list, so that versions are met again
		watch := []string{"LB.WATCH", key, d.known(hints.Versions, "0")}
		if d.oneIn(3) {
			return d.shuffled(watch, append(rows, count)...)
		}
		return append(watch, "COUNT", "2")
	}
}
