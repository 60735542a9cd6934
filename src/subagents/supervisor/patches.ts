/** Applies children's patches and takes them back, for the model and for the user. */
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { ExtensionAPI, SessionEntry } from "@earendil-works/pi-coding-agent";
import { advisedError, curableError, ToolError } from "../../core/errors.ts";
import { patchOfferedAs } from "../children/before-records.ts";
import type { Child } from "../children/child.ts";
import type { Fleet } from "../children/fleet.ts";
import { type ApplyOutcome, applyPatches, type Preview, type Review, undoApply } from "../isolation/apply.ts";
import { locate } from "../isolation/git.ts";
import type { Conflict } from "../isolation/merge.ts";
import { patchName, patchPath, patchState, projectOf } from "../isolation/patches.ts";
import type { Report } from "../results/details.ts";
import { applyDetails, describeChanges, describeConflicts } from "../results/patches.ts";
import { receipt } from "../results/report.ts";
import type { Forwarder } from "../tools/forward.ts";
import { followLinks, inProject, inside, WRITERS } from "../tools/place.ts";
import type { SubagentCall } from "./call.ts";

const NEWS_MESSAGE = "essentials-subagent-patch";

interface PatchServices {
	pi: ExtensionAPI;
	fleet: Fleet;
	forwarder: Forwarder;
	entries(): SessionEntry[];
	/** Returns lines to add to the result. */
	onApplied(children: Child[]): Promise<string[]>;
	onUndone(children: Child[]): Promise<string[]>;
}

/** What an id stands for. */
interface Selection {
	patches: string[];
	root: string;
	/** The ids of the children, or else the names of the patches. */
	label: string;
	/** What `all` leaves out. */
	notes: string[];
}

export class Patches {
	private readonly services: PatchServices;
	/** Where this session last applied. A job's `cwd` can be in another repository than Pi's. */
	private lastRoot: string | undefined;

	constructor(services: PatchServices) {
		this.services = services;
	}

	/** The model's `apply`. It needs the power to write, and the gates' leave for each file. */
	async applyForModel(id: string | undefined, { ctx, caller, signal }: SubagentCall): Promise<Report> {
		const { pi, forwarder } = this.services;
		const active = WRITERS.filter((name) => pi.getActiveTools().includes(name));
		const writers = caller ? active.filter((name) => caller.tools.includes(name)) : active;
		if (writers.length === 0) {
			throw curableError("Nothing was applied, as writing files is switched off.", "run /subagents apply");
		}
		const selection = await this.select(id, caller?.place.cwd ?? ctx.cwd, caller);
		const gates = forwarder.gates(ctx, signal);
		const cwd = followLinks(ctx.cwd);
		const forGates = (name: string): string => {
			const path = inProject(join(selection.root, name), caller?.place.copy);
			return inside(cwd, path) ? relative(cwd, path) : path;
		};
		async function askGates({ files }: Preview): Promise<boolean> {
			for (const { path, old, content } of files) {
				const refusal = await gates.writeRefusal(writers, forGates(path), old, content);
				if (refusal === undefined) continue;
				const reason = `Nothing was applied, as a change to ${path} was refused: ${refusal}`;
				const advice = "Resume the child to leave that file out, or let the user run /subagents apply.";
				throw new ToolError(`${reason}\n${advice}`, `${reason}\nYou can run /subagents apply.`);
			}
			return true;
		}
		const outcome = await applyPatches(selection.root, selection.patches, askGates);
		if (outcome.changes.length > 0 && !caller?.place.copy) this.lastRoot = selection.root;
		for (const conflict of outcome.conflicts) {
			conflict.excerpt &&= (await gates.read(forGates(conflict.path), conflict.excerpt)).text;
		}
		const resume = (id: string): string => `subagent({action: "resume", id: "${id}", task: "Settle the conflicts"})`;
		const report = receipt(this.holders(selection.patches), await this.conclude(selection, outcome, resume));
		return { ...report, details: applyDetails(selection.label, outcome), isError: outcome.conflicts.length > 0 };
	}

	/** Returns what to tell the user, and throws on a conflict. The model learns of a change with its next turn. */
	async applyForUser(id: string, cwd: string, review: (label: string, root: string) => Review): Promise<string> {
		const selection = await this.select(id, cwd);
		const outcome = await applyPatches(selection.root, selection.patches, review(selection.label, selection.root));
		if (outcome.declined) return "";
		const text = await this.conclude(selection, outcome, (id) => `/subagents resume ${id} Settle the conflicts`);
		if (outcome.conflicts.length > 0) throw new Error(text);
		if (outcome.changes.length === 0) return text;
		this.lastRoot = selection.root;
		this.tellModel(`The user ran /subagents apply. ${text}`);
		return `${text}\n/subagents undo takes it back.`;
	}

