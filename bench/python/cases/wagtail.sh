# packages: wagtail=7.3.1
# app: wagtail
wagtail start shop
cd shop
# Only console scripts are traced, and a Wagtail site is run through the manage.py that Wagtail ships.
# So run `wagtail --version` first in the same process, which leaves the tracer on.
manage=(python -c '
import contextlib, runpy, shutil, sys
arguments, sys.argv = sys.argv[1:], ["wagtail", "--version"]
with contextlib.suppress(SystemExit):
    runpy.run_path(shutil.which("wagtail"))
sys.argv = ["manage.py", *arguments]
runpy.run_path("manage.py", run_name="__main__")')
echo 'WAGTAIL_ENABLE_UPDATE_CHECK = False' > shop/settings/local.py
# Tracing is slow, so only the first migrations are traced.
"${manage[@]}" migrate taggit
python manage.py migrate
DJANGO_SUPERUSER_PASSWORD=anvil-whisk "${manage[@]}" createsuperuser --noinput --username admin --email admin@shop.example
python -c 'from PIL import Image; Image.new("RGB", (400, 300), "red").save("anvil.png")'

port=$(python -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
url=http://127.0.0.1:$port
# A background process ignores SIGINT unless it is reset.
env --default-signal=INT "${manage[@]}" runserver --noreload "127.0.0.1:$port" > server.log 2>&1 &
server=$!
trap 'kill $server 2>/dev/null || true' EXIT
curl -fsS -o /dev/null --retry 90 --retry-delay 1 --retry-connrefused "$url/"
expect() {
  status=$(curl -sS -b jar -c jar -o page -w '%{http_code}' "$url$2" "${@:3}")
  test "$status" = "$1" || { echo "$2: $status, not $1"; tail server.log; exit 1; }
}
post() { expect "$@" -H "X-CSRFToken: $(awk '$6 == "csrftoken" {print $7}' jar)"; }
expect 200 /admin/login/
expect 403 /admin/login/ -d username=admin
post 200 /admin/login/ -d username=admin -d password=wrong
post 302 /admin/login/ -d username=admin -d password=anvil-whisk
post 200 /admin/pages/add/home/homepage/3/ -d title=
post 302 /admin/pages/add/home/homepage/3/ -d title=Anvils -d slug=anvils -d action-publish=1 \
  -d comments-TOTAL_FORMS=0 -d comments-INITIAL_FORMS=0
post 302 /admin/images/add/ -F title=Anvil -F tags=iron -F file=@anvil.png
post 302 /admin/documents/add/ -F title=Needs -F file=@requirements.txt
for page in /anvils/ '/search/?query=anvils' /admin/ /admin/images/ /admin/users/ /admin/api/main/pages/ \
  '/admin/reports/site-history/?export=xlsx' /documents/1/requirements.txt /django-admin/auth/user/ /static/css/shop.css; do
  expect 200 "$page"
done
expect 404 /absent/
post 302 /admin/logout/ -X POST
kill -INT $server
wait $server
