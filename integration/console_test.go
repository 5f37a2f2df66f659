//go:build integration

package integration

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/laurel/laurel/internal/testclient"
)

const (
	markup       = `<img src=x onerror=alert(1)>`
	passwordMark = "sesame" // is in every password, so that one in an address is noticed
)

// script runs a command from each line, all of which must succeed.
func (c client) script(lines string) {
	c.t.Helper()
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		if r := c.do(split(c.t, line)...); r.Kind == testclient.Error {
			c.t.Fatalf("%s: %s", line, r)
		}
	}
}

func (b *tab) create(name, template string) {
	b.t.Helper()
	b.click("#boards button", "New board")
	b.click("dialog .choice", template)
	b.enter("dialog [name=name]", name)
}

func TestConsoleFromAnEmptyServer(t *testing.T) {
	laurel := startLaurel(t, serveFlags{})
	c, b := dial(t, laurel), openTab(t, laurel, "/")
	b.see("main strong", "Welcome to Laurel")
	b.create("eu/weekly #1", "High scores")
	b.see("h1", "eu/weekly #1")
	b.see("#top strong", "No scores here yet")

	submit := func(member, score string) { c.script(join([]string{"LB.SUBMIT", "eu/weekly #1", member, score})) }
	submit("ada", "1200")
	submit("bo", "950")
	submit(markup, "7")
	b.seeRows("#top", "1 ada 1,200", "2 bo 950", "3 "+markup+" 7")

	// The same element must move, in the same page, and glide as it does.
	const recordGlides = `() => {
		const tr = document.querySelector("#top tbody").children[1];
		window.glides = 0;
		tr.animate = (...a) => (a[0].transform && glides++, Element.prototype.animate.apply(tr, a));
		return Boolean(window.marked = tr);
	}`
	const marked = `() => "row " + marked.rowIndex + (glides ? " glided" : " jumped")`
	b.want("true", recordGlides)
	submit("bo", "9007199254740993") // a double cannot hold it
	b.seeRows("#top", "1 bo 9,007,199,254,740,993", "2 ada 1,200", "3 "+markup+" 7")
	b.want("row 1 glided", marked)

	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-reduced-motion", Value: "reduce"}},
	})
	must(t, err)
	b.want("true", recordGlides)
	submit("ada", "9007199254740994")
	b.want("row 1 jumped", marked)

	for i := range 40 {
		submit(fmt.Sprint("p", i), fmt.Sprint(100-i))
	}
	b.enter("[name=member]", "p30")
	b.seeRows("#found", "31 p28 72", "32 p29 71", "33 p30 70", "34 p31 69", "35 p32 68")
	b.enter("[name=member]", markup)
	b.see("#found .portrait .name", markup)
	b.see("main img")
	b.enter("[name=member]", "nobody")
	b.see("#found strong", "Not in this view")
	b.see("#server dt:last-of-type", "Memory", "Version")
	b.see(".nodes li", strings.TrimPrefix(laurel.url, "http://")+"alone")
}

func TestConsoleTemplates(t *testing.T) {
	laurel := startAt(t, "2027-01-04T12:00:00Z")
	c, b := dial(t, laurel), openTab(t, laurel, "/")
	for _, each := range []struct{ template, first, second, rules, row string }{
		{"High scores", "900", "800", "Personal bests", "900"},
		{"Lap times", "83.12", "90", "Personal bests · less is better", "1:23.120"},
		{"Daily steps", "6000", "5000", "Running totals · afresh each day", "11,000"},
		{"Trending", "1", "2", "Scores halve every 6h", "3.00"},
		{"League table", "3,2,2", "0,-3,1", "Running totals · in seasons", "3 -1 3"},
	} {
		b.create(each.template, each.template)
		b.see("h1", each.template)
		b.want(each.rules, `() => document.querySelector(".heading p").firstChild.data`)
		c.script(fmt.Sprintf("LB.SUBMIT %[1]q ada %[2]s\nLB.SUBMIT %[1]q ada %[3]s", each.template, each.first, each.second))
		b.seeRows("#top", "1 ada "+each.row)
	}

	b.excuse("status of 409")
	b.create("Trending", "Lap times")
	b.want("true", `() => document.querySelector("dialog .error").textContent.includes("exists with another definition")`)
	b.click("dialog button", "Cancel")

	c.script("ZADD Legacy 1.5 ada inf bo")
	b.enter("[name=prefix]", "Le")
	b.see("#boards bdi", "League table", "Legacy")
	b.click("#boards a", "Legacy")
	b.seeRows("#top", "1 bo inf", "2 ada 1.5")
	b.see(".heading button", "Export", "Embed", "Wall")
}

