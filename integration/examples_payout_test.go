//go:build integration

package integration

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/laurel/laurel/internal/testclient"
)

const (
	cup        = "payout:cup"
	cupSeasons = 6
	cupPlayers = 90
	cupWinners = 45 // the last page is not full
)

// buildExample builds a Go example. Pairs of an old text and a new one change its source first.
func buildExample(t *testing.T, name string, changes ...string) string {
	t.Helper()
	path, err := filepath.Abs(example(name + "/main.go"))
	must(t, err)
	source, err := os.ReadFile(path)
	must(t, err)
	changed := strings.NewReplacer(changes...).Replace(string(source))
	if changes != nil && changed == string(source) {
		t.Fatalf("%s has no %s", path, changes[0])
	}
	dir := t.TempDir()
	program, copied, overlay := filepath.Join(dir, name), filepath.Join(dir, "main.go"), filepath.Join(dir, "overlay.json")
	replacements, err := json.Marshal(map[string]any{"Replace": map[string]string{path: copied}})
	must(t, err)
	must(t, os.WriteFile(copied, []byte(changed), 0o600))
	must(t, os.WriteFile(overlay, replacements, 0o600))
	if out, err := exec.Command("go", "build", "-overlay", overlay, "-o", program, path).CombinedOutput(); err != nil {
		t.Fatalf("building %s: %v\n%s", name, err, out)
	}
	return program
}

// A winner is a member in the first places among those visible when the season was sealed. Hiding
// it later changes nothing. Erasing it forfeits a prize that is not yet paid, unless the job had
// already read its name; either way nobody else gets that prize.
func TestPayoutPaysEveryWinnerOnce(t *testing.T) {
	p := newPayout(t, buildExample(t, "payout"))
	must(t, p.play())
	t.Log(p.seen)
	for _, event := range []string{"job killed", "server killed", "payment repeated", "winner hidden", "winner erased"} {
		if p.seen[event] == 0 {
			t.Errorf("the run proves too little: it had no %s", event)
		}
	}
}

func TestPayoutTestCatchesCarelessJobs(t *testing.T) {
	for _, job := range []struct{ name, old, new, want string }{
		{"pages without SEALED", `"SEALED", `, ``, "belongs to"},
		{"keeps no position", `c.Get(ctx, position)`, `c.Get(ctx, "nothing")`, "paid twice"},
	} {
		t.Run(job.name, func(t *testing.T) {
			err := newPayout(t, buildExample(t, "payout", job.old, job.new)).play()
			if t.Log(err); err == nil || !strings.Contains(err.Error(), job.want) {
				t.Fatalf("want a failure that says %q", job.want)
			}
		})
	}
}

// A payment is a request to the ledger, which is held until done is closed.
type payment struct {
	key, member, cents string
	job                int // which start of the job sent it
	done               chan struct{}
}

// A payout is the job, its server and its ledger, with a model of who has won.
type payout struct {
	t       *testing.T
	rng     *rand.Rand
	program string
	server  *server
	c       client
	job     *process
	jobs    int // started so far

	ledger   string
	payments chan payment
	paid     map[string]bool // by key
	paying   int             // the latest season that the ledger has heard of

	standings [][]string       // of each closed season, hidden and erased members included
	winners   map[int][]string // by season, once it is sealed
	hidden    map[string]bool
	erased    map[string]int // the last start of the job that could have read the name
	seen      map[string]int
}

func newPayout(t *testing.T, program string) *payout {
	p := &payout{
		t: t, rng: newRand(*firstSeed), program: program, server: startLaurel(t, serveFlags{}),
		payments: make(chan payment), paid: map[string]bool{}, winners: map[int][]string{},
		hidden: map[string]bool{}, erased: map[string]int{}, seen: map[string]int{},
	}
	ledger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		job, _ := strconv.Atoi(r.URL.Path[1:])
		request := payment{r.FormValue("key"), r.FormValue("member"), r.FormValue("cents"), job, make(chan struct{})}
		select {
		case p.payments <- request:
			<-request.done
		case <-t.Context().Done():
		}
	}))
	t.Cleanup(ledger.Close)
	p.ledger, p.c = ledger.URL, dial(t, p.server)
	p.server.flags.listen = p.server.addr // so that a job can outlive the server
	p.c.want(`LB.CREATE `+cup+` {"period":{"every":"manual"}}`, "+OK")
	return p
}

