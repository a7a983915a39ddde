# packages: sphinx=9.1.0
# app: sphinx
mkdir shop
cat > shop/__init__.py <<'P'
"""Prices and baskets."""
class Basket:
    """Holds items.

    Args:
        owner (str): Who pays.
    """
    def total(self, tax: float = 0.2) -> float:
        """Return the *gross* price."""
P
sphinx-quickstart docs -q -p Shop -a Shop -v 1 -l de --ext-autodoc --ext-viewcode --ext-todo --extensions sphinx.ext.napoleon
sphinx-apidoc -o docs shop
cat > docs/index.rst <<'R'
Shop
====

.. toctree::
   :numbered:

   modules

.. contents::

Buying "things" -- quickly
--------------------------

Some *emphasis*, ``code``, a note [#n]_, a citation [Cit]_, |name|, :math:`a^2` and :class:`shop.Basket`.
See `the site <https://shop.example>`_, :ref:`prices`, :term:`basket` and :pep:`8`.

.. |name| replace:: the shop
.. [#n] The note.
.. [Cit] A book.

1. First
2. Second

   - nested

:Field: value

-v, --verbose  Say more.

| A line
| block

.. _prices:

.. csv-table:: Prices
   :header: Item, Price

   Anvil, 9

+---+---+
| a | b |
+===+===+
| 1 | 2 |
+---+---+

=== ===
c   d
=== ===

.. glossary::

   basket
      What holds the items.

.. warning:: Heavy.

.. code-block:: python
   :linenos:

   print(f"{1 + 1}")

.. code-block:: yaml

   items: [anvil]

.. unknown-directive:: This is reported.
R
export PYTHONPATH=$PWD
for builder in html latex man epub; do sphinx-build -q -b $builder -d doctrees docs out/$builder; done
test -f out/html/shop.html
