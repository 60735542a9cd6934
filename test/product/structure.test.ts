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

function loadedWith(name, seen = new Set()) {
	for (const { from, to, specifier, eager } of imports) {
		if (from === name && eager && !seen.has(to ?? specifier)) loadedWith(to, seen.add(to ?? specifier));
	}
	return seen;
}

test("imports run one way: index.ts, a feature, ui, core", () => {
	const level = (name) => ({ pi: -1, core: 0, ui: 1, "index.ts": 3 })[folder(name)] ?? 2;
	const crossing = imports.filter(({ from, to }) => to && folder(from) !== folder(to));
	expect(crossing.length).toBeGreaterThan(20);
	expect(crossing.filter(({ from, to }) => level(from) <= level(to)).map(show)).toEqual([]);
});

test("no module loads itself through others", () => {
	expect(files.map(({ name }) => name).filter((name) => loadedWith(name).has(name))).toEqual([]);
});

test("only views know the terminal", () => {
	const isView = (name) => /^ui\/|\/view(\/|\.ts$)/.test(name);
	const drawing = imports.filter(({ specifier, typeOnly }) => specifier === "@earendil-works/pi-tui" && !typeOnly);
	expect(drawing.filter(({ from }) => !isView(from)).map(show)).toEqual([]);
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
	const loaded = new Set(entries.flatMap((name) => [...loadedWith(name)]));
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