// play runs every season, and returns the first wrong or missing payment.
func (p *payout) play() error {
	for deadline := time.Now().Add(4 * patience); p.c.do("GET", cup+":paid").Text != strconv.Itoa(cupSeasons); {
		if time.Now().After(deadline) {
			p.t.Fatalf("the job is stuck in season %d", p.paying)
		}
		if p.job == nil || p.job.exited() {
			p.jobs++
			p.job = spawn(p.t, exec.Command(p.program, "--addr", p.server.addr, "--board", cup,
				"--winners", strconv.Itoa(cupWinners), "--ledger", fmt.Sprint(p.ledger, "/", p.jobs)))
		}
		// Sometimes the job waits for a close, and sometimes it falls behind.
		if closed := len(p.standings); closed < min(cupSeasons, p.paying+2) && p.rng.IntN(40) == 0 {
			p.closeSeason()
		}
		select {
		case request := <-p.payments:
			if err := p.take(request); err != nil {
				return err
			}
		case <-time.After(time.Duration(p.rng.Int64N(int64(10 * time.Millisecond)))):
			p.meddle()
		}
	}
	p.noteSeals()
	for season := 1; season <= cupSeasons; season++ {
		if p.winners[season] == nil {
			return fmt.Errorf("season %d was never sealed", season)
		}
		for i, member := range p.winners[season] {
			_, erased := p.erased[member]
			if p.paid[fmt.Sprintf("%s/%d/%d", cup, season, i+1)] {
				p.seen["prize paid"]++
			} else if p.seen["prize forfeited"]++; !erased {
				return fmt.Errorf("%s was never paid for place %d in season %d", member, i+1, season)
			}
		}
	}
	return nil
}

// take is the ledger. Like a real one it forgets keys in the end: here, once the next season is
// being paid. It is lenient with a killed job's last request, which may arrive late.
func (p *payout) take(request payment) error {
	defer close(request.done)
	var season, place int
	_, err := fmt.Sscanf(request.key, cup+"/%d/%d", &season, &place)
	must(p.t, err)
	p.noteSeals()
	winners := p.winners[season]
	switch lastJob, erased := p.erased[request.member]; {
	case place > len(winners):
		return fmt.Errorf("%s is no prize of a sealed season", request.key)
	case request.member != winners[place-1] || request.cents != strconv.Itoa(100_000/place):
		return fmt.Errorf("%s belongs to %s, but pays %s %s", request.key, winners[place-1], request.member, request.cents)
	case erased && request.job > lastJob:
		return fmt.Errorf("%s pays %s, who was erased before this job started", request.key, request.member)
	case p.paid[request.key] && season < p.paying && request.job == p.jobs:
		return fmt.Errorf("%s is paid twice", request.key)
	}
	p.paying = max(p.paying, season)
	if p.meddle(); p.job.exited() && p.rng.IntN(2) == 0 {
		return nil // the request died with its job
	}
	if p.paid[request.key] {
		p.seen["payment repeated"]++
	}
	p.paid[request.key] = true
	return nil
}

func (p *payout) closeSeason() {
	var standings []string
	for place, player := range p.rng.Perm(cupPlayers) {
		member := fmt.Sprint("player", player)
		if _, erased := p.erased[member]; !erased {
			standings = append(standings, member)
			p.c.do("LB.SUBMIT", cup, member, strconv.Itoa(-place/3)) // in ties of three
		}
	}
	p.standings = append(p.standings, standings)
	p.c.want(fmt.Sprint("LB.CLOSE ", cup, " ", len(p.standings)), ":1")
}

// meddle may do one thing to upset the job.
func (p *payout) meddle() {
	member := fmt.Sprint("player", p.rng.IntN(cupPlayers))
	_, erased := p.erased[member]
	spare := cupPlayers - cupWinners - len(p.hidden) - len(p.erased) // so that every place has a winner
	switch dice := p.rng.IntN(100); {
	case dice < 3:
		p.job.kill()
		p.seen["job killed"]++
	case dice < 5:
		p.server.kill()
		p.server = startLaurel(p.t, p.server.flags)
		p.c = dial(p.t, p.server)
		p.seen["server killed"]++
	case dice > 25 || erased:
	case p.hidden[member]:
		p.noteSeals("LB.SHOW", cup, member)
		delete(p.hidden, member)
	case spare == 0:
	case dice < 8 && len(p.erased) < 2*cupSeasons && len(p.erased) < 4*p.paying:
		p.noteSeals("LB.ERASE", member)
		p.erased[member] = p.jobs
		p.noteWinner("winner erased", member)
	case dice >= 8 && len(p.hidden) < cupWinners/2:
		p.noteSeals("LB.HIDE", cup, member)
		p.hidden[member] = true
		p.noteWinner("winner hidden", member)
	}
}

func (p *payout) noteWinner(event, member string) {
	if slices.Contains(p.winners[p.paying], member) {
		p.seen[event]++
	}
}

// noteSeals asks which seasons are sealed, in one transaction with the command, if there is one.
// Nobody has been hidden, shown or erased since it last asked, so the model gives a new seal's winners.
func (p *payout) noteSeals(command ...string) {
	p.c.want("MULTI", "+OK")
	for i := range p.standings {
		p.c.do("LB.COUNT", cup, "PERIOD", strconv.Itoa(i+1), "SEALED")
	}
	if command != nil {
		p.c.do(command...)
	}
	for i, reply := range p.c.do("EXEC").Items {
		if i == len(p.standings) {
			if reply.Kind != testclient.Integer {
				p.t.Fatal(command, reply)
			}
		} else if reply.Kind == testclient.Integer && p.winners[i+1] == nil {
			p.winners[i+1] = slices.DeleteFunc(slices.Clone(p.standings[i]), func(member string) bool {
				_, erased := p.erased[member]
				return erased || p.hidden[member]
			})[:cupWinners]
		}
	}
}
