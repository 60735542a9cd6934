/** Sees which files a child changes when it works in place. */
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { relative } from "node:path";
import { type ExtensionAPI, generateUnifiedPatch } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../../core/args.ts";
import { attempt } from "../../core/errors.ts";
import type { ToolResult } from "../../pi/intercept.ts";
import type { Child } from "../children/child.ts";
import { absolutePath, followLinks, inside, LOOKUPS, SHELLS, WRITERS } from "../tools/place.ts";
import { authorOf, type Deed } from "./authors.ts";
import { readLikelyFiles, smallText, type Texts } from "./contents.ts";
import type { ChangedFile, Evidence } from "./evidence.ts";
import { changedBetween, fingerprint, scanFiles } from "./scan.ts";

const MAX_DIFF_CHARS = 16_000;
/** For one command, which may be a formatter that rewrites the whole project. */
const MAX_COMPARED_CHARS = 400_000;
const READ_ONLY = ["read", ...LOOKUPS, "web_search", "web_fetch", "ask_user_question"];

/** The file that an `edit` or `write` call names. */
function targetOf(name: string, args: unknown, cwd: string): string | undefined {
	if (!WRITERS.includes(name) || !isRecord(args) || typeof args.path !== "string") return undefined;
	return attempt(() => absolutePath(String(args.path), cwd));
}

function addDiff(evidence: Evidence, file: ChangedFile, diff: string): void {
	const lines = diff.slice(diff.indexOf("\n@@")).split("\n");
	file.added = (file.added ?? 0) + lines.filter((line) => line.startsWith("+")).length;
	file.removed = (file.removed ?? 0) + lines.filter((line) => line.startsWith("-")).length;
	if (evidence.diff.length + diff.length <= MAX_DIFF_CHARS) evidence.diff += diff;
}

/** A call under way, with the calls of other agents that it has overlapped. */
interface Watched extends Deed {
	/** Absent for the main agent. */
	child?: Child;
	others: Deed[];
}

export class FileWatch {
	private readonly root: string;
	private readonly running = new Set<Watched>();
	private texts: Texts = new Map();
	/** The fingerprint of each file when its lines were last counted, as calls that overlap see the same change. */
	private readonly counted = new Map<string, string | undefined>();

	/** `root` is the main agent's folder, and `caller` gives the child whose call is running. */
	constructor(pi: ExtensionAPI, root: string, caller: () => Child | undefined) {
		this.root = root;
		const mainCalls = new Map<string, Watched>();
		pi.on("tool_execution_start", ({ toolCallId, toolName, args }) => {
			const canChangeFiles = WRITERS.includes(toolName) || SHELLS.includes(toolName);
			if (canChangeFiles && !caller()) mainCalls.set(toolCallId, this.begin(toolName, args));
		});
		pi.on("tool_execution_end", ({ toolCallId, isError }) => {
			const call = mainCalls.get(toolCallId);
			if (!call || caller()) return;
			mainCalls.delete(toolCallId);
			this.end(call, isError);
		});
	}

	/** Runs one of the child's calls, and adds what it changed to the child's evidence. `run` must not reject. */
	observe(child: Child, name: string, args: unknown, run: () => Promise<ToolResult>): Promise<ToolResult> {
		const { cwd, copy } = child.place;
		const path = targetOf(name, args, cwd);
		// What changes in a copy is in its patch.
		const isInCopy = copy && (!path || attempt(() => inside(copy.path, followLinks(path, copy))));
		if (isInCopy || READ_ONLY.includes(name)) return run();
		const call = this.begin(name, args, child);
		const observed = path
			? this.observeEdit(child, path, name === "write", run)
			: this.observeCommand(child, call, run);
		return observed.then((result) => {
			this.end(call, result.isError);
			return result;
		});
	}

