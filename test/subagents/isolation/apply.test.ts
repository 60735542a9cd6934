/** Merging patches into the user's files, and taking them back. */
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyPatches, undoApply } from "../../../src/subagents/isolation/apply.ts";
import { listPatches } from "../../../src/subagents/isolation/patch-list.ts";
import { patchState } from "../../../src/subagents/isolation/patches.ts";
import { everything, numbered, project, read, sh, work } from "./support.ts";

const NOTHING = { changes: [], conflicts: [] };

test("a child that links node_modules to the user's loses them no file", async () => {
	const root = project(
		{ ".gitignore": "node_modules/\n", a: "a\n" },
		"mkdir node_modules; touch node_modules/x; echo mine >> a; echo u > u",
	);
	const { patch } = await work(root, `rm -r node_modules; ln -s '${root}/node_modules' .; echo child | tee -a a u`);
	await applyPatches(root, [patch]);
	expect([read(root, "a"), read(root, "u"), read(root, "node_modules/x")]).toEqual([
		"a\nmine\nchild\n",
		"u\nchild\n",
		"",
	]);
});

test("a second apply changes nothing, even after the user edits what the first brought", async () => {
	const root = project({ "a.js": "function a() {\n\treturn 1;\n}\n" });
	const { patch } = await work(root, "printf 'function b() {\\n\\treturn 1;\\n}\\n' >> a.js");
	expect((await applyPatches(root, [patch])).changes).toEqual([{ path: "a.js", added: 3, removed: 0 }]);
	expect(await applyPatches(root, [patch])).toEqual(NOTHING);
	sh(root, "sed -i 's/ b()/ c()/' a.js");
	expect(await applyPatches(root, [patch])).toEqual(NOTHING);
	expect(read(root, "a.js").match(/function \w/g)).toEqual(["function a", "function c"]);
	sh(root, "git restore a.js");
	expect((await applyPatches(root, [patch])).changes).toHaveLength(1);
});

test("edits one line apart merge, with the user's own, and the repository stays as it was", async () => {
	const root = project({ README: "- a\n- b\n- c\n- d\n" });
	const one = await work(root, "sed -i '1a - one' README");
	const two = await work(root, "sed -i '2a - two' README");
	sh(root, "echo '- mine' >> README; git add README");
	const repository = everything(join(root, ".git"));
	await applyPatches(root, [one.patch, two.patch]);
	expect(read(root, "README")).toBe("- a\n- one\n- b\n- two\n- c\n- d\n- mine\n");
	expect(everything(join(root, ".git"))).toEqual(repository);
});

test("an edit follows a file that was moved, and never lands in one that only looks like it", async () => {
	const root = project({ a: numbered(20), twin: numbered(21) });
	const edit = await work(root, "sed -i 1s/line/LINE/ a");
	const move = await work(root, "mkdir lib; mv a lib/b");
	await applyPatches(root, [move.patch, edit.patch]);
	expect(read(root, "lib/b")).toMatch(/^LINE 1/);
	await undoApply(root);
	sh(root, "mv a c");
	await applyPatches(root, [edit.patch]);
	expect(read(root, "c")).toMatch(/^LINE 1/);
	await undoApply(root);
	sh(root, "rm c");
	expect((await applyPatches(root, [edit.patch])).conflicts).toMatchObject([{ path: "a" }]);
});

test("a patch outlives the objects that it started from", async () => {
	const root = project({}, "seq 9 > a; git add a");
	const { patch } = await work(root, "sed -i 1d a");
	sh(root, "echo 10 >> a; git add a; git gc -q --prune=now");
	await applyPatches(root, [patch]);
	expect(read(root, "a")).toBe(sh(root, "seq 2 10"));
});

test.each([
	[
		"odd names",
		`touch -- -x ':(top)' '*' 'a"b\\c' "$(printf 'new\\nline')" "$(printf 'tab\\t')" ' ' 日本 __proto__; mkdir "$(printf 'caf\\351')"; touch "$(printf 'caf\\351/é\\377')" "$(printf 'caf\\351/é')"`,
	],
	["a file that becomes a folder", "rm a; mkdir -p a/b; echo x > a/b/c"],
	["a folder that becomes a file", "rm -r dir; echo x > dir"],
	["a folder that becomes a link", "mv dir moved; ln -s moved dir"],
	["a link that becomes a folder", "rm link; mkdir link; echo other > link/f"],
	["a link that becomes a file, and back", "rm link a; echo x > link; ln -s nowhere a"],
	["modes, and a name's case", "chmod +x a; chmod -x run; mv dir/f dir/F"],
	[
		"a repository of the child's own",
		"git init -q inner; echo x > inner/x; echo y > inner/.gitignore; git -C inner add -A; git -C inner commit -qm x",
	],
	["everything deleted", "rm -r a dir link run .git"],
])("%s: applied exactly, and undone exactly", async (_name, script) => {
	const root = project({ a: "a\n", "dir/f": "f\n", "dir/deep/g": "g\n", run: "r" }, "ln -s dir link; chmod +x run");
	const before = everything(root);
	const { patch } = await work(root, `${script}; cp -a . "$HOME/expected"`);
	await applyPatches(root, [patch]);
	expect(everything(root)).toEqual(everything(join(root, "../expected")));
	await undoApply(root);
	expect(everything(root)).toEqual(before);
});

