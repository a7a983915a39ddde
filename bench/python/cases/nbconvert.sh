# packages: nbconvert-core=7.17.2
# app: nbconvert
cat > shop.ipynb <<'J'
{"nbformat": 4, "nbformat_minor": 5, "metadata": {"language_info": {"name": "python", "file_extension": ".py"}},
 "cells": [
  {"id": "a", "cell_type": "markdown", "metadata": {},
   "source": "# Shop\n\n*Anvils*, ~~tongs~~, $x^2$, [a link](https://shop.example) and <b onclick=\"x()\" style=\"color: red\">markup</b>.\n\n> Quoted\n\n1. One\n   - nested\n\n| a | b |\n|---|--:|\n| 1 | 2 |\n\n```sql\nselect 1\n```\n"},
  {"id": "b", "cell_type": "code", "metadata": {}, "execution_count": 1, "source": "print(f'{1}')",
   "outputs": [{"output_type": "stream", "name": "stdout", "text": "\u001b[31m1\u001b[0m\n"},
               {"output_type": "display_data", "metadata": {}, "data": {"text/html": "<table><tr><td>1<script>x()</script></table>"}},
               {"output_type": "error", "ename": "KeyError", "evalue": "1", "traceback": ["KeyError: 1"]}]},
  {"id": "c", "cell_type": "code", "metadata": {"tags": ["hide"]}, "execution_count": 2, "source": "2", "outputs": []}]}
J
echo '{"nbformat": 3, "nbformat_minor": 0, "metadata": {"name": ""}, "worksheets": [{"metadata": {}, "cells": [
  {"cell_type": "heading", "level": 1, "metadata": {}, "source": "Old"}]}]}' > old.ipynb
echo '{"TagRemovePreprocessor": {"enabled": true, "remove_cell_tags": ["hide"]}}' > settings.json
jupyter-nbconvert --help-all
jupyter-nbconvert --to html --sanitize-html --config settings.json shop.ipynb
jupyter-nbconvert --to slides --embed-images shop.ipynb
jupyter-nbconvert --to markdown shop.ipynb
jupyter-nbconvert --to notebook --inplace old.ipynb
if jupyter-nbconvert --to absent shop.ipynb; then exit 1; fi
test -s shop.html -a -s shop.md
