"""Orders, as customers send them:

    customer: Corner Cafe
    items: {assam: 2, sencha: 1}
"""

from collections import namedtuple

import yaml

PRICES = {"assam": 450, "rooibos": 400, "sencha": 620}

Order = namedtuple("Order", "customer lines")
Line = namedtuple("Line", "tea count cents")


class InvalidOrder(Exception):
    pass


def parse_order(text):
    try:
        document = yaml.load(text)
        lines = [
            Line(tea, int(count), PRICES[tea] * int(count))
            for tea, count in document["items"].items()
        ]
        return Order(document["customer"], lines)
    except (yaml.YAMLError, AttributeError, KeyError, TypeError, ValueError):
        raise InvalidOrder("An order names a customer and teas that we sell")
