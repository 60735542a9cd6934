/** For random trees and edits, with a failure at each step of an apply: all as before, or all merged. */
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { applyPatches, undoApply } from "../../../src/subagents/isolation/apply.ts";
import { patchState } from "../../../src/subagents/isolation/patches.ts";
import { recoverIsolatedWork } from "../../../src/subagents/isolation/recovery.ts";
import { everything, numbered, openCopy, project, sh } from "./support.ts";

const NAMES = ["a", "b", "a/x", "d", "d/y", "d/e/z", "é f"];
const KINDS = ["line", "line", "line", "binary", "link", "chmod", "delete"];
const edit = fc.record({ name: fc.constantFrom(...NAMES), kind: fc.constantFrom(...KINDS), line: fc.nat(2) });
const edits = (minLength: number, maxLength: number) => fc.array(edit, { minLength, maxLength });
const kindOf = (path: string) => fs.lstatSync(path, { throwIfNoEntry: false });

/** The user and the child change different lines, so that edits of one text file can merge. */
function perform(root: string, steps, who: "start" | "user" | "child") {
	for (const { name, kind, line } of steps) {
		const path = join(root, name);
		const top = join(root, name.split("/")[0]);
		if (top !== path && !kindOf(top)?.isDirectory()) fs.rmSync(top, { force: true });
		fs.mkdirSync(dirname(path), { recursive: true });
		const isFile = kindOf(path)?.isFile();
		if (!isFile || kind === "delete" || kind === "link") fs.rmSync(path, { recursive: true, force: true });
		if (kind === "link") fs.symlinkSync(`${who}-target`, path);
		if (kind === "binary") fs.writeFileSync(path, `\0${who}${name}${line}`);
		if (kind === "chmod" && isFile) fs.chmodSync(path, 0o755);
		if (kind !== "line") continue;
		const lines = (isFile ? fs.readFileSync(path, "utf8") : numbered(12).replaceAll("line", name.repeat(9))).split(
			"\n",
		);
		lines[line + (who === "child" ? 8 : 0)] = `${who} in ${name}`;
		fs.writeFileSync(path, lines.join("\n"));
	}
}

const { writeFileSync } = fs;
const SYNC = ["mkdir", "writeFile", "copyFile", "symlink", "chmod", "rename", "unlink", "rmdir", "rm"];

/** Makes the `step`th change to the disk fail. In a `crash`, so does every later one, as if the process had died. */
async function failing(step: number, crash: boolean, work: () => Promise<unknown>) {
	let count = 0;
	const targets = [...SYNC.map((name) => [fs, `${name}Sync`]), [fs.promises, "rename"]] as [any, string][];
	const restorers = targets.map(([owner, name]) => {
		const real = owner[name];
		owner[name] = (...args) => {
			// The write that fails leaves a stump.
			if (count + 1 === step && name === "copyFileSync") writeFileSync(args[1], "stump");
			if (count + 1 === step && name === "writeFileSync") writeFileSync(args[0], "stump");
			if (++count === step || (crash && count > step)) throw new Error("Injected failure");
			return real(...args);
		};
		return () => Object.assign(owner, { [name]: real });
	});
	syncBuiltinESMExports();
	try {
		const failed = await work().then(
			() => false,
			(error) => Boolean(expect(error.message).toContain("Injected failure") ?? true),
		);
		return { failed, reached: count >= step };
	} finally {
		for (const restore of restorers) restore();
		syncBuiltinESMExports();
	}
}

async function scenario(start, staged, child, user) {
	const root = project();
	perform(root, start, "start");
	sh(root, "git add -A; git commit -qm more --allow-empty; git tag t; echo s > s; git stash -qu");
	perform(root, staged, "start");
	const copy = await openCopy(root);
	const base = everything(root, { folders: false });
	perform(copy.place.cwd, child, "child");
	const theirs = everything(copy.place.cwd, { folders: false });
	const { patch } = await copy.close();
	perform(root, user, "user");
	return { root, patch, base, theirs };
}

const RUNS = Number(process.env.RUNS ?? 1);
const seed = Number(process.env.SEED ?? 13);

test(
	"an apply gives each side its changes, or has conflicts and changes nothing; undo takes it back",
	async () => {
		let merged = 0;
		const property = fc.asyncProperty(edits(3, 8), edits(0, 2), edits(1, 4), edits(0, 3), async (...steps) => {
			const { root, patch, base, theirs } = await scenario(...steps);
			if (!patch) return void expect(theirs).toEqual(base);
			const [before, ours] = [everything(root, { git: true }), everything(root, { folders: false })];
			const names = Object.keys({ ...base, ...ours, ...theirs });
			const { conflicts, changes } = await applyPatches(root, [patch]);
			if (conflicts.length > 0) {
				expect(names.some((name) => ours[name] !== base[name])).toBe(true);
				return void expect(everything(root, { git: true })).toEqual(before);
			}
			const result = everything(root, { folders: false });
			for (const name of names) {
				if (theirs[name] === base[name]) expect(result[name]).toBe(ours[name]);
				else if (ours[name] === base[name]) expect(result[name]).toBe(theirs[name]);
				const written = `${ours[name]}\n${theirs[name]}`.match(/(user|child) in .*/g) ?? [];
				for (const line of written) expect(result[name]).toContain(line);
			}
			expect(await applyPatches(root, [patch])).toEqual({ changes: [], conflicts: [] });
			if (changes.length > 0) await undoApply(root);
			expect(everything(root, { folders: false })).toEqual(ours);
			merged++;
		});
		await fc.assert(property, { seed, numRuns: 25 * RUNS, endOnFailure: true });
		expect(merged).toBeGreaterThan(8);
	},
	90_000 * RUNS,
);

test.each([
	["an error", false],
	["a crash", true],
])(
	"after %s at any step of an apply, every byte and ref is as before or fully merged",
	async (_name, crash) => {
		let failures = 0;
		const property = fc.asyncProperty(edits(4, 8), edits(0, 2), edits(3, 5), edits(0, 1), async (...steps) => {
			const { root, patch } = await scenario(...steps);
			fc.pre(patch !== undefined);
			const patches = [patch as string];
			const reset = 'cd "$HOME"; rm -rf project agent/pi-essentials/applied; cp -a saved project';
			sh(root, "cp -a . ../saved");
			const before = everything(root, { git: true });
			fc.pre((await applyPatches(root, patches)).changes.length > 0);
			const merged = everything(root, { git: true });
			sh(root, reset);
			for (let step = 1, reached = true; reached; step++) {
				const outcome = await failing(step, crash, () => applyPatches(root, patches));
				reached = outcome.reached;
				if (outcome.failed && !crash) expect(everything(root, { git: true })).toEqual(before);
				await recoverIsolatedWork();
				// A folder that could not be cleared away holds no byte.
				const files = (all) => Object.entries(all).filter(([name]) => outcome.failed || !name.endsWith("/"));
				expect(files(everything(root, { git: true }))).toEqual(files(outcome.failed ? before : merged));
				expect(patchState(patches[0])).toBe(outcome.failed ? "pending" : "applied");
				if (outcome.failed) failures++;
				else sh(root, reset);
			}
		});
		await fc.assert(property, { seed: seed + Number(crash), numRuns: 4 * RUNS, endOnFailure: true });
		expect(failures).toBeGreaterThan(30);
	},
	180_000 * RUNS,
);