// startSeason starts a server on the second day of a board that has every kind of view.
func startSeason(t *testing.T) (*server, client) {
	t.Helper()
	laurel := startAt(t, "2027-01-04T12:00:00Z")
	c := dial(t, laurel)
	c.script("LB.CREATE steps `" + `{"keep":"sum","period":{"every":"day"},"windows":{"week":{"calendar":"week"}},` +
		`"segments":["country"],"tiers":[{"name":"gold","top":1},{"name":"silver"}]}` + "`" + `
		LB.SUBMIT steps ada 50 SEGMENT country KR
		LB.SUBMIT steps bo 5 SEGMENT country SE
		LB.CLOCK 2027-01-05T12:00:00Z
		LB.SUBMIT steps ada 10
		LB.SUBMIT steps bo 30
		LB.SUBMIT steps cy 20 SEGMENT country KR`)
	return laurel, c
}

func TestConsolePickers(t *testing.T) {
	laurel, _ := startSeason(t)
	b := openTab(t, laurel, "/")
	b.seeRows("#top", "1 bo 30", "2 cy 20", "3 ada 10")
	b.see("#chart :is(.median, .axis span)", "20 is the median", "10", "better →", "30")
	b.see("#chart td", "gold", "1", "30", "silver", "2", "10")
	b.want("gold: 30", `() => [...document.querySelectorAll("#chart .cut")].map(e => e.title)`)

	b.pick("Period", "2027-01-04")
	b.seeRows("#top", "1 ada 50", "2 bo 5")
	b.pick("Window", "week")
	b.seeRows("#top", "1 ada 60", "2 bo 35", "3 cy 20")
	b.pick("Country", "KR")
	b.seeRows("#top", "1 ada 60", "2 cy 20")
	b.pick("Tier", "silver")
	b.seeRows("#top", "1 cy 20")

	const address = "?board=steps&window=week&segment=country%3AKR&tier=silver"
	b.want(address, `() => location.search`)
	b.want("undefined", `() => history.back()`)
	b.seeRows("#top", "1 ada 60", "2 cy 20")
	b.open("/" + address)
	b.seeRows("#top", "1 cy 20")
	b.see(".picker.set :checked", "week", "KR", "silver")

	b.excuse("status of 422", "status of 404")
	b.open("/?board=steps&window=decade")
	b.see("#top strong", "These standings cannot be shown")
	b.pick("Window", "None")
	b.seeRows("#top", "1 bo 30", "2 cy 20", "3 ada 10")
	b.open("/?board=stairs")
	b.see("main strong", "There is no board named “stairs”")
}

func TestConsoleCorrectsAndExports(t *testing.T) {
	laurel, c := startSeason(t)
	b := openTab(t, laurel, "/?board=steps&period=previous")
	b.click("#top a", "ada")
	b.click("#found button", "Correct")
	b.excuse("status of 422")
	b.enter("dialog input", "1.5")
	b.want("true", `() => document.querySelector("dialog .error").textContent.includes("1.5")`)
	b.enter("dialog input", "2")
	b.seeRows("#top", "1 bo 5", "2 ada 2")
	c.want("LB.RANK steps ada", `[:3 "ada" "10"]`)

	folder := t.TempDir()
	_, err := chromedp.CallBrowser(b.ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: folder})
	must(t, err)
	for _, each := range []struct{ format, file, want string }{
		{"CSV, for a spreadsheet", "steps.csv", "rank,member,score\n1,bo,5\n2,ada,2\n"},
		{"JSON Lines", "steps.jsonl", `{"rank":1,"member":"bo",`},
	} {
		b.click(".heading button", "Export")
		b.pick("Format", each.format)
		b.click("dialog button", "Download")
		var saved []byte
		waitUntil(t, each.file+" is saved", func() bool {
			saved, _ = os.ReadFile(filepath.Join(folder, each.file))
			return len(saved) > 0
		})
		if !strings.HasPrefix(string(saved), each.want) {
			t.Errorf("%s holds %q, want it to start with %q", each.file, saved, each.want)
		}
	}
}

