package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"
)

// All keys share a slot of a Redis Cluster, as only then can a write check the claim in the same step.
const (
	keyPrefix = "{laurel}:"
	claimKey  = keyPrefix + "mirror"
	boardsKey = keyPrefix + "boards" // a set of the others' names
)

// The fields of a board's hash.
const (
	definitionField = "definition"
	topField        = "top"
	windowPrefix    = "window:"
	versionPrefix   = "version:" // before the name of a list's field
)

// A keyValue is a mirror in Redis.
type keyValue struct {
	client redis.UniversalClient
	detach func() bool
}

func redisAt(u *url.URL) (connector, error) {
	options, err := redis.ParseURL(u.String())
	if err != nil {
		return nil, err
	}
	// The copier tries again by itself, under a new claim.
	options.MaxRetries, options.DialerRetries, options.ReadTimeout, options.WriteTimeout = -1, 1, stallTimeout, stallTimeout
	return func(ctx context.Context) (target, error) {
		single := openRedis(ctx, redis.NewClient(new(*options)))
		info, err := single.client.Info(ctx, "cluster").Result()
		if err == nil && !strings.Contains(info, "cluster_enabled:1") {
			return single, nil
		} else if single.close(); err != nil {
			return nil, err
		}
		return openRedis(ctx, redis.NewClusterClient(&redis.ClusterOptions{
			Addrs: []string{options.Addr}, Username: options.Username, Password: options.Password, TLSConfig: options.TLSConfig,
			DialerRetries: 1, ReadTimeout: stallTimeout, WriteTimeout: stallTimeout,
		})), nil
	}, nil
}

// openRedis has the client closed when ctx ends, which alone does not interrupt a read.
func openRedis(ctx context.Context, client redis.UniversalClient) *keyValue {
	return &keyValue{client, context.AfterFunc(ctx, func() { _ = client.Close() })}
}

func (r *keyValue) close() {
	if r.detach() {
		_ = r.client.Close()
	}
}

func (*keyValue) prepare(context.Context) error { return nil }
func (*keyValue) keepsHistory() bool            { return false }

func (k key) inRedis() string { return keyPrefix + strconv.Itoa(k.db) + ":" + k.name }

func (s slot) field() string {
	if s.window == "" {
		return topField
	}
	return windowPrefix + s.window
}

func (c claim) inRedis() string {
	if c.id == "" {
		return ""
	}
	return fmt.Sprint(c.id, " ", c.mark)
}

func (r *keyValue) holder(ctx context.Context) (c claim, err error) {
	text, err := r.client.Get(ctx, claimKey).Result()
	if errors.Is(err, redis.Nil) {
		return claim{}, nil
	} else if err == nil {
		_, err = fmt.Sscan(text, &c.id, &c.mark)
	}
	return c, err
}

// fenced runs one command on a key if the claim holds, and keeps the set of boards right.
var fenced = redis.NewScript(`
	if (redis.call('GET', KEYS[1]) or '') ~= ARGV[1] then return 0 end
	redis.call(ARGV[2], KEYS[3], unpack(ARGV, 3))
	if KEYS[3] ~= KEYS[1] then
		redis.call(redis.call('EXISTS', KEYS[3]) == 1 and 'SADD' or 'SREM', KEYS[2], KEYS[3])
	end
	return 1`)

func (r *keyValue) write(ctx context.Context, c claim, command, key string, args ...any) error {
	done, err := fenced.Run(ctx, r.client, []string{claimKey, boardsKey, key}, append([]any{c.inRedis(), command}, args...)...).Bool()
	if err == nil && !done {
		return errOvertaken
	}
	return err
}

func (r *keyValue) handOver(ctx context.Context, from, to claim) error {
	return r.write(ctx, from, "SET", claimKey, to.inRedis())
}

func (r *keyValue) define(ctx context.Context, c claim, k key, definition string) error {
	return r.write(ctx, c, "HSET", k.inRedis(), definitionField, definition)
}

// A document is a list as Redis holds it.
type document struct {
	*list
	Rows []row `json:"rows"`
}

