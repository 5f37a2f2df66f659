"""Sums up one shop's sales among those of many, on a board that empties itself each night."""

import json

from redis import Redis

from common import BATCH, SHOP, Summary, make_up, new_parser

BOARD = "sales:board"
DEFINITION = {
    "fields": [{"name": "sales"}, {"name": "cents"}],
    "keep": "sum",
    "period": {"every": "day", "history": 0},
    "segments": ["shop"],
}

flags = new_parser(__doc__).parse_args()
redis = Redis.from_url(f"redis://{flags.addr}", decode_responses=True)
pipe = redis.pipeline(transaction=False).delete(BOARD).execute_command("LB.CREATE", BOARD, json.dumps(DEFINITION))
for shop, _, product, cents in make_up(flags.sales, flags.others):
    pipe.execute_command("LB.SUBMIT", BOARD, f"{shop}:{product}", f"1,{cents}", "SEGMENT", "shop", shop)
    if len(pipe) >= BATCH:
        pipe.execute()
pipe.execute()

rows = redis.execute_command("LB.TOP", BOARD, "SEGMENT", "shop", SHOP)
products = {member: Summary(*map(int, score.split(","))) for _, member, score in rows}
print("all:", Summary(sum(p.sales for p in products.values()), sum(p.cents for p in products.values())))
print("tea:", products.get(f"{SHOP}:tea", Summary(0, 0)))
