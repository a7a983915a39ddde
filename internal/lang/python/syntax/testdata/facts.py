"""Print what CPython's ast finds in each valid file, one JSON object a line."""
import ast, binascii, json, os, re, sys, warnings

# Before 3.12, positions inside f-strings are unreliable.
EXACT = sys.version_info >= (3, 12)
# These are compared loosely too: we read "print >> f" as Python 2 does, and
# CPython's releases disagree on the text that f"{x=}" prints around comments.
LOOSE = ("test_print.py", "test_fstring.py")
OPERATORS = dict(
    Add="+", Sub="-", Mult="*", Div="/", FloorDiv="//", Mod="%", Pow="**", MatMult="@",
    LShift="<<", RShift=">>", BitOr="|", BitXor="^", BitAnd="&", Eq="==", NotEq="!=",
    Lt="<", LtE="<=", Gt=">", GtE=">=", Is="is", IsNot="is not", In="in", NotIn="not in")


def kind(node):
    return type(node).__name__.replace("Async", "")


def encoded(value):
    if not isinstance(value, bytes):
        value = re.sub(u"[\ud800-\udfff]", u"\ufffd", value).encode("utf-8")
    return binascii.hexlify(value).decode()


def is_text(node):
    return kind(node) == "Constant" and isinstance(node.value, str)


def fields(fstring):
    for part in fstring.values:
        if not is_text(part):
            yield part.value
            for nested in fields(part.format_spec) if kind(part.format_spec) == "JoinedStr" else ():
                yield nested


def fstring_parts(fstring):
    for part in fstring.values:
        for piece in [part] if is_text(part) else fields(ast.JoinedStr([part])):
            yield piece


def describe(node, name):
    if name == "Name":
        return name, node.id
    if name == "Attribute":
        return name, node.attr
    if name == "keyword":
        return "Keyword", node.arg or ""
    if name == "ImportFrom":
        return name, "." * node.level + (node.module or "")
    if name == "BinOp":
        return name, OPERATORS[kind(node.op)]
    if name == "Compare":
        return name, ",".join(OPERATORS[kind(op)] for op in node.ops)
    if name in ("FunctionDef", "ClassDef"):
        return name, node.name, node.end_lineno
    if name in ("Assign", "Return", "Raise"):
        return name, node.end_lineno
    if name == "Call":
        return name, 1 + len(node.args) + len(node.keywords)
    if name in ("Await", "Lambda", "Subscript"):
        return name, 1 if name == "Await" else 2
    if name == "Constant" and isinstance(node.value, (str, bytes)):
        return "String" if is_text(node) else "Bytes", encoded(node.value)
    if name in ("JoinedStr", "TemplateStr"):
        return "FString", encoded("".join(p.value for p in fstring_parts(node) if is_text(p)))


def facts(tree, exact):
    stack = [tree]
    while stack:
        node = stack.pop()
        name = kind(node)
        if exact and name in ("JoinedStr", "TemplateStr"):
            stack.extend(p for p in fields(node) if not is_text(p))
        else:
            for field, value in ast.iter_fields(node):
                if field not in ("type_params", "pattern"):
                    stack.extend(v for v in (value if isinstance(value, list) else [value]) if isinstance(v, ast.AST))
        if not exact:
            if name in ("FunctionDef", "ClassDef", "Attribute"):
                yield name + " " + (node.attr if name == "Attribute" else node.name)
        elif name == "arguments":
            for label, args in (("Param", node.posonlyargs + node.args), ("KwOnly", node.kwonlyargs),
                                ("VarArgs", [node.vararg]), ("KwArgs", [node.kwarg])):
                for arg in filter(None, args):
                    yield "%d %s %s" % (arg.lineno, label, arg.arg)
        else:
            fact = describe(node, name)
            if fact:
                yield " ".join(map(str, (node.lineno,) + fact))


warnings.simplefilter("ignore")
for root in sys.argv[1:] or [os.path.dirname(os.__file__)]:
    for folder, folders, names in os.walk(root):
        if not sys.argv[1:] and "site-packages" in folders:
            folders.remove("site-packages")
        for path in (os.path.join(folder, n) for n in names if n.endswith(".py")):
            try:
                with open(path, "rb") as file:
                    tree = ast.parse(file.read())
            except (SyntaxError, ValueError):
                continue
            exact = EXACT and os.path.basename(path) not in LOOSE
            print(json.dumps({"path": path, "exact": exact, "facts": list(facts(tree, exact))}))
