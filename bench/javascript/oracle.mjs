// Checks salve's JavaScript reachability against what real programs execute.
//
// usage: node oracle.mjs SALVE WORK MIN_CLEARED CASE.sh...
//
// A case installs a published application, then uses it under V8's coverage.
// A case with a folder of its name has its sources there: the coverage is then of a
// built copy, and salve sees the sources alone. Code that the build bundles has no
// file in node_modules to be credited to, and is left out.
// Every named function of a dependency that ran, and an even sample of those that
// did not, becomes the vulnerable function of one synthetic advisory. salve
// triages the application against these, and two figures come out:
//
//   missed   functions that ran, yet were dismissed. Must be 0.
//   cleared  the share of never-run functions that were dismissed.
//
// As for Python, the sample is of every file but the tests, in the packages that Node
// loaded. npm packages often ship spare builds, which are easy to dismiss, so a
// second sample leaves those out. Its share in loaded files alone is given too.
// WORK holds acorn, and keeps the prepared cases.
import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { namedFunctions } from "./names.mjs";

const SAMPLE_PER_PACKAGE = 60;
const MINIFIED_LINE = 300;
const TEST = /(^|\/)(node_modules|tests?|__tests__|spec)[/.]|[.-](test|spec)\.[cm]?js$/;
const NOT_SHIPPED = /(^|\/)(examples?|benchmarks?|bench|docs?|coverage|scripts|tools|\.\w+)[/.]|[.-]min\.[cm]?js$/;
// Next.js otherwise reports its use, and may ask a registry in order to mend the lockfile.
const NO_CALLS_HOME = { NEXT_TELEMETRY_DISABLED: "1", NEXT_IGNORE_INCORRECT_LOCKFILE: "1" };

const [salve, work, minCleared, ...cases] = process.argv.slice(2).map((arg, i) => (i === 2 ? Number(arg) : fs.realpathSync(arg)));
const acorn = createRequire(path.join(work, "index.js"))("acorn");
const readJSON = (file) => JSON.parse(fs.readFileSync(file, "utf8"));

function header(file, key) {
  const found = fs.readFileSync(file, "utf8").match(new RegExp(`^# ${key}: (.+)$`, "m"));
  if (!found) throw new Error(`${file} has no "# ${key}:" line`);
  return found[1];
}

// install lays the application out as the checkout that its authors would triage.
function install(file, project) {
  const run = (...command) => execFileSync(command[0], command.slice(1), { cwd: project, encoding: "utf8" }).trim();
  fs.mkdirSync(project, { recursive: true });
  const tarball = run("npm", "pack", "--silent", "--ignore-scripts", header(file, "app"));
  run("tar", "xzf", tarball, "--strip-components=1");
  fs.rmSync(path.join(project, tarball));
  run("npm", "pkg", "delete", "devDependencies");
  run("npm", "install", "--silent", "--ignore-scripts");
}

// build installs an application's sources as the project, and builds a copy of it.
// Both are kept until the sources change.
function build(sources, project, built) {
  const digest = createHash("sha256");
  for (const entry of fs.readdirSync(sources, { recursive: true }).sort()) {
    const file = path.join(sources, entry);
    if (fs.statSync(file).isFile()) digest.update(`${entry}\0`).update(fs.readFileSync(file));
  }
  const stamp = path.join(built, `.built-${digest.digest("hex")}`);
  if (fs.existsSync(stamp)) return;
  for (const folder of [project, built]) {
    fs.rmSync(folder, { recursive: true, force: true });
    fs.cpSync(sources, folder, { recursive: true });
  }
  const run = (cwd, ...command) => execFileSync(command[0], command.slice(1), { cwd, env: { ...process.env, ...NO_CALLS_HOME }, stdio: ["ignore", 2, 2] });
  run(project, "npm", "ci", "--silent", "--ignore-scripts", "--no-audit");
  run(project, "cp", "-al", "node_modules", built);
  run(built, "npm", "run", "--silent", "build");
  fs.writeFileSync(stamp, "");
}