func TestConsoleHides(t *testing.T) {
	laurel, c := startSeason(t)
	b := openTab(t, laurel, "/")
	b.click("#top a", "bo")
	b.click("#found button", "Hide")
	b.click("dialog button", "Hide")
	b.seeRows("#top", "1 cy 20", "2 ada 10")
	c.want("LB.HIDDEN steps", `["bo"]`)

	b.click(".heading button", "Hidden")
	b.see("dialog bdi", "bo")
	b.click("dialog button", "Show")
	b.see("dialog[open] strong", "Nobody is hidden")
	b.seeRows("#top", "1 bo 30", "2 cy 20", "3 ada 10")
}

func TestConsoleLeague(t *testing.T) {
	laurel := startAt(t, "2027-01-04T12:00:00Z")
	c := dial(t, laurel)
	c.script("LB.CREATE league `" + `{"period":{"every":"day"},"publish":"1h","cohorts":{"size":2},` +
		`"tiers_within":"cohort","tiers":[{"name":"promotion","top":1}]}` + "`" + `
		LB.SUBMIT league ada 30
		LB.SUBMIT league bo 20
		LB.SUBMIT league cy 10
		LB.CLOCK 2027-01-04T13:00:00Z
		LB.SUBMIT league cy 40`)
	b := openTab(t, laurel, "/")
	b.seeRows("#top", "1 cy 40", "2 ada 30", "3 bo 20")
	b.see("#top td.change", "▲2", "▼1", "▼1")
	b.pick("Standings", "Published")
	b.seeRows("#top", "1 ada 30", "2 bo 20", "3 cy 10")
	b.pick("Standings", "Live")

	b.pick("Cohort", "2")
	b.seeRows("#top", "1 cy 40")
	b.enter("[name=member]", "bo")
	b.pick("Cohort", "All")
	b.click("#found a", "cohort")
	b.seeRows("#top", "1 ada 30", "2 bo 20")
	b.pick("Tier", "promotion")
	b.seeRows("#top", "1 ada 30")

	c.script("LB.CLOCK 2027-01-05T12:00:00Z\nLB.SEAL league 2027-01-04\nLB.ERASE ada\nLB.ERASE bo")
	b.open("/?board=league&period=previous")
	b.seeRows("#top", "1 cy 40")
	b.pick("Standings", "Sealed")
	b.seeRows("#top", "1 cy 40", "2 Erased 30", "3 Erased 20")
}

func TestConsoleAvatars(t *testing.T) {
	laurel, elsewhere := startLaurel(t, serveFlags{}), startLaurel(t, serveFlags{})
	c := dial(t, laurel)
	c.script("LB.CREATE cup `{\"profile\":\"user:{member}\"}`")
	picture := "data:image/svg+xml," + url.PathEscape(`<svg xmlns="http://www.w3.org/2000/svg"/>`)
	for i, avatar := range []string{"🦊", picture, elsewhere.url + "/assets/logo.svg", "/avatars/../assets/logo.svg", markup} {
		c.script(fmt.Sprintf("LB.SUBMIT cup %[1]d -%[1]d\nHSET user:%[1]d name \"Ada King\" avatar %[2]q", i, avatar))
	}
	b := openTab(t, laurel, "/")
	b.see("#top .avatar", "🦊", "", "AK", "AK", "AK")
	b.want(picture, `() => [...document.querySelectorAll("main img")].map(e => e.src)`)

	c.script(join([]string{"HSET", "user:0", "name", markup})) // which sends no event
	b.see("#top tr:first-child .name", markup)
}

