/** Other people's packages for tests and benchmarks, installed once outside this package's dependencies. */
import { existsSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { npm } from "./npm.ts";

/** The folder of `name` at exactly `version`, with its dependencies beside it. No install script runs. */
export function thirdParty(name: string, version: string): string {
	const folder = join(tmpdir(), `pi-essentials-${name.replace(/\W+/g, "-")}-${version}`);
	if (!existsSync(folder)) {
		const draft = mkdtempSync(`${folder}.`);
		writeFileSync(join(draft, "package.json"), JSON.stringify({ private: true, dependencies: { [name]: version } }));
		try {
			npm(draft, "install", "--legacy-peer-deps", "--ignore-scripts");
			renameSync(draft, folder);
		} catch (error) {
			rmSync(draft, { recursive: true, force: true });
			// Another test file may have installed it meanwhile.
			if (!existsSync(folder)) throw error;
		}
	}
	return join(folder, "node_modules", name);
}
