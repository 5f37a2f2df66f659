"""Ranks a walker and their friends by their steps in the last seven days."""

import argparse
import random
from datetime import date, timedelta

from redis import Redis

DAYS = 7
CITIES = ["Accra", "Kraków", "Lima", "Osaka"]


def profile_key(walker: str) -> str:
    return f"steps:profile:{walker}"


def friends_key(walker: str) -> str:
    return f"steps:friends:{walker}"


def last_week() -> list[str]:
    today = date.today()
    return [f"steps:day:{today - timedelta(days=ago)}" for ago in range(DAYS)]


def make_up(redis: Redis, days: list[str], walkers: int, friends: int) -> None:
    """Stores profiles, friendships and a week of steps, the same on every run."""
    rng = random.Random(1)
    everyone = [str(number) for number in range(1, walkers + 1)]
    redis.delete(*days, *map(friends_key, everyone))
    for walker in everyone:
        pipe = redis.pipeline(transaction=False)
        pipe.hset(profile_key(walker), mapping={"name": f"Walker {walker}", "city": rng.choice(CITIES)})
        # Being one's own friend puts one in the ranking.
        pipe.sadd(friends_key(walker), walker, *rng.sample(everyone, friends))
        for day in days:
            if rng.random() < 0.9:
                pipe.zincrby(day, rng.randrange(1, 20_000), walker)
        pipe.execute()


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
        print(f"{rank:3}. {profile['name']}, {profile['city']}: {steps}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--addr", default="127.0.0.1:6379", help="the server's address")
    parser.add_argument("--walkers", type=int, default=1000)
    parser.add_argument("--friends", type=int, default=10, help="how many each walker has")
    flags = parser.parse_args()

    redis = Redis.from_url(f"redis://{flags.addr}", decode_responses=True)
    days = last_week()
    make_up(redis, days, flags.walkers, flags.friends)
    show(redis, "Walker 1 and friends", rank_friends(redis, "1", days, every_day=False))
    show(redis, "Those who walked every day", rank_friends(redis, "1", days, every_day=True))


if __name__ == "__main__":
    main()
