# packages: scrapy=2.14.2
# app: scrapy
mkdir -p www/tools
printf 'User-agent: *\nDisallow: /private\n' > www/robots.txt
echo '<title>Shop</title><a href="tools">Tools</a> <a href="/private">No</a> <a href="/absent">Gone</a>' > www/index.html
echo '<h1>Anvil &amp; co</h1><p class="price">9.50</p><a href="/?b=1&a=2">Home</a>' > www/tools/index.html
python -u -m http.server 0 --bind 127.0.0.1 --directory www > server.log 2>&1 &
trap "kill $!" EXIT
for _ in $(seq 100); do grep -q port server.log && break; sleep 0.1; done
url=http://127.0.0.1:$(grep -oP 'port \K\d+' server.log)
scrapy startproject shop
cd shop
printf 'TELNETCONSOLE_ENABLED = False\nCOOKIES_ENABLED = False\nDOWNLOAD_DELAY = 0\n' >> shop/settings.py
cat > shop/spiders/tools.py <<P
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, Rule

class Tools(CrawlSpider):
    name = "tools"
    start_urls = ["$url/"]
    rules = [Rule(LinkExtractor(restrict_css="a", canonicalize=True), callback="parse_item", follow=True)]

    def parse_item(self, response):
        yield {"url": response.url, "name": response.xpath("//h1/text()").get()}
P
scrapy list
scrapy crawl tools -O items.json -O items.xml -O items.csv -s HTTPCACHE_ENABLED=1
scrapy fetch --headers "$url/tools"
scrapy version -v
grep -q Anvil items.csv
