/** npm package pages, which refuse tools, through the user's own npm and so from the user's own registry. */
import { execFile } from "node:child_process";
import { homedir } from "node:os";
import querystring from "node:querystring";
import { promisify } from "node:util";
import { isRecord, unquoteJson } from "../../../core/args.ts";
import type { Downloader } from "../download.ts";
import type { Page } from "../page.ts";
import { pageOf } from "./reader.ts";

/** Nothing that this admits is an option to npm or means anything to a shell. */
const PACKAGE_PATH = /^\/package\/((?:@\w[\w.-]*\/)?\w[\w.-]*)(?:\/v\/(\w[\w.+-]*))?\/?$/;
/** npm takes such a name or version for a file on this machine. */
const TARBALL = /\.(tgz|tar|tar.gz)$/i;
const FACTS = ["deprecated", "license", "homepage", "repository.url", "engines", "peerDependencies", "dependencies"];

async function npmView(spec: string, signal: AbortSignal): Promise<unknown> {
	const fields = ["name", "version", "description", "readme", ...FACTS];
	const npm = ["npm", "view", spec, ...fields, "--json", "--no-update-notifier", "--fetch-retries=0"];
	// On Windows, npm is a batch file.
	const [command = "", ...args] = process.platform === "win32" ? ["cmd.exe", "/d", "/c", ...npm] : npm;
	try {
		// Not in the project, whose .npmrc could name any host as the registry.
		const options = { cwd: homedir(), signal, maxBuffer: 16 * 1024 * 1024, windowsHide: true };
		return unquoteJson((await promisify(execFile)(command, args, options)).stdout);
	} catch (error) {
		const { code, stderr } = error as { code?: string; stderr?: string };
		if (code === "ENOENT") throw new Error("npm is not on the PATH.", { cause: error });
		const complaint = /^npm \S+ code \w+/m.exec(stderr ?? "")?.[0];
		throw new Error(`${complaint ?? code}.`, { cause: error });
	}
}

function show(value: unknown): string {
	if (!isRecord(value)) return String(value ?? "");
	const pairs = Object.entries(value).map((pair) => pair.join(" "));
	return pairs.join(", ");
}

export async function readNpm(url: URL, downloader: Downloader): Promise<Page | undefined> {
	const [, name, version = "latest"] = PACKAGE_PATH.exec(querystring.unescape(url.pathname)) ?? [];
	if (!name || TARBALL.test(name) || TARBALL.test(version)) return undefined;
	const answer = await downloader.timed((signal) => npmView(`${name}@${version}`, signal));
	// A range of versions gives a list, with the highest last.
	const found = Array.isArray(answer) ? answer.at(-1) : answer;
	if (!isRecord(found)) throw new Error("The registry has no such version.");
	const facts = FACTS.filter((fact) => show(found[fact])).map((fact) => `- ${fact}: ${show(found[fact])}`);
	const title = `${found.name} ${found.version}`;
	const texts = [`# ${title}`, show(found.description), facts.join("\n"), show(found.readme)].filter(Boolean);
	const sections = texts.map((text) => ({ text }));
	let note = "Read from the user's registry with npm view.";
	if (!found.readme) note += " It has no README there.";
	else if (version !== "latest") note += " The README may be of a later version.";
	return pageOf(url, title, sections, note);
}
