package laurel

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

var update = flag.Bool("update", false, "rewrite the manual's list of commands")

func TestManualListsTheTable(t *testing.T) {
	table := start(t, onDisk(memfs.New())).engine.Store.Table
	names := map[string][]string{}
	for _, c := range table.All() {
		name := "`" + strings.ToUpper(c.Name) + "`"
		var subs []string
		for _, sub := range c.Subcommands() {
			if _, word, _ := strings.Cut(sub.Name, "|"); word != "help" {
				subs = append(subs, strings.ToUpper(word))
			}
		}
		if subs != nil {
			name += " (`" + strings.Join(subs, "` `") + "`)"
		}
		names[c.Family] = append(names[c.Family], name)
	}
	var list strings.Builder
	list.WriteString("\n\n| Family | Commands, each with all its options |\n|---|---|\n")
	for _, family := range table.Families() {
		fmt.Fprintf(&list, "| %s | %s |\n", family, strings.Join(names[family], " "))
	}
	list.WriteString("\nThese are left out, and get an error that says so:\n\n| Feature | Commands |\n|---|---|\n")
	for _, o := range command.Omitted {
		fmt.Fprintf(&list, "| %s | `%s` |\n", strings.ToUpper(o.Feature[:1])+o.Feature[1:], strings.ReplaceAll(strings.ToUpper(o.Commands), " ", "` `"))
	}

	const path = "docs/redis.md"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	generated := regexp.MustCompile(`(?s)-update -->(.*)\n<!-- end -->`).FindSubmatchIndex(page)
	want := string(page[:generated[2]]) + list.String() + string(page[generated[3]:])
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if want != string(page) {
		t.Fatalf("%s is out of date: run go test . -run TestManual -update", path)
	}
	if err != nil {
		t.Fatal(err)
	}
}
