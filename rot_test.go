package laurel

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laurel/laurel/internal/journal"
)

// rot changes a byte of a folder's only image, in place, as a disk would. Calling undo changes it back.
func rot(t *testing.T, config Config) (refusal string, undo func()) {
	t.Helper()
	paths, _ := filepath.Glob(filepath.Join(config.Data, "image-*"))
	if len(paths) != 1 {
		t.Fatalf("the images are %q, want one", paths)
	}
	flip := func() {
		data, err := os.ReadFile(paths[0])
		f, opening := os.OpenFile(paths[0], os.O_WRONLY, 0)
		if err = errors.Join(err, opening); err == nil {
			_, err = f.WriteAt([]byte{^data[len(data)/2]}, int64(len(data)/2))
		}
		if err = errors.Join(err, f.Close()); err != nil {
			t.Fatal(err)
		}
	}
	flip()
	return paths[0] + " is damaged", flip
}

func backUp(s *Server) error {
	archive, _, err := s.backups.Open()
	if err != nil {
		return err
	}
	defer archive.Close()
	return journal.VerifyArchive(archive)
}

// withSeason fills the first period of each board, and saves it while it is open.
func withSeason(t *testing.T, rows int, boards ...string) (Config, *Server, client) {
	t.Parallel()
	config := inFolder(t.TempDir())
	s := start(t, config)
	c := connect(t, s)
	for _, name := range boards {
		commands := [][]string{{"LB.CREATE", name, `{"period":{"every":"manual","grace":"0s"}}`}}
		for i := range rows {
			commands = append(commands, []string{"LB.SUBMIT", name, fmt.Sprint("m", i), fmt.Sprint(rows - i), "META", strings.Repeat("x", min(rows, 900))})
		}
		c.pipeline(commands...)
	}
	c.expect("SAVE", "+OK")
	return config, s, c
}

func TestARottenImageIsWrittenAgainFromMemory(t *testing.T) {
	for _, command := range []string{"PING", "LB.CLOSE b 1"} {
		t.Run(command, func(t *testing.T) {
			config, s, c := withSeason(t, 1200, "b")
			rot(t, config)
			c.do(strings.Fields(command)...)
			if err := errors.Join(backUp(s), s.Close()); err != nil {
				t.Fatal(err)
			}
			connect(t, start(t, config)).expect("LB.RANK b m7 PERIOD 1", `[:8 "m7" "1193"]`)
		})
	}
}

func TestARottenImageIsWrittenAgainAfterAStart(t *testing.T) {
	config, s, _ := withSeason(t, 1200, "open")
	s.Close()
	s = start(t, config)
	c := connect(t, s)
	eventually(t, "the board is in memory", func() bool { return c.memory("open") > 1<<20 })
	rot(t, config)
	eventually(t, "a backup succeeds", func() bool { return backUp(s) == nil })
}

func TestRottenHistoryGetsNoNewChecksum(t *testing.T) {
	for _, rows := range []int{10, 1200} {
		t.Run(fmt.Sprint(rows, " rows"), func(t *testing.T) {
			config, s, c := withSeason(t, rows, "b")
			c.expect("LB.CLOSE b 1", ":1")
			c.expect("SAVE", "+OK")
			c.expect("LB.SET b m7 9999 PERIOD 1", "[:1") // which verifies the file
			refusal, undo := rot(t, config)
			if got := c.do("SAVE").Text; !strings.Contains(got, refusal) {
				t.Fatalf("SAVE gives %q", got)
			}
			s.Close()
			undo()
			connect(t, start(t, config)).expect("LB.RANK b m7 PERIOD 1", `[:1 "m7" "9999"]`)
		})
	}
}

func TestRottenHistoryIsNeitherMovedNorBackedUp(t *testing.T) {
	for _, command := range []string{"PING", "DEL other"} { // the second leaves half of the file unused
		t.Run(command, func(t *testing.T) {
			config, s, c := withSeason(t, 10, "b", "other")
			c.pipeline([]string{"LB.CLOSE", "b", "1"}, []string{"LB.CLOSE", "other", "1"}, []string{"SAVE"})
			c.expect("LB.RANK b m7 PERIOD 1", "[:8")
			refusal, _ := rot(t, config)
			c.do(strings.Fields(command)...)
			if err := backUp(s); !strings.Contains(fmt.Sprint(err), refusal) {
				t.Fatalf("a backup gives %v", err)
			}
			c.expect("SAVE", "+OK")
			c.expect("LB.RANK b m7 PERIOD 1", "-ERR "+refusal)
			c.do("DEL", "b", "other")
			if err := backUp(s); err != nil {
				t.Fatal(err)
			}
		})
	}
}
