/** What version 0.1 stored still applies and recovers. */
import { spawnSync } from "node:child_process";
import { readdirSync, statSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { statePath } from "../../../src/core/files.ts";
import { applyPatches, undoApply } from "../../../src/subagents/isolation/apply.ts";
import { listPatches } from "../../../src/subagents/isolation/patch-list.ts";
import { recoverIsolatedWork } from "../../../src/subagents/isolation/recovery.ts";
import { everything, project, read, sh, writeFiles } from "./support.ts";

const FILES = { "a.txt": "a\nb\nc\nd\ne\n", "run.sh": "r\n", ".gitignore": "*.log\n" };
const PATCH = `diff --git a/a.txt b/a.txt
index 9405325..5909b84 100644
--- a/a.txt
+++ b/a.txt
@@ -1,4 +1,4 @@
-a
+A
 b
 c
 d
diff --git a/new é.txt b/new é.txt
new file mode 100644
index 0000000..3e75765
--- /dev/null
+++ b/new é.txt\t
@@ -0,0 +1 @@
+new
diff --git a/run.sh b/run.sh
old mode 100644
new mode 100755
`;

function stored(text = PATCH) {
	writeFiles(statePath(), { "patches/project-0a1b2c.patch": text });
	return statePath("patches/project-0a1b2c.patch");
}

test("a patch is listed, merges with later edits, applies once, and is undone", async () => {
	const root = project(FILES, "sed -i s/c/C/ a.txt");
	const before = everything(root);
	const patch = stored();
	expect(await listPatches(root, 9)).toMatchObject([{ files: ["a.txt", "new é.txt", "run.sh"], state: "pending" }]);
	await applyPatches(root, [patch]);
	expect([read(root, "a.txt"), read(root, "new é.txt")]).toEqual(["A\nb\nC\nd\ne\n", "new\n"]);
	expect(statSync(join(root, "run.sh")).mode & 0o100).toBeTruthy();
	expect((await applyPatches(root, [patch])).changes).toEqual([]);
	expect(await listPatches(root, 9)).toMatchObject([{ state: "applied" }]);
	await undoApply(root);
	expect(everything(root)).toEqual(before);
});

test("once git has dropped what a patch started from, it applies where it fits, and only once", async () => {
	const root = project({ ...FILES, "a.txt": "a\nb\nc\nd\nlater\n" });
	const patch = stored();
	await applyPatches(root, [patch]);
	expect(read(root, "a.txt")).toBe("A\nb\nc\nd\nlater\n");
	sh(root, "sed -i s/A/mine/ a.txt");
	await expect(applyPatches(root, [patch])).resolves.toEqual({ changes: [], conflicts: [] });
});

test("a patch with an LFS pointer brings the content", async () => {
	const root = project({}, "git lfs install --local > /dev/null; git lfs track '*.bin' > /dev/null; git add -A");
	const patch = stored(
		sh(root, "echo real > x.bin; git add x.bin; git diff --cached --binary x.bin; git rm -qf x.bin"),
	);
	await applyPatches(root, [patch]);
	expect(read(root, "x.bin")).toBe("real\n");
});

test("a worktree's record is recovered to a patch, and git forgets the worktree", async () => {
	const root = project(
		{ ...FILES, "sparse/out": "" },
		`git lfs install --local; git lfs track '*.bin'; echo x | tee x.bin y.bin; git add -A; git commit -qm lfs
		git sparse-checkout set other`,
	);
	const path = statePath("worktrees/project-0a1b2c");
	const base = sh(root, `git worktree add -q --detach '${path}'; git rev-parse 'HEAD^{tree}'`).trim();
	sh(path, "echo work > work.txt; touch x.log; rm run.sh; echo more >> x.bin");
	const record = `{"version":1,"pid":${spawnSync("true").pid},"host":"${hostname()}","repository":"${root}","base":"${base}","gitDir":"${root}/.git/worktrees/project-0a1b2c"}`;
	writeFiles(statePath(), { "worktrees/project-0a1b2c.json": record });
	expect(await recoverIsolatedWork()).toMatchObject([{ cure: "Review it with /subagents apply project-0a1b2c." }]);
	expect(readdirSync(statePath("worktrees"))).toEqual([]);
	expect(sh(root, "git worktree list | wc -l").trim()).toBe("1");
	expect(await listPatches(root, 9)).toMatchObject([{ files: ["run.sh", "work.txt", "x.bin"] }]);
	await applyPatches(root, [statePath("patches/project-0a1b2c.patch")]);
	expect(sh(root, "git status --porcelain")).toBe(" D run.sh\n M x.bin\n?? work.txt\n");
});
