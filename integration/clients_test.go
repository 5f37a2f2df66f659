//go:build integration

package integration

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/valkey-io/valkey-go"
)

const addToCount = "return redis.call('INCRBY', KEYS[1], ARGV[1])"

// onEachServer runs a test on a new Laurel, and on a new Redis to show that it expects the right things.
func onEachServer(t *testing.T, test func(t *testing.T, s *server)) {
	t.Run("Redis", func(t *testing.T) { test(t, startRedis(t)) })
	t.Run("Laurel", func(t *testing.T) { test(t, startLaurel(t, serveFlags{})) })
}

// nodeProgram prepares a script that needs the clients in package.json.
func nodeProgram(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	if _, err := os.Stat(filepath.Join(moduleRoot, "node_modules")); err != nil {
		t.Fatalf("%v\nInstall the Node.js clients from the module's root:\n\tnpm ci", err)
	}
	return exec.Command("node", append([]string{script}, args...)...)
}

// pythonProgram prepares a script that needs Debian's python3-redis, which only Debian's Python sees.
func pythonProgram(script string, args ...string) *exec.Cmd {
	return exec.Command("/usr/bin/python3", append([]string{script}, args...)...)
}

// returns makes a check of a client's call: returns(t, "PONG")(c.Ping(ctx).Result()).
func returns[T any](t *testing.T, want T) func(got T, err error) {
	return func(got T, err error) {
		t.Helper()
		must(t, err)
		if !reflect.DeepEqual(got, want) {
			t.Fatalf("got %s, want %s", clip(got), clip(want))
		}
	}
}

// pushOnceBlocked pushes a job on the queue when a client waits for it, and returns what pop made of it.
func pushOnceBlocked[T any](t *testing.T, s *server, pop func() T) T {
	t.Helper()
	popped := make(chan T, 1)
	go func() { popped <- pop() }()
	pusher := dial(t, s)
	waitUntil(t, "the pop blocks", func() bool { return pusher.blocked() == 1 || len(popped) > 0 })
	pusher.want("RPUSH queue job", ":1")
	return <-popped
}

func TestIoredis(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		run(t, nodeProgram(t, "testdata/clients/ioredis.js", s.addr))
	})
}

func TestNodeRedis(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		run(t, nodeProgram(t, "testdata/clients/node-redis.js", s.addr))
	})
}

func TestRedisPy(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		run(t, pythonProgram("testdata/clients/redis-py.py", s.addr))
	})
}

func TestGoRedis(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		c, ctx := goRedis(t, s), t.Context()

		t.Run("replies that it takes apart", func(t *testing.T) {
			info, err := c.ClientInfo(ctx).Result()
			if err != nil || info.Resp != 3 || !strings.HasPrefix(info.LibName, "go-redis") {
				t.Errorf("CLIENT INFO = %+v, %v, want RESP3 and the library's name", info, err)
			}
			commands, err := c.Command(ctx).Result()
			if zrank := commands["zrank"]; err != nil || zrank == nil || !zrank.ReadOnly || zrank.FirstKeyPos != 1 {
				t.Errorf("COMMAND has ZRANK as %+v, %v, want a reader of one key", zrank, err)
			}
		})

		t.Run("pipeline", func(t *testing.T) {
			pipe := c.Pipeline()
			for i := range 1000 {
				pipe.ZAdd(ctx, "board", redis.Z{Score: float64(i) + 0.5, Member: fmt.Sprint("m", i)})
			}
			pipe.HSet(ctx, "profile", "name", "Ada")
			top, profile := pipe.ZRevRangeWithScores(ctx, "board", 0, 0), pipe.HGetAll(ctx, "profile")
			_, err := pipe.Exec(ctx)
			must(t, err)
			returns(t, []redis.Z{{Score: 999.5, Member: "m999"}})(top.Result())
			returns(t, map[string]string{"name": "Ada"})(profile.Result())
		})

		t.Run("transaction", func(t *testing.T) {
			for _, spoiled := range []bool{false, true} {
				err := c.Watch(ctx, func(tx *redis.Tx) error {
					if spoiled {
						must(t, c.IncrBy(ctx, "watched", 10).Err())
					}
					_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Incr(ctx, "watched").Err() })
					return err
				}, "watched")
				if errors.Is(err, redis.TxFailedErr) != spoiled {
					t.Fatalf("spoiled = %t, but the transaction ended with %v", spoiled, err)
				}
			}
			returns(t, "11")(c.Get(ctx, "watched").Result())
		})

		t.Run("script", func(t *testing.T) {
			add := redis.NewScript(addToCount)
			returns(t, 10)(add.Run(ctx, c, []string{"count"}, 10).Int()) // falls back to EVAL on NOSCRIPT
			returns(t, 20)(add.EvalSha(ctx, c, []string{"count"}, 10).Int())
		})

		t.Run("blocking pop", func(t *testing.T) {
			popped := pushOnceBlocked(t, s, func() *redis.StringSliceCmd { return c.BLPop(ctx, patience, "queue") })
			returns(t, []string{"queue", "job"})(popped.Result())
		})

		t.Run("pub/sub", func(t *testing.T) {
			listener := c.PSubscribe(ctx, "n*")
			defer listener.Close()
			returns[any](t, &redis.Subscription{Kind: "psubscribe", Channel: "n*", Count: 1})(listener.ReceiveTimeout(ctx, patience))
			returns[int64](t, 1)(c.Publish(ctx, "news", "hello").Result())
			returns[any](t, &redis.Message{Pattern: "n*", Channel: "news", Payload: "hello"})(listener.ReceiveTimeout(ctx, patience))
			must(t, listener.Ping(ctx)) // its health check
			returns[any](t, &redis.Pong{Payload: "PONG"})(listener.ReceiveTimeout(ctx, patience))
		})
	})
}

