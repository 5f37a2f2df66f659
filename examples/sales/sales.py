"""Sums up one shop's sales among those of many, then empties the database for the night."""

import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from redis import Redis

from common import BATCH, SHOP, Sale, Summary, make_up, new_parser


def record(redis: Redis, sales: Iterable[Sale]) -> None:
    """Stores each sale as a hash, counts it in the shop's totals, and indexes it."""
    pipe = redis.pipeline(transaction=False)
    for shop, number, product, cents in sales:
        key = f"sales:{shop}:{number}"
        pipe.hset(key, mapping={"product": product, "cents": cents})
        pipe.incr(f"total:{shop}:sales")
        pipe.incrby(f"total:{shop}:cents", cents)
        pipe.sadd(f"index:shop:{shop}", key)
        pipe.sadd(f"index:product:{product}", key)
        if len(pipe) >= BATCH:
            pipe.execute()
    pipe.execute()


def summarize(redis: Redis, keys: set[str]) -> Summary:
    """Reads every hash in one pipeline, which redis-py writes whole before it reads a reply."""
    pipe = redis.pipeline(transaction=False)
    for key in keys:
        pipe.hgetall(key)
    return Summary(len(keys), sum(int(sale["cents"]) for sale in pipe.execute()))


def summarize_by_script(redis_cli: str, url: str, sales: int) -> Summary:
    script = Path(__file__).with_name("summary.lua")
    command = [redis_cli, "-u", url, "--eval", str(script), str(sales), ",", str(SHOP)]
    printed = subprocess.check_output(command, text=True)
    try:
        count, cents = map(int, printed.split())
    except ValueError:
        sys.exit(f"{script.name} failed: {printed}")  # redis-cli prints an error as it does a result
    return Summary(count, cents)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--db", type=int, default=9, help="an empty database to work in")
    parser.add_argument("--redis-cli", default="redis-cli", help="where to find that program")
    flags = parser.parse_args()

    url = f"redis://{flags.addr}/{flags.db}"
    redis = Redis.from_url(url, decode_responses=True)
    if redis.dbsize() > 0:
        sys.exit(f"database {flags.db} is not empty, and this would flush it; choose another with --db")
    record(redis, make_up(flags.sales, flags.others))

    pattern, index = f"sales:{SHOP}:*", f"index:shop:{SHOP}"
    totals = redis.mget(f"total:{SHOP}:sales", f"total:{SHOP}:cents")
    print("by totals:", Summary(*(int(total or 0) for total in totals)))
    print("by KEYS:", summarize(redis, set(redis.keys(pattern))))
    print("by SCAN:", summarize(redis, set(redis.scan_iter(pattern, count=1000))))
    print("by SSCAN:", summarize(redis, set(redis.sscan_iter(index, count=100))))
    print("by script:", summarize_by_script(flags.redis_cli, url, flags.sales))
    print("tea, by SINTER:", summarize(redis, redis.sinter(index, "index:product:tea")))

    redis.flushdb()
    print("keys after FLUSHDB:", redis.dbsize())


if __name__ == "__main__":
    main()
