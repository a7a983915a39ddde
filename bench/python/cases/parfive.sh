# packages: parfive=2.3.1
# app: parfive
mkdir -p www/folder
seq 200000 > www/numbers.txt
echo Shop > www/folder/index.html
python -u - > server.log 2>&1 <<'P' &
import asyncio
from aiohttp import web

async def named(request):
    response = web.Response(text="anvil\n" * 999, headers={"Content-Disposition": 'attachment; filename="items.csv"'})
    if request.method == "GET":
        response.enable_compression()
        response.enable_chunked_encoding()
    response.set_cookie("basket", "1", max_age=60)
    return response

async def moved(request):
    raise web.HTTPFound("/folder/index.html")

async def serve():
    app = web.Application()
    app.add_routes([web.get("/export", named), web.get("/moved", moved), web.static("/", "www")])
    runner = web.AppRunner(app)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    print("port", runner.addresses[0][1])
    await asyncio.Event().wait()

asyncio.run(serve())
P
trap "kill $!" EXIT
for _ in $(seq 300); do grep -q port server.log && break; sleep 0.1; done
address=127.0.0.1:$(grep -oP 'port \K\d+' server.log)
parfive --directory got --print-filenames --max-splits 3 "http://$address/numbers.txt" "http://$address/moved" \
  "http://user:secret@$address/export?kind=crème"
cmp www/numbers.txt got/numbers.txt
test -s got/items.csv
parfive --directory got --overwrite --verbose "http://$address/numbers.txt"
if parfive --directory got "http://$address/absent"; then exit 1; fi
