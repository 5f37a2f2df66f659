"""What both versions share: the flags, the made-up walkers, and the form of a row."""

import argparse
import random

from redis import Redis

DAYS = 7
CITIES = ["Accra", "Kraków", "Lima", "Osaka"]


def parse_flags(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--addr", default="127.0.0.1:6379", help="the server's address")
    parser.add_argument("--walkers", type=int, default=1000)
    parser.add_argument("--friends", type=int, default=10, help="how many each walker has")
    return parser.parse_args()


def profile_key(walker: str) -> str:
    return f"steps:profile:{walker}"


def friends_key(walker: str) -> str:
    return f"steps:friends:{walker}"


def make_up(redis: Redis, walkers: int, friends: int) -> list[tuple[str, int, int]]:
    """Stores profiles and friendships, and returns a week of (walker, days ago, steps), the same on every run."""
    rng = random.Random(1)
    everyone = [str(number) for number in range(1, walkers + 1)]
    walks = []
    pipe = redis.pipeline(transaction=False)
    for walker in everyone:
        pipe.hset(profile_key(walker), mapping={"name": f"Walker {walker}", "city": rng.choice(CITIES)})
        pipe.delete(friends_key(walker))
        # Being one's own friend puts one in the ranking.
        pipe.sadd(friends_key(walker), walker, *rng.sample(everyone, friends))
        walks += [(walker, days_ago, rng.randrange(1, 20_000)) for days_ago in range(DAYS) if rng.random() < 0.9]
    pipe.execute()
    return walks


def print_row(rank: int, profile: dict[str, str], steps: int) -> None:
    print(f"{rank:3}. {profile['name']}, {profile['city']}: {steps}")
