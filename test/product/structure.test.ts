import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support.ts";

const manifest = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
const files = readdirSync(join(ROOT, "src"), { recursive: true, encoding: "utf8" })
	.filter((name) => /\.(ts|mjs)$/.test(name))
	.map((name) => ({ name: name.replaceAll("\\", "/"), text: readFileSync(join(ROOT, "src", name), "utf8") }));

const imports = files.flatMap(({ name, text }) =>
	[...text.matchAll(/^(?:import|export)( type)? [^;=]*?from "(.+?)";|\bimport\("(.+?)"\)/gm)].map((match) => {
		const specifier = match[2] ?? match[3];
		const to = specifier.startsWith(".") ? posix.join(posix.dirname(name), specifier) : undefined;
		return { from: name, specifier, to, typeOnly: !!match[1], eager: !match[1] && !match[3] };
	}),
);
const folder = (name) => name.split("/")[0];
const show = ({ from, specifier }) => `${from} → ${specifier}`;

/** What `name` imports, directly or through others, along the imports that pass `follows`. */
function reachedFrom(name, follows, seen = new Set()) {
	for (const edge of imports) {
		const target = edge.to ?? edge.specifier;
		if (edge.from === name && follows(edge) && !seen.has(target)) reachedFrom(target, follows, seen.add(target));
	}
	return seen;
}

const isView = (name) => /^ui\/|\/view(\/|\.ts$)/.test(name);
/** The files that put a feature's logic and views together. */
const isWiring = (name) => /(^|\/)(index|session|runtime|commands?)\.ts$/.test(name);

test("imports run one way: index.ts, a feature, ui, core, pi", () => {
	const level = (name) => ({ pi: -1, core: 0, ui: 1, "index.ts": 3 })[folder(name)] ?? 2;
	const crossing = imports.filter(({ from, to }) => to && folder(from) !== folder(to));
	expect(crossing.length).toBeGreaterThan(20);
	expect(crossing.filter(({ from, to }) => level(from) <= level(to)).map(show)).toEqual([]);
});

test("no module imports itself through others, not even lazily or for a type", () => {
	expect(files.map(({ name }) => name).filter((name) => reachedFrom(name, () => true).has(name))).toEqual([]);
});

test("logic imports no view", () => {
	const fromLogic = imports.filter(({ from }) => !isView(from) && !isWiring(from));
	const toViews = fromLogic.filter(({ to }) => to && isView(to));
	// Logic may name the type of the dialog queue that it is handed.
	expect(toViews.filter(({ to, typeOnly }) => !(typeOnly && to === "ui/dialogs.ts")).map(show)).toEqual([]);
});

test("only views know the terminal", () => {
	const drawing = imports.filter(({ specifier, typeOnly }) => specifier === "@earendil-works/pi-tui" && !typeOnly);
	expect(drawing.filter(({ from }) => !isView(from) && folder(from) !== "pi").map(show)).toEqual([]);
});

test("only src/pi/ changes Pi's tools or reads its command line, and only ui/ opens a menu", () => {
	const using = (pattern) => files.filter(({ text }) => pattern.test(text)).map(({ name }) => name);
	const outside = (prefix, names) => names.filter((name) => !name.startsWith(prefix));
	expect(outside("pi/", using(/\.setActiveTools\(|process\.argv/))).toEqual([]);
	// That file is an extension of its own, in a child's process.
	expect(outside("pi/", using(/\.registerTool\(/))).toEqual(["subagents/runners/process-child.ts"]);
	expect(outside("ui/", using(/\bshowMenu[<(]/))).toEqual([]);
});

test("every dialog takes a turn in the one queue", () => {
	const opening = files.filter(({ text }) => /\bui\.(select|confirm|input|editor|custom)[<(]/.test(text));
	const outside = opening.filter(({ name, text }) => !name.startsWith("ui/") && !text.includes("dialogs.inTurn("));
	// The two forms are shown within the turn that questions/ask.ts takes.
	expect(outside.map(({ name }) => name).sort()).toEqual(["questions/rpc-form.ts", "questions/view/screen.ts"]);
});

test("lazy imports are few: one for each feature, and heavy libraries", () => {
	expect(imports.filter(({ eager, typeOnly }) => !eager && !typeOnly).length).toBeLessThanOrEqual(22);
});

test("every dynamic import goes through lazy()", () => {
	const loose = files.filter(({ text }) => /(?<!lazy\(\s*\(\) =>\s*|typeof )\bimport\(["'`\w]/.test(text));
	expect(loose.map(({ name }) => name)).toEqual([]);
});

test("the source uses exactly the declared packages", () => {
	const packages = imports.filter(({ to, specifier }) => !to && !specifier.startsWith("node:"));
	const used = new Set(packages.map(({ specifier }) => specifier.match(/^(@[^/]+\/)?[^/]+/)[0]));
	const declared = { ...manifest.dependencies, ...manifest.peerDependencies };
	expect([...used].sort()).toEqual(Object.keys(declared).sort());
});

test("the entry hands the bundle each of Pi's packages that the source runs", () => {
	const fromPi = (specifier) => Object.keys(manifest.peerDependencies).some((name) => specifier.startsWith(name));
	const needed = imports.filter(({ specifier, typeOnly }) => !typeOnly && fromPi(specifier));
	const supplied = readFileSync(join(ROOT, "index.ts"), "utf8").match(/(?<=^\t"?)[@\w/-]+(?="?: )/gm);
	expect(needed.filter(({ specifier }) => !supplied.includes(specifier)).map(show)).toEqual([]);
});

test("start-up loads no library but the parser of the config", () => {
	const entries = files.map(({ name }) => name).filter((name) => /^(\w+\/)?index\.ts$/.test(name));
	const loaded = new Set(entries.flatMap((name) => [...reachedFrom(name, ({ eager }) => eager)]));
	const libraries = Object.keys(manifest.dependencies).filter((name) =>
		[...loaded].some((used) => used.startsWith(name)),
	);
	expect(libraries).toEqual(["jsonc-parser"]);
});

test("every property test is awaited, or it could not fail", () => {
	const tests = readdirSync(join(ROOT, "test"), { recursive: true, encoding: "utf8" }).filter((name) =>
		name.endsWith(".ts"),
	);
	expect(tests.filter((name) => /^\s*fc\.assert\(/m.test(readFileSync(join(ROOT, "test", name), "utf8")))).toEqual([]);
});
