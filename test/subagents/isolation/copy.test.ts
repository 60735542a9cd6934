/** What a copy holds, and that nothing done in it reaches the user. */
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyPatches } from "../../../src/subagents/isolation/apply.ts";
import { everything, openCopy, project, read, sh, work } from "./support.ts";

const VIEW =
	"git status --porcelain=v2; git diff HEAD; git diff --cached; git log --oneline --decorate --branches --tags";
const DIRTY = "echo staged >> a; git add a; echo unstaged >> a; echo notes > notes; rm b";
const SUBMODULE = `git init -q ../lib; (cd ../lib; echo lib > l; git add l; git commit -qm l)
	git submodule -q add ../lib lib; git commit -qm lib`;
const LFS = `git lfs install --local > /dev/null; git lfs track '*.bin' > /dev/null; printf 'big\\0data' > x.bin
	chmod 644 .gitattributes; git add -A; git commit -qm lfs`;
const KEYED_FILTER = `mkdir .git/vault; echo 'tr a-z n-za-m' > .git/vault/key
	for way in clean smudge; do git config filter.v.$way 'sh "$(git rev-parse --git-common-dir)/vault/key"'; done
	git config filter.v.required true; echo 'secret filter=v' > .gitattributes; echo plain > secret; git add -A; git commit -qm v`;

test.each([
	["a dirty tree", `git tag v1; git branch other; ${DIRTY}`, ".", "a"],
	["a detached HEAD", `git checkout -q --detach; ${DIRTY}`, ".", "a"],
	["an unborn HEAD", "rm -rf .git; git init -q; git add a", ".", "a"],
	["SHA-256", "rm -rf .git; git init -q --object-format=sha256; git add -A; git commit -qm x", ".", "a"],
	["a split index, with a file to be added", `git update-index --split-index; ${DIRTY}; git add -N notes`, ".", "a"],
	["skip-worktree edits", "git update-index --skip-worktree a; echo local >> a", ".", "a"],
	["assume-unchanged edits", "git update-index --assume-unchanged a; echo local >> a", ".", "a"],
	["a sparse checkout", "git sparse-checkout set --sparse-index other", ".", "a"],
	[
		"a merge in conflict",
		"git checkout -qb x; echo x > a; git commit -qam x; git checkout -q main; echo y > a; git commit -qam y; ! git merge x",
		".",
		"a",
	],
	["a dirty submodule", `${SUBMODULE}; echo dirty >> lib/l`, ".", "lib/l"],
	["a submodule that is not checked out", `${SUBMODULE}; git submodule -q deinit lib`, ".", "a"],
	["a start inside a submodule", `${SUBMODULE}; echo dirty >> lib/l`, "lib", "l"],
	["a nested repository without a commit", "git init -q inner; echo i > inner/i", ".", "inner/i"],
	["Git LFS", LFS, ".", "x.bin"],
	["a filter with a key in the git folder", KEYED_FILTER, ".", "secret"],
	[
		"ident and UTF-16",
		"echo 'a ident\nu working-tree-encoding=UTF-16' > .gitattributes; echo '$Id$' > a; printf '\\377\\376u\\0' > u; git add -A; git commit -qm i; rm a; git checkout -q a",
		".",
		"a",
	],
	[
		"hooks that fail",
		`for h in post-checkout post-index-change reference-transaction; do printf '#!/bin/sh\\nexit 1' > .git/hooks/$h; chmod +x .git/hooks/$h; done`,
		".",
		"a",
	],
	[
		"a linked worktree",
		`git worktree add -q ../linked; echo main >> b; git add b; cd ../linked; ${DIRTY}`,
		"../linked",
		"a",
	],
	[
		"a shallow clone",
		'git commit -q --allow-empty -m two; git clone -q --depth 1 "file://$PWD" ../shallow',
		"../shallow",
		"a",
	],
])("with %s, the copy reads as the user's, and an edit comes back", async (_name, script, folder, edited) => {
	const root = join(project({ a: "a\n", b: "b\n", "sub/c": "c\n" }, script), folder);
	const view = `(${VIEW}) 2> /dev/null || true`;
	const seen = sh(root, view);
	const before = everything(join(root, ".."), { git: true });
	const copy = await openCopy(root);
	expect(everything(copy.place.cwd)).toEqual(everything(root));
	expect(sh(copy.place.cwd, view)).toBe(seen);
	sh(copy.place.cwd, `echo child >> ${edited}`);
	const expected = everything(copy.place.cwd);
	const { patch, files } = await copy.close();
	expect(files).toEqual([edited]);
	expect(everything(join(root, ".."), { git: true })).toMatchObject(before);
	await applyPatches(root, [patch as string]);
	expect(everything(root)).toEqual(expected);
});

