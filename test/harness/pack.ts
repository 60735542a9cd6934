/** This package as users get it. */
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { npm } from "./npm.ts";
import { ROOT } from "./sandbox.ts";

/** Copies what a clone would hold into `folder`. */
export function copyCheckout(folder: string): void {
	const names = execFileSync("git", ["ls-files", "-z", "-co", "--exclude-standard"], { cwd: ROOT, encoding: "utf8" });
	for (const name of names.split("\0")) {
		if (name && existsSync(join(ROOT, name))) cpSync(join(ROOT, name), join(folder, name));
	}
}

/** Returns the path of a tarball. It packs a copy in `folder`, as a bundle in the checkout would shadow its source. */
export function pack(folder: string): string {
	copyCheckout(folder);
	symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
	const [{ filename }] = JSON.parse(npm(folder, "pack", "--json"));
	return join(folder, filename);
}
