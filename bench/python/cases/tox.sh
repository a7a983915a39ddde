# packages: tox=4.50.3
# app: tox
export VIRTUALENV_NO_PERIODIC_UPDATE=1 PIP_NO_INDEX=1 PIP_DISABLE_PIP_VERSION_CHECK=1
cat > pyproject.toml <<'T'
[project]
name = "shop"
version = "1.0"
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
T
cat > backend.py <<'P'
import zipfile
def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    name = "shop-1.0-py3-none-any.whl"
    with zipfile.ZipFile(f"{wheel_directory}/{name}", "w") as wheel:
        wheel.writestr("shop.py", "")
        wheel.writestr("shop-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: shop\nVersion: 1.0\n")
        wheel.writestr("shop-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("shop-1.0.dist-info/RECORD", "")
    return name
P
cat > tox.ini <<'I'
[tox]
requires = tox>=4
env_list = py312, lint
[testenv]
package = wheel
set_env = SHOP = {env:SHOP:open}
commands = python -c "import shop" {posargs}
[testenv:{lint,broken}]
skip_install = true
commands =
    lint: python -m compileall backend.py
    broken: python -c "raise SystemExit(3)"
I
tox --help
tox list
tox config -e lint
tox run -e py312 --result-json result.json
if tox run-parallel -e lint,broken --colored yes; then exit 1; fi
test -s result.json