	private begin(name: string, args: unknown, child?: Child): Watched {
		const path = targetOf(name, args, child?.place.cwd ?? this.root);
		const command = SHELLS.includes(name) && isRecord(args) ? String(args.command) : undefined;
		const call: Watched = { child, path, command, fromMs: Date.now(), toMs: Infinity, others: [] };
		for (const other of this.running) {
			// What a child's own children do is its work too.
			if (other.child === child || (other.child && child?.descendsFrom(other.child))) continue;
			other.others.push(call);
			call.others.push(other);
		}
		this.running.add(call);
		return call;
	}

	private end(call: Watched, isError = false): void {
		this.running.delete(call);
		call.toMs = Date.now();
		call.others = [];
		if (isError) call.path = undefined;
	}

	private async observeEdit(
		child: Child,
		path: string,
		isWrite: boolean,
		run: () => Promise<ToolResult>,
	): Promise<ToolResult> {
		const { evidence } = child.run;
		const existed = existsSync(path);
		const target = attempt(() => realpathSync(path)) ?? path;
		const before = isWrite ? smallText(target) : undefined;
		const result = await run();
		const after = isWrite ? smallText(target) : undefined;
		const canCompare = before !== undefined && after !== undefined;
		if (result.isError || (existed && canCompare && before === after)) return result;
		const file = this.entryFor(evidence, path, existed);
		file.byCommand = undefined;
		file.shared = undefined;
		const reported = isRecord(result.details) ? result.details.patch : undefined;
		const diff = canCompare ? generateUnifiedPatch(file.path, before, after) : reported;
		if (typeof diff === "string") addDiff(evidence, file, diff);
		this.counted.set(path, fingerprint(path));
		return result;
	}

	/** Any tool that is not known to be harmless counts as a command. */
	private async observeCommand(child: Child, call: Watched, run: () => Promise<ToolResult>): Promise<ToolResult> {
		const { evidence } = child.run;
		if (evidence.unwatched) return run();
		const before = await scanFiles(child.place.cwd);
		if (before) this.texts = readLikelyFiles(before, call.command ?? "", this.texts);
		const { texts } = this;
		const result = await run();
		const after = before && (await scanFiles(child.place.cwd));
		if (!before || !after) {
			evidence.unwatched = true;
			return result;
		}
		const known = new Map(evidence.files.map((file) => [file.path, file]));
		let comparedChars = 0;
		for (const path of changedBetween(before, after)) {
			const changedMs = attempt(() => lstatSync(path).ctimeMs);
			const author = authorOf(path, changedMs, call, call.others);
			if (author === "other") continue;
			const shown = this.display(path);
			const file: ChangedFile = known.get(shown) ?? {
				path: shown,
				byCommand: true,
				shared: true,
				created: !before.has(path),
			};
			file.shared &&= author === "either";
			file.deleted = !after.has(path);
			known.set(shown, file);
			const old = before.has(path) ? texts.get(path)?.text : "";
			if (comparedChars < MAX_COMPARED_CHARS) comparedChars += this.compare(evidence, file, path, old);
		}
		// A scratch file that came and went is no change.
		evidence.files = [...known.values()].filter(({ created, deleted }) => !(created && deleted));
		return result;
	}

	/** Adds the diff of the file at `path` since it was `old`, if that is known. Returns how many characters were compared. */
	private compare(evidence: Evidence, file: ChangedFile, path: string, old: string | undefined): number {
		const current = fingerprint(path);
		const isCounted = current !== undefined && this.counted.get(path) === current;
		if (old === undefined || isCounted) return 0;
		const now = smallText(path);
		if (now === undefined || now === old) return 0;
		addDiff(evidence, file, generateUnifiedPatch(file.path, old, now));
		this.counted.set(path, current);
		return old.length + now.length;
	}

	private entryFor(evidence: Evidence, path: string, existed: boolean): ChangedFile {
		const shown = this.display(path);
		const known = evidence.files.find((file) => file.path === shown);
		if (known) return Object.assign(known, { deleted: false });
		const file = { path: shown, created: !existed };
		evidence.files.push(file);
		return file;
	}

	private display(path: string): string {
		return inside(this.root, path) ? relative(this.root, path) : path;
	}
}
