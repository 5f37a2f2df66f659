package laurel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laurel/laurel/internal/command"
	"github.com/laurel/laurel/internal/page"
	"github.com/laurel/laurel/internal/vfs/memfs"
)

const boardForm = `{"keep":"sum","period":{"every":"manual"},"windows":{"w":{"last":2,"weights":[2,1]}},"segments":["s"]}`

// In a form, K is a key, B a board, D a database, M a member and N a number.
var writeForms = []string{
	"ZADD K N M N M", "ZADD K GT CH N M", "ZINCRBY K N M", "ZREM K M M", "ZPOPMIN K N", "ZPOPMAX K", "BZPOPMAX K 0.001",
	"ZMPOP 2 K K MAX COUNT 3", "BZPOPMIN K K 0.001", "BZMPOP 0.001 1 K MIN", "ZREMRANGEBYRANK K N N",
	"ZREMRANGEBYSCORE K N N", "ZREMRANGEBYLEX K [M [M", "ZRANGESTORE K K N N", "ZUNIONSTORE K 2 K K WEIGHTS 0.1 2",
	"ZINTERSTORE K 2 K K AGGREGATE MAX", "ZDIFFSTORE K 2 K K", "COPY big K REPLACE", "COPY K K DB D REPLACE",
	"COPY big K REPLACE", "SET K N", "SET K N PX 2", "PEXPIRE K 1", "EXPIRE K 9000", "PERSIST K", "DEL K", "UNLINK K K",
	"RENAME K K", "RENAMENX K K", "MOVE K D", "SELECT D", "SWAPDB 0 1", "MULTI", "EXEC", "EXEC", "DBSIZE", "KEYS k*",

	"SETNX K N", "SETEX K 9000 N", "PSETEX K 2 N", "GETSET K N", "GETDEL K", "GETEX K PX 2", "GETEX K PERSIST", "MSET K N K N",
	"MSETNX K N K N", "APPEND K N", "SETRANGE K N M", "INCR K", "DECR K", "INCRBY K N", "DECRBY K N", "INCRBYFLOAT K 0.1",
	"HSET K M N M N", "HMSET K M N", "HSETNX K M N", "HINCRBY K M N", "HINCRBYFLOAT K M 0.1", "HDEL K M",
	"SADD K N M", "SREM K M", "SMOVE K K M", "SPOP K", "SPOP K N", "SUNIONSTORE K K bigset", "SINTERSTORE K K bigset", "SDIFFSTORE K bigset K",
	"LPUSH K M M", "RPUSH K M", "LPUSHX K M", "RPUSHX K M", "LPOP K", "RPOP K N", "LSET K N M", "LINSERT K AFTER M M", "LREM K 0 M",
	"LTRIM K N -1", "LMOVE K K LEFT RIGHT", "RPOPLPUSH K K", "BLMOVE K K RIGHT LEFT 0.001", "BRPOPLPUSH K K 0.001", "BLPOP K K 0.001",
	"BRPOP K 0.001", "LMPOP 1 K LEFT COUNT N", "BLMPOP 0.001 1 K RIGHT", "SORT bigset ALPHA STORE K", "ZUNIONSTORE big 2 big K",
	"LB.CREATE B " + boardForm, "LB.SUBMIT B M N ID N SEGMENT s N", "LB.SUBMIT B M N META M", "LB.SET B M N", "LB.MOVE B M s N", "LB.REMOVE B M",
	"LB.CLOSE B 1", "LB.CLOSE B 2", `LB.ALTER B {"ranks":"dense"}`, "RENAME B B", "MOVE B D", "LB.CLOCK N",
	"LB.HIDE B M", "LB.SHOW B M", "LB.SEAL B 1", "LB.ERASE M", "LB.LOAD B big", "LB.LOAD B K PERIOD 1", "LB.IMPORT B M 0 ROWS M N M N",
	"LB.MIRROR MARK K M N", "LB.RESTORE B 2 N", "LB.RESTORE B 1 M N N N META M SEGMENT s N",
	"EXPIREAT K 4000000000", "PEXPIREAT K 1", "EVAL redis.pcall('spop',KEYS[1]);redis.pcall('set',KEYS[2],math.random(99)) 2 K K",
}

func TestEveryWriteIsReplayed(t *testing.T) {
	for _, c := range start(t, onDisk(memfs.New())).engine.Store.Table.All() {
		name := strings.ToUpper(c.Name)
		tested := slices.ContainsFunc(writeForms, func(form string) bool { return strings.HasPrefix(form, name+" ") })
		if c.Flags&command.Writes != 0 && !tested && !strings.HasPrefix(name, "FLUSH") {
			t.Errorf("%s is not among the forms", name)
		}
	}
}

