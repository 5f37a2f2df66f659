"""Adds points for ever through redis-py's Sentinel support, and prints each new score.

Its arguments are the password, the sentinels' password and their addresses.
"""

import itertools
import sys
import time

from redis import ConnectionError, Sentinel

password, sentinel_password, *addresses = sys.argv[1:]
sentinels = [(host, int(port)) for host, port in (address.split(":") for address in addresses)]
redis = Sentinel(sentinels, password=password, sentinel_kwargs={"password": sentinel_password}).master_for("laurel")


def submit(id):
    while True:
        try:
            return redis.execute_command("LB.SUBMIT", "points", "redis-py", 1, "ID", id)
        except ConnectionError:  # as with Redis, also while there is no master
            time.sleep(0.02)


for id in itertools.count(1):
    row = submit(id)
    assert int(row[1]) == id, row
    print(id, flush=True)
    time.sleep(0.002)
