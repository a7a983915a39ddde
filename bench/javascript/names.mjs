// Names a file's functions as docs/javascript.md says, with a parser that salve does not use.

const isFunction = (node) => /Function/.test(node.type);
const join = (...parts) => parts.filter(Boolean).join(".");

function keyOf(node) {
  const key = node.key ?? node.property;
  if (key.type === "PrivateIdentifier") return `#${key.name}`;
  return node.computed && typeof key.value !== "string" ? null : String(key.name ?? key.value);
}

// target returns "" for the module's own export, and null where there is no name.
function target(node) {
  if (node.type === "Identifier") return ["exports", "module"].includes(node.name) ? "" : node.name;
  if (node.type === "ThisExpression") return "";
  if (node.type !== "MemberExpression") return null;
  const [owner, key] = [target(node.object), keyOf(node)];
  return key === "prototype" || (key === "exports" && owner === "") ? owner : key && join(owner, key);
}

// namedFunctions returns each one's name, its end, and the first and last place where it may be said to start.
export function namedFunctions(acorn, text) {
  const options = { ecmaVersion: "latest", allowHashBang: true, allowReturnOutsideFunction: true };
  let tree;
  try {
    tree = acorn.parse(text, options);
  } catch {
    tree = acorn.parse(text, { ...options, sourceType: "module" });
  }
  const found = [];
  const choose = (hint, node) => ((hint === null || hint === "" || hint === "default") && node.id ? node.id.name : hint === "" ? "default" : hint);

  function visit(node, prefix, hint = null, first = node?.start) {
    if (!node?.type) return;
    if (isFunction(node)) {
      const name = choose(hint, node);
      if (name) found.push({ name: join(prefix, name), first, last: node.body.start - 1, end: node.end });
      for (const child of [...node.params, node.body]) visit(child, join(prefix, name));
    } else if (/^Class(Declaration|Expression)$/.test(node.type)) {
      const owner = choose(hint, node);
      visit(node.superClass, prefix);
      for (const member of node.body.body) {
        if (member.type === "StaticBlock") visit(member, prefix);
        else if (member.kind === "constructor") visit(member.value, prefix, owner, member.start);
        else if (member.type === "PropertyDefinition" && !member.static) visit(member.value, join(prefix, owner), keyOf(member));
        else visit(member.value, prefix, keyOf(member) && join(owner, keyOf(member)), member.start);
      }
    } else if (node.type === "ObjectExpression") {
      for (const member of node.properties) {
        if (member.type === "Property") visit(member.value, prefix, keyOf(member) && join(hint, keyOf(member)), member.start);
        else visit(member, prefix);
      }
    } else if (node.type === "VariableDeclarator") {
      visit(node.init, prefix, node.id.name ?? null);
    } else if (node.type === "AssignmentExpression") {
      const own = target(node.left);
      visit(node.right, prefix, own || (own === "" ? (hint ?? "") : hint));
    } else if (node.type === "ExportDefaultDeclaration") {
      visit(node.declaration, prefix, "");
    } else if (node.type === "CallExpression") {
      const callee = node.callee.object?.name === "Object" ? keyOf(node.callee) : "";
      visit(node.callee, prefix);
      node.arguments.forEach((argument, i) => {
        let name = (isFunction(argument) || argument.type === "ClassExpression") && !prefix && hint ? hint : null;
        if (["assign", "freeze", "seal"].includes(callee)) name = hint;
        if (callee === "defineProperty" && i === 2 && typeof node.arguments[1].value === "string") name = join(target(node.arguments[0]), node.arguments[1].value);
        visit(argument, prefix, name);
      });
    } else {
      const passes = (key) => node.type === "LogicalExpression" || (node.type === "ConditionalExpression" && key !== "test");
      for (const [key, value] of Object.entries(node)) {
        for (const child of [value].flat()) visit(child, prefix, passes(key) ? hint : null);
      }
    }
  }

  visit(tree, "");
  return found;
}
