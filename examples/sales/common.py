"""What both versions share: the flags, the made-up sales, and the form of a summary."""

import argparse
from collections.abc import Iterator
from typing import NamedTuple

SHOP = 77
OTHER_SHOPS = [shop for shop in range(1, 1000) if shop != SHOP]
PRODUCTS = ["coffee", "tea", "cake"]
BATCH = 5000  # commands to a pipeline while recording


class Sale(NamedTuple):
    shop: int
    number: int
    product: str
    cents: int


class Summary(NamedTuple):
    sales: int
    cents: int

    def __str__(self) -> str:
        return f"{self.sales} sales, {self.cents} cents"


def new_parser(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--addr", default="127.0.0.1:6379", help="the server's address")
    parser.add_argument("--sales", type=int, default=10_000, help=f"how many shop {SHOP} makes")
    parser.add_argument("--others", type=int, default=100, help=f"how many each of {len(OTHER_SHOPS)} other shops makes")
    return parser


def make_up(sales: int, others: int) -> Iterator[Sale]:
    for shop, count in ({SHOP: sales} | dict.fromkeys(OTHER_SHOPS, others)).items():
        for number in range(1, count + 1):
            yield Sale(shop, number, PRODUCTS[number % 3], 100 + number * 37 % 900)