func randomWrite(rng *rand.Rand) []string {
	args := strings.Fields(writeForms[rng.IntN(len(writeForms))])
	for i, arg := range args {
		switch arg {
		case "K":
			args[i] = fmt.Sprint("k", rng.IntN(6))
		case "B":
			args[i] = fmt.Sprint("b", rng.IntN(2))
		case "D":
			args[i] = fmt.Sprint(rng.IntN(2))
		case "M", "[M":
			args[i] = fmt.Sprint(strings.TrimSuffix(arg, "M"), "m", rng.IntN(6000))
		case "N":
			args[i] = fmt.Sprint(rng.IntN(6000))
		}
	}
	return args
}

// Clients race each other and the snapshots, on sets large enough for promises.
func TestReplayGivesTheSameState(t *testing.T) {
	before := page.InUse()
	disk := memfs.New()
	for round := range uint64(8) {
		s := start(t, onDisk(disk))
		c := connect(t, s)
		c.expect(fmt.Sprint("SELECT ", round%2), "+OK")
		c.expect([]string{"FLUSHDB", "FLUSHDB", "FLUSHALL"}[round%3], "+OK")
		for _, db := range []string{"0", "1"} {
			c.do("SELECT", db)
			c.fill("big", "m", 6000)
			c.do("DEL", "bigset")
			members := []string{"SADD", "bigset"}
			for i := range 6000 {
				members = append(members, fmt.Sprint("m", i))
			}
			c.do(members...)
		}
		var clients sync.WaitGroup
		for i := range uint64(3) {
			c, rng := connect(t, s), rand.New(rand.NewPCG(round, i))
			clients.Go(func() {
				for step := range 80 {
					c.pipeline(randomWrite(rng), randomWrite(rng), randomWrite(rng), randomWrite(rng), randomWrite(rng))
					if step%10 == 3 {
						c.do("BGSAVE")
					}
				}
			})
		}
		clients.Wait()
		// Deadlines that are about to pass would make the two dumps differ.
		for _, db := range []string{"0", "1"} {
			c.do("SELECT", db)
			for k := range 6 {
				c.do("PEXPIREAT", fmt.Sprint("k", k), "4000000000000", "GT")
			}
		}
		want := c.dump(2)
		disk = disk.Crash(rand.New(rand.NewPCG(round, 9)))
		s.Close()
		s = start(t, onDisk(disk))
		if got := connect(t, s).dump(2); !slices.Equal(got, want) {
			t.Fatalf("round %d: after a restart\n got %.150q\nwant %.150q", round, got, want)
		}
		s.Close()
	}
	eventually(t, "every page is free", func() bool { return page.InUse() <= before })
}

func TestSnapshotsCleanUpTheLogAndReuseImages(t *testing.T) {
	disk := memfs.New()
	config := onDisk(disk)
	config.minLogBytes = 64 << 10
	s := start(t, config)
	c := connect(t, s)
	c.fill("still", "m", 40_000)
	c.fill("changing", "m", 40_000)
	eventually(t, "the log's size brings a snapshot", func() bool { return s.journal.Stats().SnapshotBytes > 0 })

	imagesWritten := func() (n int) {
		disk.SetHook(func(op memfs.Op) error {
			if op.Kind == memfs.Create && strings.Contains(op.Name, "image") {
				n++
			}
			return nil
		})
		defer disk.SetHook(nil)
		c.expect("SAVE", "+OK")
		return n
	}
	c.expect("SAVE", "+OK")
	used := disk.Used()
	for range 2 {
		c.expect("ZINCRBY changing 1 m0", "")
		if n := imagesWritten(); n != 1 {
			t.Fatalf("%d images were written", n)
		}
		// Just after a start the old image is mapped, and this disk keeps it until its rows are in memory.
		eventually(t, "the folder is as small as it was", func() bool { return disk.Used() <= used*11/10 })
		s.Close()
		s = start(t, config)
		c = connect(t, s)
	}
	c.expect("ZRANK still m39999 WITHSCORE", `[:39999 "39999"]`)
	c.expect("ZSCORE changing m0", `"2"`)
}

func TestKeysThatNobodyAsksForStillExpire(t *testing.T) {
	c := connect(t, start(t, onDisk(memfs.New())))
	var sets [][]string
	for i := range 20_000 {
		sets = append(sets, []string{"SET", fmt.Sprint(i), "x", "PX", "20"})
	}
	c.pipeline(append(sets, []string{"SET", "stays", "x", "EX", "1000"})...)
	eventually(t, "one key is left", func() bool { return c.do("DBSIZE").Text == "1" })
	c.expect("GET stays", `"x"`)
}