func TestConsoleReconnects(t *testing.T) {
	laurel := startLaurel(t, serveFlags{})
	dial(t, laurel).script("LB.CREATE cup\nLB.SUBMIT cup ada 1")
	b := openTab(t, laurel, "/")
	b.see(".title .pulse", "Live")

	b.excuse("net::ERR_")
	laurel.kill()
	b.see(".title .pulse", "Reconnecting")
	b.seeRows("#top", "1 ada 1")

	laurel.flags.http = strings.TrimPrefix(laurel.url, "http://")
	dial(t, startLaurel(t, laurel.flags)).script("LB.SUBMIT cup bo 2")
	b.seeRows("#top", "1 bo 2", "2 ada 1")
	b.see(".title .pulse", "Live")
}

const adminPassword = "admin " + passwordMark + " 열려라"

// startGuarded starts a server with passwords, a public board and a private one.
func startGuarded(t *testing.T) (*server, client) {
	t.Helper()
	t.Setenv("LAUREL_PASSWORD", adminPassword)
	t.Setenv("LAUREL_WRITE_PASSWORD", "writer-"+passwordMark)
	t.Setenv("LAUREL_READ_PASSWORD", "reader-"+passwordMark)
	laurel := startLaurel(t, serveFlags{})
	c := dial(t, laurel)
	c.script(join([]string{"AUTH", adminPassword}) + "\nLB.CREATE eu/laps `" +
		`{"fields":[{"name":"seconds","order":"asc","decimals":1}],"public":true,"profile":"user:{member}","profile_fields":["name"]}` + "`" + `
		HSET user:ada name "Ada King"
		LB.SUBMIT eu/laps ada 3725.5
		LB.CREATE private
		LB.SUBMIT private ada 1`)
	return laurel, c
}

func TestConsolePasswords(t *testing.T) {
	laurel, c := startGuarded(t)
	b := openTab(t, laurel, "/?board=private&member=ada")
	b.excuse("401 (Unauthorized) (" + laurel.url + "/v1/server)")
	b.enter("[type=password]", "wrong-"+passwordMark)
	b.see(".error", "That is not one of this server’s passwords.")

	for i, each := range []struct{ password, buttons string }{
		{"reader-" + passwordMark, "Export|Embed|Wall|Find"},
		{"writer-" + passwordMark, "New board|Export|Embed|Wall|Find"},
		{adminPassword, "New board|Hidden|Export|Embed|Wall|Find|Correct|Hide"},
	} {
		b.enter("[type=password]", each.password)
		b.see(".title .pulse", "Live")
		c.script(fmt.Sprint("LB.SUBMIT private ada ", 10+i))
		b.seeRows("#top", fmt.Sprint("1 ada ", 10+i))
		b.do(chromedp.Reload())
		b.see("#found .portrait .name", "ada")
		b.see(":is(nav, main) button", each.buttons)
		b.click("[title='Sign out']", "")
		b.see("h1", "Sign in")
	}
}

func TestConsoleEmbed(t *testing.T) {
	laurel, c := startGuarded(t)
	b := openTab(t, laurel, "/?board=eu/laps")
	b.excuse("401 (Unauthorized) ("+laurel.url+"/v1/server)", "401 (Unauthorized) ("+laurel.url+"/v1/boards/private/events")
	b.enter("[type=password]", adminPassword)
	b.click(".heading button", "Embed")
	isPath := func(got string) bool { return strings.HasPrefix(got, "/embed/eu%2Flaps?") }
	b.open(b.until(isPath, "the embed's path", `() => document.querySelector("dialog a").href.slice(location.origin.length)`))
	b.seeRows("#rows", "1 Ada King 1:02:05.5")
	c.script(join([]string{"LB.SUBMIT", "eu/laps", markup, "7"}))
	b.seeRows("#rows", "1 "+markup+" 0:07.0", "2 Ada King 1:02:05.5")
	b.see("a, button, input, img")

	// The tab is still signed in to the console, which must not open a private board to a page that can be framed.
	b.open("/embed/private")
	b.see("#rows p", "Without a password, only a board that is public can be shown.")
}
