/** Runs `tsc` and the tests on the newest Pi, in a copy of this checkout. Arguments go to vitest. */
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { npm } from "../test/harness/npm.ts";
import { copyCheckout } from "../test/harness/pack.ts";
import { DATA } from "../test/harness/sandbox.ts";

const PACKAGES = ["pi-coding-agent", "pi-agent-core", "pi-ai", "pi-tui"].map((name) => `@earendil-works/${name}`);

const copy = mkdtempSync(join(tmpdir(), "pi-essentials-newest-"));
const run = (program: string, ...args: string[]) =>
	spawnSync(program, args, { cwd: copy, stdio: "inherit", env: { ...process.env, PI_ESSENTIALS_DATA: DATA } }).status;
try {
	copyCheckout(copy);
	// Some tests list the checkout's files with git.
	run("git", "init", "-q");
	const version = npm(copy, "view", `${PACKAGES[0]}@latest`, "version").trim();
	console.log(`Testing on Pi ${version}.`);
	npm(copy, "install", "--save-dev", "--save-exact", ...PACKAGES.map((name) => `${name}@${version}`));
	const types = run(process.execPath, "node_modules/typescript/bin/tsc");
	const tests = run(process.execPath, "node_modules/vitest/vitest.mjs", "run", ...process.argv.slice(2));
	process.exitCode = types === 0 && tests === 0 ? 0 : 1;
} finally {
	rmSync(copy, { recursive: true, force: true });
}
