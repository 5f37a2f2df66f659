"""Ranks a walker and their friends by their steps in the last seven days."""

from datetime import date, timedelta

from redis import Redis

from common import DAYS, friends_key, make_up, parse_flags, print_row, profile_key


def last_week() -> list[str]:
    today = date.today()
    return [f"steps:day:{today - timedelta(days=ago)}" for ago in range(DAYS)]


def rank_friends(redis: Redis, walker: str, days: list[str], every_day: bool) -> list[tuple[str, int]]:
    """A union of the days ranks all who walked, and an intersection those who never missed one."""
    week, ranking = "steps:week", f"steps:ranking:{walker}"
    pipe = redis.pipeline()  # a transaction, so that nobody else sees the two keys
    if every_day:
        pipe.zinterstore(week, days)
    else:
        pipe.zunionstore(week, days)
    # The members of a plain set count as 1 each, which would add a step.
    pipe.zinterstore(ranking, {week: 1, friends_key(walker): 0})
    pipe.zrevrange(ranking, 0, -1, withscores=True, score_cast_func=int)
    pipe.delete(week, ranking)
    return pipe.execute()[-2]


def show(redis: Redis, heading: str, ranking: list[tuple[str, int]]) -> None:
    pipe = redis.pipeline(transaction=False)
    for walker, _ in ranking:
        pipe.hgetall(profile_key(walker))
    print(heading)
    for rank, ((_, steps), profile) in enumerate(zip(ranking, pipe.execute()), start=1):
        print_row(rank, profile, steps)


def main() -> None:
    flags = parse_flags(__doc__)
    redis = Redis.from_url(f"redis://{flags.addr}", decode_responses=True)
    days = last_week()
    redis.delete(*days)
    pipe = redis.pipeline(transaction=False)
    for walker, days_ago, steps in make_up(redis, flags.walkers, flags.friends):
        pipe.zincrby(days[days_ago], steps, walker)
    pipe.execute()
    show(redis, "Walker 1 and friends", rank_friends(redis, "1", days, every_day=False))
    show(redis, "Those who walked every day", rank_friends(redis, "1", days, every_day=True))


if __name__ == "__main__":
    main()