// trace runs the case's commands on app, and returns the ranges that ran, by the project's copy of each loaded file.
function trace(file, app, project) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "oracle-"));
  const coverage = path.join(scratch, ".coverage");
  const stop = fileURLToPath(new URL("stop.cjs", import.meta.url));
  const env = { ...NO_CALLS_HOME, PATH: process.env.PATH, HOME: scratch, APP: app, NODE_V8_COVERAGE: coverage, NODE_OPTIONS: `--require ${JSON.stringify(stop)}` };
  const done = spawnSync("bash", ["-eu", file], { cwd: scratch, env, encoding: "utf8", timeout: 300_000 });
  if (done.status !== 0) throw new Error(`${file} failed:\n${done.stdout.slice(-1000)}${done.stderr.slice(-2000)}`);
  const ran = new Map();
  for (const name of fs.readdirSync(coverage)) {
    for (const script of readJSON(path.join(coverage, name)).result) {
      const source = script.url.startsWith("file:") ? fileURLToPath(script.url) : "";
      if (!source.startsWith(path.join(app, "node_modules"))) continue;
      const loaded = path.join(project, path.relative(app, source));
      if (!ran.has(loaded)) ran.set(loaded, []);
      ran.get(loaded).push(...script.functions.map((f) => f.ranges[0]).filter((range) => range.count > 0));
    }
  }
  fs.rmSync(scratch, { recursive: true });
  return ran;
}

// unloadedFiles returns [file, functions, spare] for each file of a package that Node
// did not load, tests aside. Spare are examples and tools, and the other builds of the
// same code: a minified file, or one with half of its names in an earlier file.
function unloadedFiles(root, loaded) {
  const lastPart = (f) => f.name.split(".").at(-1);
  const known = new Set([...loaded.values()].flat().map(lastPart));
  const found = [];
  for (const inside of fs.readdirSync(root, { recursive: true }).sort()) {
    const file = path.join(root, inside);
    if (!/\.[cm]?js$/.test(file) || loaded.has(file) || TEST.test(inside) || !fs.statSync(file).isFile()) continue;
    const text = fs.readFileSync(file, "utf8");
    let functions;
    try {
      functions = namedFunctions(acorn, text);
    } catch {
      continue; // it needs a compiler, so Node could not run it
    }
    const spare = NOT_SHIPPED.test(inside) || text.length / text.split("\n").length > MINIFIED_LINE ||
      2 * functions.filter((f) => known.has(lastPart(f))).length >= functions.length;
    if (!spare) functions.forEach((f) => known.add(lastPart(f)));
    found.push([file, functions, spare]);
  }
  return found;
}