test("git in a copy reaches none of the user's stash, branches, tags, config or remotes", async () => {
	const remote = "git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main";
	const root = project({ a: "a\n", b: "b\n" }, `${SUBMODULE}; ${remote}; echo mine > a; git stash -q; ${DIRTY}`);
	const state = () => [everything(root, { git: true }), everything(join(root, "../remote"))];
	const before = state();
	const { output } = await work(
		root,
		`git stash list; git remote; git -C lib remote; git stash -q; git stash pop -q; git stash clear
		git checkout -qb feature; echo f > f; git add f; git commit -qm f f; git tag t; git branch -qD main
		git config user.name Child; ! git push origin feature 2> /dev/null; ! git push 2> /dev/null
		git -C lib commit -q --allow-empty -m l; git gc -q --prune=now
		git diff --name-only origin/main feature`,
	);
	expect(output).toBe("f\n");
	expect(state()).toEqual(before);
});

test("git can restore an LFS file in the copy, and a changed one comes back as content", async () => {
	const root = project({}, LFS);
	const { patch, output } = await work(root, "rm x.bin; git checkout -q x.bin; cat x.bin; printf 'new\\0' > y.bin");
	expect(output).toBe("big\0data");
	await applyPatches(root, [patch]);
	expect(read(root, "y.bin")).toBe("new\0");
});

test("a link into the project leads to the copy, and is in the patch only if the child changes it", async () => {
	const links = 'ln -s "$PWD/sub" kept; ln -s "$PWD/sub" sub/gone; git add -A; git commit -qm links; ln -s "$PWD" new';
	const root = project({ "sub/f": "" }, links);
	const before = everything(root);
	const { output, files } = await work(root, "git status --short; touch kept/a new/b; rm sub/gone");
	expect([output, files]).toEqual(["?? new\n", ["b", "sub/a", "sub/gone"]]);
	expect(everything(root)).toEqual(before);
});

test("saving runs nothing that the child put in its repository's settings", async () => {
	const root = project({ a: "a\n" });
	const trap = `git config filter.x.clean 'touch "$HOME/ran"; cat'; git config core.fsmonitor 'touch "$HOME/ran"'`;
	const { files } = await work(root, `${trap}; echo '* filter=x' > .gitattributes; echo b >> a`);
	expect(files).toEqual([".gitattributes", "a"]);
	expect(existsSync(join(root, "../ran"))).toBe(false);
});

const WORKSPACE = {
	".gitignore": "node_modules/\n.env\ndist\n",
	"packages/lib/index.js": "module.exports = 'user';",
	"packages/app/package.json": "{}",
};
const INSTALL = `mkdir -p node_modules/dep packages/app/node_modules/own ../outside; echo "module.exports = 1" > node_modules/dep/index.js
	touch packages/app/node_modules/own/index.js ../outside/index.js; ln -s ../packages/lib node_modules/lib
	ln -s "$PWD/packages/lib" node_modules/absolute; ln -s ../../outside node_modules/outside`;

test("node_modules is a real copy, whose workspace packages are the child's own", async () => {
	const root = project(WORKSPACE, INSTALL);
	const before = everything(root);
	const { output, files, ignored } = await work(
		root,
		`echo "module.exports = 'child'" > packages/lib/index.js; echo "module.exports = 2" > node_modules/dep/index.js
		cd packages/app; node -p "require('own'), require('outside'), [require('lib'), require('absolute')].join()"`,
	);
	expect([output, files, ignored]).toEqual(["child,child\n", ["packages/lib/index.js"], []]);
	expect(everything(root)).toEqual(before);
});

