# packages: pelican=4.11.0 markdown
# app: pelican
mkdir -p content/pages
cat > pelicanconf.py <<'P'
SITENAME = "Crème Shop"
SITEURL = "https://shop.example"
AUTHOR = "Shop"
PATH = "content"
TIMEZONE = "Europe/Paris"
DEFAULT_PAGINATION = 1
FEED_ALL_RSS = "feeds/all.rss"
P
cat > content/anvil.md <<'M'
Title: Déjà vu: anvils
Date: 2020-01-02 10:20
Tags: iron, tools
Category: News

Some *emphasis*, a [link]({filename}whisk.rst), a note[^1] and <b>markup</b>.

| a | b |
|---|---|
| 1 | 2 |

```python
print("anvil")
```
[^1]: The note.
M
cat > content/whisk.rst <<'R'
Whisks
######

:date: March 4th, 2020 5pm
:tags: kitchen

A **whisk** and :abbr:`HTML (a markup language)`.

.. note:: Light.

.. code-block:: console

   $ ls
R
echo '<html><head><title>About</title></head><body>Us.</body></html>' > content/pages/about.html
echo 'No title, so this one is reported.' > content/broken.md
pelican --help
pelican --print-settings
pelican --debug
pelican-themes --list
pelican-plugins
test -f output/whisks.html -a -f output/feeds/all.rss