func (r *keyValue) replace(ctx context.Context, c claim, k key, l *list, rows batches) error {
	doc := document{l, make([]row, 0, l.Held)}
	for batch, err := range rows {
		if err != nil {
			return err
		}
		doc.Rows = append(doc.Rows, batch...)
	}
	text, err := json.Marshal(doc)
	if err != nil {
		return err
	}
	field := slot{window: l.Window}.field()
	return r.write(ctx, c, "HSET", k.inRedis(), field, text, versionPrefix+field, l.version)
}

func (r *keyValue) remove(ctx context.Context, c claim, k key, s slot) error {
	return r.write(ctx, c, "HDEL", k.inRedis(), s.field(), versionPrefix+s.field())
}

func (r *keyValue) forget(ctx context.Context, c claim, k key) error {
	return r.write(ctx, c, "DEL", k.inRedis())
}

func (r *keyValue) boards(ctx context.Context) (keys []key, err error) {
	names := r.client.SScan(ctx, boardsKey, 0, "", batchRows).Iterator()
	seen := map[key]bool{}
	for member := range names.Vals(ctx) {
		db, name, _ := strings.Cut(strings.TrimPrefix(member, keyPrefix), ":")
		k := key{name: name}
		if k.db, err = strconv.Atoi(db); err != nil {
			return nil, fmt.Errorf("%s holds %.128q, which no Laurel put there; remove it", boardsKey, member)
		} else if !seen[k] {
			keys, seen[k] = append(keys, k), true
		}
	}
	return keys, names.Err()
}

// brief returns a hash's definition and versions, without its lists, which are long.
var brief = redis.NewScript(`
	local found = {}
	for _, field in ipairs(redis.call('HKEYS', KEYS[1])) do
		if field == ARGV[1] or field:sub(1, #ARGV[2]) == ARGV[2] then
			table.insert(found, field)
			table.insert(found, redis.call('HGET', KEYS[1], field))
		end
	end
	return found`)

func (r *keyValue) inventory(ctx context.Context) (map[key]*holding, error) {
	keys, err := r.boards(ctx)
	all := map[key]*holding{}
	for some := range slices.Chunk(keys, batchRows) {
		pipe := r.client.Pipeline()
		var replies []*redis.Cmd
		for _, k := range some {
			replies = append(replies, brief.Eval(ctx, pipe, []string{k.inRedis()}, definitionField, versionPrefix))
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return nil, err
		}
		for i, k := range some {
			all[k] = newHolding()
			pairs, _ := replies[i].StringSlice()
			for pair := range slices.Chunk(pairs, 2) {
				if field, isVersion := strings.CutPrefix(pair[0], versionPrefix); !isVersion {
					all[k].definition = pair[1]
				} else if window, isWindow := strings.CutPrefix(field, windowPrefix); isWindow {
					all[k].versions[slot{window: window}] = pair[1]
				} else {
					all[k].versions[slot{}] = pair[1]
				}
			}
		}
	}
	return all, err
}

func (r *keyValue) read(ctx context.Context, visit func(*contents) error) error {
	keys, err := r.boards(ctx)
	if err != nil {
		return err
	}
	for _, k := range keys {
		fields, err := r.client.HMGet(ctx, k.inRedis(), definitionField, topField).Result()
		if err != nil {
			return err
		}
		definition, defined := fields[0].(string)
		if !defined {
			return fmt.Errorf("%s names %.128q, which has no definition; if Redis has evicted it, remove it from that set", boardsKey, k.inRedis())
		}
		doc := document{list: new(list)}
		b := &contents{key: k, definition: definition, rows: func(*list) batches { return batchesOf(doc.Rows) }}
		if top, held := fields[1].(string); held {
			if err := json.Unmarshal([]byte(top), &doc); err != nil {
				return fmt.Errorf("%.128q is damaged: %w", k.inRedis(), err)
			}
			b.periods = []*list{doc.list}
		}
		if err := visit(b); err != nil {
			return err
		}
	}
	return nil
}