test("a private file stays private through an edit, a deletion and an undo", async () => {
	const root = project({ a: "a\n", b: "b\n" }, "chmod 600 a b");
	const before = everything(root);
	await applyPatches(root, [(await work(root, "echo x >> a; rm b")).patch]);
	expect(everything(root)["./a"]).toBe("600 a\nx\n");
	await undoApply(root);
	expect(everything(root)).toEqual(before);
});

test.each([
	["the same line", "echo child > a", "echo user > a", "a", /same part/],
	["a binary file", "printf 'c\\0' > bin", "printf 'u\\0' > bin", "bin", /binary/],
	["a file that the user deleted", "echo child > a", "rm a", "a", /deleted in current-files/],
	["a file that the child deleted", "rm a", "echo user > a", "a", /deleted in subagent/],
	["a new file that the user has, ignored", "echo c > new", "echo new > .gitignore; echo u > new", "new", /same part/],
	[
		"ignored files in a folder",
		"rm -r dir; touch dir",
		"echo '*.log' > .gitignore; touch dir/x.log",
		"dir",
		/dir.x.log is in its way/,
	],
	["a file where a folder must go", "mkdir new; touch new/f", "touch new", "new/f", /new is in its way/],
	["a link where a folder was", "touch dir/new", "mv dir ../away; ln -s ../away dir", "dir/new", /dir is in its way/],
])("a conflict over %s changes nothing", async (_name, child, user, path, reason) => {
	const root = project({ a: "a\n", bin: "b\0", fine: "f\n", "dir/f": "f\n" });
	const { patch } = await work(root, `echo more >> fine; ${child}`);
	sh(root, user);
	const before = everything(root, { git: true });
	const { conflicts } = await applyPatches(root, [patch]);
	expect(conflicts).toMatchObject([{ path, reason: expect.stringMatching(reason) }]);
	expect(everything(root, { git: true })).toEqual(before);
	expect(patchState(patch)).toBe("pending");
});

test("a resumed child gets the conflicts, and markers that it leaves are never applied", async () => {
	const root = project({ a: "a\n", b: "b\n" });
	const first = await work(root, "echo child | tee a b");
	sh(root, "echo user > a");
	const idle = await work(root, "cat a", { earlier: first });
	expect(idle.output).toBe("<<<<<<< current-files\nuser\n=======\nchild\n>>>>>>> subagent\n");
	expect(idle.told).toContain("- a: both sides changed the same part");
	expect((await applyPatches(root, [idle.patch])).conflicts).toMatchObject([{ path: "a", reason: /markers/ }]);
	const settled = await work(root, "echo both > a", { earlier: idle });
	expect(settled.told).toContain("markers of an earlier conflict");
	await applyPatches(root, [settled.patch]);
	expect([read(root, "a"), read(root, "b")]).toEqual(["both\n", "child\n"]);
	const next = await work(root, "cat a; touch c", { earlier: settled });
	expect([next.output, next.files]).toEqual(["both\n", ["c"]]);
	const states = [first, idle, settled, next].map(({ patch }) => patchState(patch));
	expect(states).toEqual(["replaced", "replaced", "applied", "pending"]);
});

test("a patch never takes the name of one that was applied and has expired", async () => {
	const root = project();
	const first = await work(root, "touch a");
	await applyPatches(root, [first.patch]);
	rmSync(first.patch);
	expect(patchState((await work(root, "touch b", { earlier: first })).patch)).toBe("pending");
});

test("undo keeps later edits, and changes nothing where they are in its way", async () => {
	const root = project({ a: numbered(9) });
	const { patch } = await work(root, "sed -i 1s/line/child/ a; echo new > new");
	await expect(undoApply(root)).rejects.toThrow("no apply to take back");
	await applyPatches(root, [patch]);
	sh(root, "echo user | tee -a a new");
	const before = everything(root);
	expect((await undoApply(root)).conflicts).toMatchObject([{ path: "new" }]);
	expect(everything(root)).toEqual(before);
	sh(root, "echo new > new");
	await undoApply(root);
	expect([read(root, "a"), existsSync(join(root, "new")), patchState(patch)]).toEqual([
		`${numbered(9)}user\n`,
		false,
		"pending",
	]);
});

test("what the user edits during the review is merged too, and applies at once do not mix", async () => {
	const root = project({ a: numbered(9) });
	const [one, two] = [await work(root, "sed -i 1s/line/one/ a"), await work(root, "sed -i 5s/line/two/ a")];
	const review = async () => Boolean(sh(root, "echo user | tee -a a"));
	await applyPatches(root, [one.patch], review);
	await Promise.all([one, two, two].map(({ patch }) => applyPatches(root, [patch])));
	expect(read(root, "a").match(/one|two|user/g)).toEqual(["one", "two", "user"]);
});

test("the list has this project's patches, with task, files and state", async () => {
	const root = project({}, "git init -q ../other");
	const { patch } = await work(root, "touch a b");
	await work(join(root, "../other"), "touch c");
	expect(await listPatches(root, 9)).toMatchObject([{ patch, task: "The task", files: ["a", "b"], state: "pending" }]);
	rmSync(patch);
	await expect(applyPatches(root, [patch])).rejects.toThrow("kept for 30 days");
});