test("a node_modules that is a link, or is not ignored, is copied and stays out of the patch", async () => {
	const root = project({}, "mkdir -p ../shared/dep; echo 1 > ../shared/dep/f; ln -s ../shared node_modules");
	const { files, output } = await work(root, "cat node_modules/dep/f; echo 2 > node_modules/dep/f; touch made");
	expect([output, files, read(root, "../shared/dep/f")]).toEqual(["1\n", ["made"], "1\n"]);
});

test("without a shell there is no node_modules, and past the limit the child is told", async () => {
	const root = project(WORKSPACE, INSTALL);
	expect((await work(root, "ls", { hasShell: false })).output).toBe("packages\n");
	sh(root, "truncate -s 3G node_modules/huge");
	const { place } = await openCopy(root);
	expect(readdirSync(place.cwd)).not.toContain("node_modules");
	expect(place.copy.notes).toEqual([expect.stringContaining("over the limit of 2 GB")]);
});

test("what .worktreeinclude names is copied, and never enters the patch", async () => {
	const files = { ...WORKSPACE, ".worktreeinclude": "\ufeff.env\r\n# Built\r\ndist/keep/\r\n" };
	const root = project(files, "echo KEY=1 > .env; mkdir -p dist/keep; touch dist/keep/a dist/other");
	const saved = await work(root, "cat .env; find dist -type f; echo KEY=2 > .env; rm .gitignore; git add -f .env");
	expect([saved.output, saved.files]).toEqual(["KEY=1\ndist/keep/a\n", [".gitignore"]]);
});

test("what the setup command changes is there, and is not the child's work", async () => {
	const root = project(WORKSPACE, INSTALL);
	const setup = "cp node_modules/dep/index.js generated.js; echo '{ }' > packages/app/package.json";
	const { files, output } = await work(root, "cat generated.js; touch made", { setup });
	expect([output, files]).toEqual(["module.exports = 1\n", ["made"]]);
	await expect(openCopy(root, { setup: "echo broken >&2; false" })).rejects.toThrow(/subagents.setup failed.*broken/s);
});

test("copies that are made inside the project do not hold each other", async () => {
	const root = project({ a: "a\n" });
	const options = { copyFolder: join(root, "copies") };
	await openCopy(root, options);
	expect((await work(root, "ls", options)).output).toBe("a\n");
});

test("no link comes back that leads into the copy, or that stands in for a folder of the user's", async () => {
	const root = project({ a: "a\n", ".gitignore": ".venv/\ndist/\n" }, "mkdir .venv dist; touch .venv/x dist/x");
	const { patch, files } = await work(root, `ln -s "$PWD/a" b; ln -s '${root}/.venv' .; ln -s "$PWD/dist" dist`);
	expect(files).toEqual(["b"]);
	await applyPatches(root, [patch]);
	expect(everything(root)["./b"]).toBe(`-> ${root}/a`);
});

test("a repository that the child made comes back as files, and its history is named as left out", async () => {
	const root = project({}, "git init -q mine; touch mine/a");
	const { files, ignored } = await work(root, "git init -q vendor/new; touch vendor/new/a mine/b");
	expect([files, ignored]).toEqual([["mine/b", "vendor/new/a"], ["vendor/new/.git"]]);
});

test("a relative link to a folder beside the project still leads there, and is not in the patch", async () => {
	const root = project(
		{},
		"mkdir ../shared; echo shared > ../shared/a; ln -s ../shared .; ln -s ../project/shared round; git add -A",
	);
	expect(await work(root, "cmp shared/a round/a; cat shared/a; git diff")).toMatchObject({
		output: "shared\n",
		files: [],
	});
});

test("uncommitted work that the child threw away is named, and work that it edited or moved is not", async () => {
	const dirty = "for f in reset edited cleaned moved; do echo $f >> $f; done";
	const root = project({ reset: "1\n", edited: "2\n", removed: "3\n" }, dirty);
	const { discarded } = await work(root, "git checkout -q reset; echo x >> edited; mv moved new; rm cleaned removed");
	expect(discarded).toEqual(["cleaned", "reset"]);
});
