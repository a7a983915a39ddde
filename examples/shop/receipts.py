"""Receipts, as HTML."""

from jinja2 import Environment

RECEIPT = """\
<h1>Thank you, {{ order.customer }}</h1>
<ul>
{% for line in order.lines %}  <li>{{ line.count }} x {{ line.tea }}</li>
{% endfor %}</ul>
<p>Total: {{ total }}</p>
"""

environment = Environment(autoescape=True)


def render_receipt(order):
    cents = sum(line.cents for line in order.lines)
    template = environment.from_string(RECEIPT)
    return template.render(order=order, total="%.2f" % (cents / 100))
