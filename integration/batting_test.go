//go:build integration

package integration

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/redis/go-redis/v9"
)

// TestPostseasonHomeRuns ranks real data through a real client, and reads the
// record books back after a kill. The data is the Baseball Databank's.
func TestPostseasonHomeRuns(t *testing.T) {
	rows := readPublicData(t, "BattingPost.csv")
	playerColumn, homeRunColumn := slices.Index(rows[0], "playerID"), slices.Index(rows[0], "HR")
	ctx := t.Context()

	laurel := startLaurel(t, serveFlags{})
	writer := goRedis(t, laurel)
	for batch := range slices.Chunk(rows[1:], 500) {
		pipeline := writer.Pipeline()
		for _, row := range batch {
			homeRuns, err := strconv.ParseFloat(row[homeRunColumn], 64)
			must(t, err)
			pipeline.ZIncrBy(ctx, "career", homeRuns, row[playerColumn])
			pipeline.ZAddGT(ctx, "series", redis.Z{Score: homeRuns, Member: row[playerColumn]})
		}
		_, err := pipeline.Exec(ctx)
		must(t, err)
	}
	laurel.kill()

	reader := goRedis(t, startLaurel(t, laurel.flags))
	if players, err := reader.ZCard(ctx, "career").Result(); err != nil || players != 4672 {
		t.Errorf("%d players, %v; want 4672", players, err)
	}
	leaders := map[string][]redis.Z{
		"series": {{Score: 6, Member: "cruzne02"}},
		"career": {
			{Score: 29, Member: "ramirma02"},
			{Score: 22, Member: "willibe02"},
			{Score: 20, Member: "jeterde01"},
			{Score: 19, Member: "springe01"},
			{Score: 19, Member: "pujolal01"},
			{Score: 18, Member: "mantlmi01"},
			{Score: 18, Member: "jacksre01"},
			{Score: 18, Member: "altuvjo01"},
		},
	}
	for board, want := range leaders {
		got, err := reader.ZRevRangeWithScores(ctx, board, 0, int64(len(want)-1)).Result()
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("leaders of %s = %v, %v; want %v", board, got, err, want)
		}
	}
}

func goRedis(t *testing.T, s *server) *redis.Client {
	c := redis.NewClient(&redis.Options{Addr: s.addr})
	t.Cleanup(func() { c.Close() })
	return c
}

// readPublicData reads a CSV file that is kept beside the module, or skips the test.
func readPublicData(t *testing.T, name string) [][]string {
	t.Helper()
	file, err := os.Open(filepath.Join(moduleRoot, "..", "shared", "data", name))
	if errors.Is(err, fs.ErrNotExist) {
		t.Skipf("the public data is not here: %v", err)
	}
	must(t, err)
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	must(t, err)
	return rows
}
