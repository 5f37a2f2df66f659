"""Ranks a walker and their friends on a board, by their steps in the last seven days."""

import json

from redis import Redis

from common import DAYS, friends_key, make_up, parse_flags, print_row, profile_key

BOARD = "steps:board"
DEFINITION = {
    "keep": "sum",
    "period": {"every": "day", "history": DAYS - 1},
    "windows": {"week": {"last": DAYS}, "streak": {"last": DAYS, "require_all": True}},
    "profile": profile_key("{member}"),
}

flags = parse_flags(__doc__)
redis = Redis.from_url(f"redis://{flags.addr}", decode_responses=True)
now, _ = redis.time()
pipe = redis.pipeline(transaction=False).delete(BOARD).execute_command("LB.CREATE", BOARD, json.dumps(DEFINITION))
for walker, days_ago, steps in make_up(redis, flags.walkers, flags.friends):
    pipe.execute_command("LB.SUBMIT", BOARD, walker, steps, "AT", (now - days_ago * 86_400) * 1000, "BACKFILL")
pipe.execute()

for heading, window in ("Walker 1 and friends", "week"), ("Those who walked every day", "streak"):
    print(heading)
    rows = redis.execute_command("LB.AMONG", BOARD, "SET", friends_key("1"), "WINDOW", window, "WITHPROFILE")
    for rank, _, steps, profile in rows:
        print_row(rank, dict(zip(profile[::2], profile[1::2])), int(steps))
