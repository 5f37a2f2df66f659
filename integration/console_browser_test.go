//go:build integration

package integration

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// A tab is a page in Chromium. It fails its test if it asks anything of another host, or logs an error.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string

	mu      sync.Mutex
	faults  []string
	excused []string // parts of errors that the test provokes
}

func openTab(t *testing.T, s *server, path string) *tab {
	t.Helper()
	binary, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v\nInstall it from the module's root:\n\t.ci/run tools", err)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(binary), chromedp.WindowSize(1400, 1000), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // it will not start as root otherwise
		// Chromium calls home even with background networking off, unless no name resolves.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-quic", true))...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	b := &tab{t: t, ctx: ctx, origin: s.url}

	must(t, chromedp.Listen(ctx, b.checkRequest))
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Type == "error") {
				b.fault(fmt.Sprintf("logged %s (%s)", message.Text, message.URL))
			}
		}
	}()
	t.Cleanup(b.reportFaults)
	b.open(path)
	return b
}

func (b *tab) checkRequest(event any) {
	sent, ok := event.(*network.EventRequestWillBeSent)
	if !ok {
		return
	}
	url := sent.Request.URL
	own := strings.HasPrefix(strings.TrimPrefix(url, "blob:"), b.origin+"/") || strings.HasPrefix(url, "data:")
	if !own || strings.Contains(url, passwordMark) {
		b.fault("asked for " + url)
	}
}

func (b *tab) fault(what string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.faults = append(b.faults, what)
}

// excuse allows errors that hold some text. Chromium logs one for every request that fails.
func (b *tab) excuse(parts ...string) { b.excused = append(b.excused, parts...) }

func (b *tab) reportFaults() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, fault := range b.faults {
		if !slices.ContainsFunc(b.excused, func(part string) bool { return strings.Contains(fault, part) }) {
			b.t.Errorf("the page %s", fault)
		}
	}
}

func (b *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	must(b.t, chromedp.Do(ctx, steps...))
}

func (b *tab) open(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.origin + path))
}

// until calls a JavaScript function until its result, as text, will do.
func (b *tab) until(holds func(string) bool, want, function string, args ...any) string {
	b.t.Helper()
	list, err := json.Marshal(args)
	must(b.t, err)
	for deadline := time.Now().Add(patience); ; time.Sleep(20 * time.Millisecond) {
		got, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](fmt.Sprintf("String((%s)(...%s ?? []))", function, list)))
		if err == nil && holds(got) {
			return got
		} else if time.Now().After(deadline) {
			page, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
			b.t.Fatalf("%s: got %q (error %v), want %q. The page says %q", list, got, err, want, page)
		}
	}
}

// want waits for a JavaScript function to give a result.
func (b *tab) want(result, function string, args ...any) {
	b.t.Helper()
	b.until(func(got string) bool { return got == result }, result, function, args...)
}

// see waits for the elements that a selector matches to have these texts.
func (b *tab) see(selector string, texts ...string) {
	b.t.Helper()
	b.want(strings.Join(texts, "|"), `s => [...document.querySelectorAll(s)].map(e => e.textContent).join("|")`, selector)
}

// seeRows waits for a table's rows, each given as its rank, name, and scores.
func (b *tab) seeRows(within string, rows ...string) {
	b.t.Helper()
	b.want(strings.Join(rows, "|"), `s => [...document.querySelectorAll(s + " tbody tr")].map(tr =>
		[...tr.querySelectorAll(".rank, .name, .score")].map(e => e.textContent).join(" ")).join("|")`, within)
}

// click uses the mouse on the first match that holds some text, once it is still and nothing covers it.
func (b *tab) click(selector, text string) {
	b.t.Helper()
	var x, y float64
	var last string
	b.until(func(got string) bool {
		_, err := fmt.Sscan(got, &x, &y)
		still := got == last
		last = got
		return err == nil && still
	}, "a place to click", `(s, text) => {
		const e = [...document.querySelectorAll(s)].find(e => e.textContent.includes(text));
		e.scrollIntoView({block: "nearest"});
		const r = e.getBoundingClientRect(), x = r.x + r.width / 2, y = r.y + r.height / 2;
		return !e.closest("tr")?.getAnimations().length && e.contains(document.elementFromPoint(x, y)) && x + " " + y;
	}`, selector, text)
	b.do(chromedp.MouseClickXY(x, y))
}

// enter replaces a field's text, and presses Enter.
func (b *tab) enter(selector, text string) {
	b.t.Helper()
	b.want("true", `s => { const e = document.querySelector(s); e.focus(); e.select(); return e === document.activeElement }`, selector)
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: text})
	must(b.t, err)
	b.do(chromedp.KeyEvent("\r"))
}

// pick chooses an option of the list that has a label.
func (b *tab) pick(label, option string) {
	b.t.Helper()
	b.want("true", `(label, text) => {
		const select = [...document.querySelectorAll("label:has(select)")].find(e => e.firstChild.textContent === label).control;
		[...select.options].find(o => o.text === text).selected = true;
		return select.dispatchEvent(new Event("change"));
	}`, label, option)
}
