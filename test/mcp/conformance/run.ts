/** Runs the official client conformance suite against our connection and sign-in code. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { npm } from "../../harness/npm.ts";

const SUITE = "@modelcontextprotocol/conformance";
const VERSION = "0.2.0-alpha.12";
const REVISIONS = ["2025-11-25", "2026-07-28"];

// It brings over a hundred packages, so it stays out of our own dependencies.
const folder = join(tmpdir(), `pi-essentials-conformance-${VERSION}`);
if (!existsSync(join(folder, "node_modules", ".package-lock.json"))) {
	mkdirSync(folder, { recursive: true });
	writeFileSync(join(folder, "package.json"), JSON.stringify({ private: true, dependencies: { [SUITE]: VERSION } }));
	npm(folder, "install", "--ignore-scripts");
}

for (const revision of REVISIONS) {
	// The suite starts every scenario's client at once, which takes a while on a small machine.
	const args = ["client", "--command", "node client.ts", "--requirements", revision, "--timeout", "180000"];
	const { status } = spawnSync(process.execPath, [join(folder, "node_modules", SUITE, "dist/index.js"), ...args], {
		cwd: import.meta.dirname,
		env: { ...process.env, PATH: dirname(process.execPath) + delimiter + process.env.PATH },
		stdio: "inherit",
	});
	if (status !== 0) process.exitCode = 1;
}
