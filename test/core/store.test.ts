import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { Store } from "../../src/core/store.ts";
import { sandbox } from "../support.ts";

test("two processes that write one store lose nothing, and it stays private", async () => {
	const path = (await sandbox()).path("~/state/list.json");
	const writer = `
		import { Store } from ${JSON.stringify(new URL("../../src/core/store.ts", import.meta.url))};
		const store = new Store(${JSON.stringify(path)}, 1, { list: [] });
		await Promise.all([0, 1, 2, 3, 4, 5, 6, 7].map((n) => store.update((data) => data.list.push(process.pid + ":" + n))));`;
	await Promise.all([1, 2].map(() => promisify(execFile)(process.execPath, ["--input-type=module", "-e", writer])));
	expect(new Set(new Store(path, 1, { list: [] }).read().list).size).toBe(16);
	expect(readdirSync(dirname(path))).toEqual(["list.json"]);
	if (process.platform !== "win32") expect(statSync(path).mode & 0o777).toBe(0o600);
});

test.each([
	['{"version":1,"list":[', "line 1"],
	['{"version":2,"list":[]}', "version 2, not 1"],
	['{"version":1,"list":null}', '"list" is damaged'],
])("the store %s is named and never replaced", async (text, cause) => {
	const path = (await sandbox()).write("~/list.json", text);
	await expect(new Store(path, 1, { list: [] }).update(({ list }) => list.push(1))).rejects.toThrow(cause);
	expect(readFileSync(path, "utf8")).toBe(text);
});

test("a lock that the disk refuses fails without waiting, and names the file", { timeout: 20_000 }, async () => {
	// With ".lock" the name is too long: the one refusal that a test gets on any disk, as any user.
	const path = (await sandbox()).path(`~/${"x".repeat(253)}`);
	await expect(new Store(path, 1, {}).update(() => {})).rejects.toThrow(/^Cannot write .*x{253}: E/);
});