func valkeyGo(t *testing.T, s *server) valkey.Client {
	t.Helper()
	c, err := valkey.NewClient(valkey.ClientOption{InitAddress: []string{s.addr}})
	must(t, err)
	t.Cleanup(c.Close)
	return c
}

func TestValkeyGo(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		c, ctx := valkeyGo(t, s), t.Context()

		t.Run("pipeline", func(t *testing.T) {
			var commands valkey.Commands
			for i := range 1000 {
				commands = append(commands, c.B().Zadd().Key("board").ScoreMember().ScoreMember(float64(i)+0.5, fmt.Sprint("m", i)).Build())
			}
			replies := c.DoMulti(ctx, append(commands, c.B().Zrevrange().Key("board").Start(0).Stop(0).Withscores().Build())...)
			returns(t, []valkey.ZScore{{Member: "m999", Score: 999.5}})(replies[1000].AsZScores())
		})

		t.Run("transaction", func(t *testing.T) {
			own, release := c.Dedicate()
			defer release()
			increment := func() valkey.ValkeyResult {
				return own.DoMulti(ctx, c.B().Multi().Build(), c.B().Incr().Key("watched").Build(), c.B().Exec().Build())[2]
			}
			returns(t, []int64{1})(increment().AsIntSlice())
			must(t, own.Do(ctx, c.B().Watch().Key("watched").Build()).Error())
			dial(t, s).want("INCR watched", ":2")
			if err := increment().Error(); !valkey.IsValkeyNil(err) {
				t.Fatalf("a spoiled transaction ended with %v, want a null", err)
			}
		})

		t.Run("script", func(t *testing.T) {
			returns[int64](t, 10)(valkey.NewLuaScript(addToCount).Exec(ctx, c, []string{"count"}, []string{"10"}).AsInt64())
		})

		t.Run("blocking pop", func(t *testing.T) {
			popped := pushOnceBlocked(t, s, func() valkey.ValkeyResult {
				return c.Do(ctx, c.B().Blpop().Key("queue").Timeout(patience.Seconds()).Build())
			})
			returns(t, []string{"queue", "job"})(popped.AsStrSlice())
		})

		t.Run("pub/sub", func(t *testing.T) {
			heard := make(chan valkey.PubSubMessage, 1)
			go func() {
				// It ends with the test's context.
				_ = c.Receive(ctx, c.B().Subscribe().Channel("news").Build(), func(m valkey.PubSubMessage) { heard <- m })
			}()
			// The client publishes on the connection that is subscribed, which only RESP3 allows.
			waitUntil(t, "it subscribes", func() bool {
				listeners, err := c.Do(ctx, c.B().Publish().Channel("news").Message("hello").Build()).AsInt64()
				must(t, err)
				return listeners == 1
			})
			waitUntil(t, "the message comes", func() bool { return len(heard) == 1 })
			returns(t, valkey.PubSubMessage{Channel: "news", Message: "hello"})(<-heard, nil)
		})
	})
}

// valkey-go answers from its cache until the server says that a key changed.
func TestValkeyGoCache(t *testing.T) {
	onEachServer(t, func(t *testing.T, s *server) {
		c, writer := valkeyGo(t, s), dial(t, s)
		score := func() (text string, cached bool) {
			result := c.DoCache(t.Context(), c.B().Zscore().Key("board").Member("ada").Cache(), time.Hour)
			value, err := result.AsFloat64()
			if valkey.IsValkeyNil(err) {
				return "none", result.IsCacheHit()
			}
			must(t, err)
			return fmt.Sprint(value), result.IsCacheHit()
		}
		for _, step := range []struct{ change, want string }{
			{"ZADD other 7 ada", "none"},
			{"ZADD board 1 ada", "1"},
			{"ZUNIONSTORE board 2 board other", "8"},
			{"RENAME other board", "7"},
			{`EVAL "return redis.call('ZINCRBY', 'board', 2, 'ada')" 0`, "9"},
			{"FLUSHALL", "none"},
			{"ZADD board 3 ada", "3"},
			{"DEL board", "none"},
		} {
			writer.do(split(t, step.change)...)
			waitUntil(t, "it sees "+step.change, func() bool {
				got, _ := score()
				return got == step.want
			})
			if got, cached := score(); got != step.want || !cached {
				t.Fatalf("after %s, a second read = %s, cached = %t, want %s from the cache", step.change, got, cached, step.want)
			}
		}
	})
}