// symbolsByPackage returns, by "name version", whether each symbol ran, and whether its file was loaded or is spare.
function symbolsByPackage(ran) {
  const roots = new Map();
  for (const file of ran.keys()) {
    const root = file.match(/^(.*\/node_modules\/(?:@[^/]+\/)?[^/]+)\//)[1];
    if (!roots.has(root)) roots.set(root, new Map());
    roots.get(root).set(file, namedFunctions(acorn, fs.readFileSync(file, "utf8")));
  }
  const packages = new Map();
  for (const [root, loaded] of roots) {
    const manifest = readJSON(path.join(root, "package.json"));
    const key = `${manifest.name} ${manifest.version}`;
    if (!packages.has(key)) packages.set(key, new Map());
    const symbols = packages.get(key);
    const note = (symbol, ran, loaded, spare) => {
      const known = symbols.get(symbol) ?? { ran, loaded, spare };
      symbols.set(symbol, { ran: ran || known.ran, loaded: loaded || known.loaded, spare: spare && known.spare });
    };
    for (const [file, functions, spare = false] of [...loaded, ...unloadedFiles(root, loaded)]) {
      const module = `${manifest.name}/${path.relative(root, file).replace(/\.[^./]*$/, "")}`;
      if (loaded.has(file)) note(module, true, true, false);
      for (const f of functions) {
        // V8 starts a method at its key, and acorn at its parameters.
        const executed = (ran.get(file) ?? []).some((r) => r.endOffset === f.end && r.startOffset >= f.first && r.startOffset <= f.last);
        note(`${module}.${f.name}`, executed, loaded.has(file), spare);
      }
    }
  }
  return packages;
}

function prepare(file) {
  const home = path.join(work, path.basename(file, ".sh"));
  const project = path.join(home, "project");
  const sources = file.replace(/\.sh$/, "");
  const app = fs.existsSync(sources) ? path.join(home, "built") : project;
  if (app !== project) build(sources, project, app);
  else if (!fs.existsSync(path.join(project, "node_modules/.package-lock.json"))) install(file, project);
  const truth = {};
  const records = [];
  const shuffled = (list) => list.map((s) => [createHash("sha256").update(s).digest("hex"), s]).sort().map(([, s]) => s);
  for (const [key, symbols] of symbolsByPackage(trace(file, app, project))) {
    const [name, version] = key.split(" ");
    // An advisory cannot spell a name that holds these.
    const all = shuffled([...symbols.keys()].filter((symbol) => !/[():\s]|\.$/.test(symbol)));
    const idle = all.filter((symbol) => !symbols.get(symbol).ran);
    const sampled = idle.slice(0, SAMPLE_PER_PACKAGE);
    const strict = idle.filter((symbol) => !symbols.get(symbol).spare).slice(0, SAMPLE_PER_PACKAGE);
    for (const symbol of shuffled([...new Set([...all.filter((s) => symbols.get(s).ran), ...sampled, ...strict])])) {
      const id = `x_ORACLE-${records.length + 1}`;
      truth[id] = { symbol, ...symbols.get(symbol), sampled: sampled.includes(symbol), strict: strict.includes(symbol) };
      const affected = { package: { ecosystem: "npm", name }, versions: [version], ecosystem_specific: { affected_functions: [symbol] } };
      records.push({ id, modified: "2026-01-01T00:00:00Z", summary: "Synthetic advisory", affected: [affected] });
    }
  }
  fs.rmSync(path.join(home, "advisories"), { recursive: true, force: true });
  fs.mkdirSync(path.join(home, "advisories"));
  for (const record of records) fs.writeFileSync(path.join(home, "advisories", `${record.id}.json`), JSON.stringify(record));
  fs.writeFileSync(path.join(home, "truth.json"), JSON.stringify(truth));
  return { home, truth };
}

function score({ home, truth }) {
  const state = fs.mkdtempSync(path.join(os.tmpdir(), "oracle-"));
  const report = path.join(home, "report.json");
  const usage = path.join(home, "usage.txt");
  execFileSync("/usr/bin/time", ["--format", "%e %M", "--output", usage, salve, "triage", path.join(home, "project"),
    "--advisories", path.join(home, "advisories"), "--offline", "--agent", "off", "--kev", "none", "--epss", "none",
    "--fail-on", "never", "--format", "json", "--output", report], { env: { ...process.env, SALVE_HOME: state }, stdio: ["ignore", "ignore", "inherit"] });
  const [seconds, peakKiB] = fs.readFileSync(usage, "utf8").split(" ").map(Number);
  fs.rmSync(state, { recursive: true });
  const { findings, faults } = readJSON(report);
  // An analysis that failed dismisses nothing, and would pass for one with no misses.
  const failed = faults.find((fault) => fault.kind === "analysis");
  if (failed) throw new Error(`${path.basename(home)}: ${failed.why}`);
  const verdicts = new Map(findings.map((f) => [f.id, f.verdict]));
  const rows = Object.entries(truth).map(([id, row]) => {
    if (!verdicts.has(id)) throw new Error(`${row.symbol} has no finding`);
    return { ...row, answer: verdicts.get(id).exploitable_here };
  });
  const ran = rows.filter((row) => row.ran);
  const idle = rows.filter((row) => row.sampled);
  const strict = rows.filter((row) => row.strict);
  const loaded = strict.filter((row) => row.loaded);
  const dismissed = (list) => list.filter((row) => row.answer === false).length;
  return {
    missed: ran.filter((row) => row.answer === false).map((row) => row.symbol),
    undecided: ran.filter((row) => row.answer === null).length,
    ran: ran.length, cleared: dismissed(idle), idle: idle.length, clearedStrict: dismissed(strict), strict: strict.length,
    clearedLoaded: dismissed(loaded), loaded: loaded.length, seconds, peakMB: (peakKiB * 1024) / 1e6,
  };
}

const share = (part, whole) => `${part} of ${whole} (${(100 * part / whole).toFixed(1)}%)`;
const cleared = (r) => `cleared ${share(r.cleared, r.idle)}, without spare builds ${share(r.clearedStrict, r.strict)}, in loaded files ${share(r.clearedLoaded, r.loaded)}`;
const total = { missed: 0, ran: 0, cleared: 0, idle: 0, clearedStrict: 0, strict: 0, clearedLoaded: 0, loaded: 0 };
for (const file of cases) {
  const result = score(prepare(file));
  for (const symbol of result.missed.slice(0, 20)) console.log(`  missed: ${symbol}`);
  console.log(`${header(file, "app")}: missed ${result.missed.length} of ${result.ran} (${result.undecided} undecided), ` +
    `${cleared(result)}, ${result.seconds.toFixed(2)} s, ${result.peakMB.toFixed(0)} MB`);
  for (const key of Object.keys(total)) total[key] += key === "missed" ? result.missed.length : result[key];
}
const percent = (100 * total.cleared) / total.idle;
console.log(`missed ${total.missed} of ${total.ran} executed functions; ${cleared(total)}`);
process.exitCode = Number(total.missed > 0 || percent < minCleared);