	async undo(cwd: string): Promise<string> {
		const { changes, conflicts, patches } = await undoApply(this.lastRoot ?? (await locate(cwd)).root);
		const paths = patches.map(patchPath);
		if (conflicts.length > 0) {
			const cause = `Nothing was changed: edits since the work of ${this.label(paths)} was applied are in the way.`;
			throw new Error(`${cause}\n${describeConflicts(conflicts)}`);
		}
		const done = `Took back the work of ${this.label(paths)}, in ${describeChanges(changes)}`;
		const text = [done, ...(await this.services.onUndone(this.holders(paths)))].join("\n");
		this.services.fleet.changed();
		this.tellModel(`The user ran /subagents undo. ${text}`);
		return text;
	}

	/** The children whose work is in these patches. The steps of a chain share one. */
	holders(patches: string[]): Child[] {
		return this.services.fleet.children.filter(({ work }) => work?.patch && patches.includes(work.patch));
	}

	private label(patches: string[]): string {
		return patches.map((patch) => this.holders([patch]).at(-1)?.id ?? patchName(patch)).join(", ");
	}

	private async select(id: string | undefined, cwd: string, caller?: Child): Promise<Selection> {
		const { patches, notes } = id?.trim().toLowerCase() === "all" ? this.allReady(caller) : this.one(id, caller);
		const projects = patches.map((patch) => projectOf(patch, ""));
		const current = projects.includes("") ? (await locate(cwd)).root : cwd;
		const [root = current, other] = new Set(projects.map((project) => project || current));
		if (other) {
			throw advisedError("These patches are for different repositories.", `Apply each: ${this.label(patches)}.`);
		}
		return { patches, root, label: this.label(patches), notes };
	}

	/** `id` is a child's, or the name of a saved patch. */
	private one(id = "", caller?: Child): Pick<Selection, "patches" | "notes"> {
		const { fleet, entries } = this.services;
		const hasRecord = fleet.children.some((child) => child.id === id);
		const older = hasRecord ? undefined : patchOfferedAs(id, entries());
		const saved = patchPath(patchName(older ?? id));
		if (!caller && existsSync(saved)) return { patches: [saved], notes: [] };
		const { run, work, job, id: name } = fleet.find(id, fleet.under(caller));
		if (!job.isolated) throw new Error(`${name} has no patch, as it worked on the files themselves.`);
		if (run.lane) throw new Error(`${name} has no patch until its job ends.`);
		if (!work?.patch) throw new Error(`${name} left no patch. ${work?.problem ?? "It changed no file in its copy."}`);
		return { patches: [work.patch], notes: [] };
	}

	/** The pending patches of the caller's children that are done. Other work is applied only by its id. */
	private allReady(caller: Child | undefined): Pick<Selection, "patches" | "notes"> {
		const isolated = this.services.fleet.children.filter(({ parent, job }) => parent === caller && job.isolated);
		const isPending = ({ work }: Child): boolean => work?.patch !== undefined && patchState(work.patch) === "pending";
		const unready = isolated.filter((child) => child.run.lane || (isPending(child) && child.run.status !== "done"));
		const ready = isolated.filter(
			(child) => isPending(child) && !unready.some(({ work }) => work?.patch === child.work?.patch),
		);
		const left = unready.map(({ id, run }) => `${id} (${run.status})`).join(", ");
		const notes = left ? [`Left out, as they have not finished: ${left}. Name one to apply it once it has ended.`] : [];
		return { patches: [...new Set(ready.flatMap(({ work }) => work?.patch ?? []))], notes };
	}

	private async conclude(selection: Selection, outcome: ApplyOutcome, resume: (id: string) => string): Promise<string> {
		const { patches, label, notes } = selection;
		const { changes, conflicts } = outcome;
		if (patches.length === 0) return ["No finished patch is waiting to be applied.", ...notes].join("\n");
		if (conflicts.length > 0) return this.explain(patches, conflicts, resume);
		const done =
			changes.length > 0
				? `Applied the work of ${label}, unstaged, to ${describeChanges(changes)}`
				: `The work of ${label} is already applied. Nothing changed.`;
		const news = await this.services.onApplied(this.holders(patches));
		this.services.fleet.changed();
		return [done, ...news, ...notes].join("\n");
	}

	private explain(patches: string[], conflicts: Conflict[], resume: (id: string) => string): string {
		const at = patches.findIndex((patch) => patchName(patch) === conflicts[0]?.source);
		const culprit = patches.slice(at, at + 1);
		const earlier = this.label(patches.slice(0, at));
		const child = this.holders(culprit).at(-1);
		const wayOn = child
			? `Resume it, which gives it the current files with the conflicts, then apply it again: ${resume(child.id)}`
			: `Change those parts of the files and apply it again, or take what you need from ${culprit[0]}.`;
		return [
			`Nothing was changed. The work of ${this.label(culprit)} conflicts with the files${earlier && ` after that of ${earlier}`}:`,
			describeConflicts(conflicts),
			earlier ? `First apply ${earlier} by id. ${wayOn}` : wayOn,
		].join("\n");
	}

	private tellModel(content: string): void {
		this.services.pi.sendMessage({ customType: NEWS_MESSAGE, content, display: false }, { triggerTurn: false });
	}
}
