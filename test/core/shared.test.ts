import { rename } from "node:fs/promises";
import { expect, test, vi } from "vitest";
import { withoutFillers } from "../../src/core/args.ts";
import { fenced, findFences } from "../../src/core/fences.ts";
import { projectFolders, readUserFile, writeAtomic } from "../../src/core/files.ts";
import { isSecretName, MASK, maskArguments } from "../../src/core/secrets.ts";
import { Format } from "../../src/core/versioned.ts";
import { fitsStars } from "../../src/core/wildcards.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { fc, sandbox } from "../support.ts";

vi.mock("node:fs/promises", { spy: true });

test("no code closes its own fence", async () => {
	const code = fc.array(fc.constantFrom("`", "```", "~~~", "\n", "a", " ", "> ")).map((parts) => parts.join(""));
	await fc.assert(
		fc.property(code, (text) => {
			const block = fenced(text, "ts");
			expect(findFences(block)).toEqual({ closed: [{ start: 0, end: block.length }] });
		}),
	);
});

test("secrets are told by name, and masked wherever a command holds them", () => {
	const secrets = ["GITHUB_TOKEN", "--api-key", "apiKey", "Authorization", "client_secret"];
	expect([...secrets, "AUTHOR", "PATH", "--keyboard"].filter(isSecretName)).toEqual(secrets);
	const args = [
		"--token",
		"a",
		"--api-key=b",
		"Authorization: Bearer c",
		"pg://me:d@db/x",
		"https://h/?v=1&key=e",
		"-y",
	];
	expect(maskArguments(args).join(" ").replaceAll(MASK, "*")).toBe(
		"--token * --api-key=* Authorization: * pg://*@db/x https://h/?v=1&key=* -y",
	);
});

test("fillers go, at any depth, unless their blank has a meaning", () => {
	const sent = { a: "", b: 0, c: false, d: [], e: { f: [{ g: "" }] }, h: null, kept: "", real: [0, 1] };
	expect(withoutFillers(sent, { keep: ["kept"] })).toEqual({ kept: "", real: [0, 1] });
});

test("a format opens its own version, and tells a newer one from damage", () => {
	const format = new Format(2, "v");
	expect(format.open(format.stamp({ a: 1 }))).toEqual({ a: 1 });
	expect(() => format.open({ v: 3 })).toThrow(expect.objectContaining({ isNewer: true }));
	expect(() => format.open("text")).toThrow(expect.objectContaining({ isNewer: false }));
	expect(format.tryOpen({ v: 1 })).toBeUndefined();
});

test("a rename that a scanner holds up is tried again", async () => {
	const box = await sandbox();
	const held = Object.assign(new Error("operation not permitted"), { code: "EPERM" });
	vi.mocked(rename).mockRejectedValueOnce(held).mockRejectedValueOnce(held);
	await writeAtomic(box.path("token"), "rotated");
	expect(readUserFile(box.path("token"))).toBe("rotated");
});

test("a project reaches up to its repository's root, but never to a home of dotfiles", async () => {
	const box = await sandbox({ files: { "~/.git/HEAD": "", "repo/.git": "", "repo/a/b/c": "" } });
	enterSandbox(box);
	expect(projectFolders(box.path("repo/a/b"))).toEqual(["repo", "repo/a", "repo/a/b"].map(box.path));
	expect(projectFolders(box.cwd)).toEqual([box.cwd]);
});

test("only a star is special in a pattern, and many stars do not stall", () => {
	expect(["ls a?.(b) -l", "ls ax.(b) -l", "ls a?x(b)"].map((text) => fitsStars("ls a?.(b)*", text))).toEqual([
		true,
		false,
		false,
	]);
	expect(fitsStars(`${"* ".repeat(20)}--force`, "git add ".repeat(2000))).toBe(false);
});
