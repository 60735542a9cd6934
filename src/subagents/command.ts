/** `/subagents` and its Tab completion. */
import { existsSync, readdirSync, statSync } from "node:fs";
import { basename } from "node:path";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { statePath } from "../core/files.ts";
import { tell } from "../core/host.ts";
import { errorMessage, safeLine, shorten } from "../core/text.ts";
import type { Panel } from "../ui/panel.ts";
import type { Child } from "./children/child.ts";
import { type Agent, withBuiltIns } from "./jobs/agents.ts";
import { headline } from "./results/report.ts";
import type { Supervisor } from "./supervisor.ts";
import { reviewAndApply } from "./view/apply.ts";
import { openPane } from "./view/herdr.ts";

interface Scene {
	ctx: ExtensionContext;
	panel: Panel;
	/** Absent until the first delegation. */
	supervisor?: Supervisor;
	custom: Agent[];
}

interface Subcommand {
	about: string;
	/** The children that Tab offers. */
	takes?(child: Child): boolean;
	run(scene: Scene, id: string | undefined, message: string): unknown;
}

const isActive = ({ run }: Child): boolean => run.active;

function started({ supervisor }: Scene): Supervisor {
	if (!supervisor) throw new Error("No subagent has run since this session was loaded.");
	return supervisor;
}

function required(message: string, name: string): string {
	if (!message) throw new Error(`Add a message: /subagents ${name} <id> <message>`);
	return message;
}

const patchPath = (name: string): string => statePath("patches", `${name}.patch`);

/** The patches of every session, newest first. */
function savedPatches(): { name: string; savedAt: Date }[] {
	return (existsSync(statePath("patches")) ? readdirSync(statePath("patches")) : [])
		.filter((file) => file.endsWith(".patch"))
		.map((file) => ({ name: basename(file, ".patch"), savedAt: statSync(statePath("patches", file)).mtime }))
		.sort((a, b) => b.savedAt.getTime() - a.savedAt.getTime());
}

async function apply(scene: Scene, id: string | undefined): Promise<void> {
	const saved = savedPatches();
	const byName = saved.find(({ name }) => name === id || `${name}.patch` === id);
	if (byName) return reviewAndApply(scene.ctx, byName.name, patchPath(byName.name));
	if (!id || !scene.supervisor) {
		const lines = saved.slice(0, 10).map(({ name, savedAt }) => `${name}  ${savedAt.toLocaleString()}`);
		const list = lines.length > 0 ? ["Choose one with /subagents apply <id>:", ...lines] : ["No patch is saved."];
		return tell(scene.ctx, (id ? `There is no patch "${id}". ` : "") + list.join("\n"), id ? "error" : "info");
	}
	const child = scene.supervisor.fleet.find(id);
	if (child.run.lane) throw new Error(`${child.id} has no patch until its job ends.`);
	if (!child.work?.patch)
		throw new Error(`${child.id} left no patch. ${child.work?.problem ?? "It changed no file in a worktree."}`);
	return reviewAndApply(scene.ctx, child.id, child.work.patch);
}

function listAgents(custom: Agent[]): string {
	return withBuiltIns(custom)
		.map(({ name, description }) => `${name}: ${shorten(safeLine(description), 200)}`)
		.join("\n");
}

function show(scene: Scene, id: string | undefined): unknown {
	const { ctx, supervisor, custom } = scene;
	if (!id && !supervisor?.fleet.children.length) {
		return tell(ctx, `No subagent has run yet. Ask Pi to delegate to one of these:\n${listAgents(custom)}`);
	}
	const { fleet, screen } = started(scene);
	const child = id ? fleet.find(id) : undefined;
	if (ctx.mode === "tui") return screen.inspect(child);
	return tell(
		ctx,
		(child ? [headline(child), child.answer] : [...fleet.children.map(headline), fleet.budget]).join("\n"),
	);
}

const SUBCOMMANDS = new Map<string, Subcommand>(
	Object.entries({
		show: { about: "Inspect a child", takes: () => true, run: show },
		steer: {
			about: "Send a message to a running child",
			takes: isActive,
			run(scene, id, message) {
				const child = started(scene).fleet.find(id);
				child.steer(required(message, "steer"));
				tell(scene.ctx, `${child.id} will read that before its next step.`);
			},
		},
		cancel: {
			about: "Stop a child, or all",
			takes: isActive,
			async run(scene, id) {
				const supervisor = started(scene);
				const { active } = supervisor.fleet;
				const all = id === "all" || (!id && active.length <= 1);
				const children = all ? active : [supervisor.fleet.find(id, id ? undefined : active)].filter(isActive);
				const ending = supervisor.cancel(children, "The user cancelled it.");
				tell(
					scene.ctx,
					children.length > 0 ? `Cancelled ${children.map((child) => child.id).join(", ")}.` : "Nothing to cancel.",
				);
				await ending;
			},
		},
		resume: {
			about: "Give a finished child more to do",
			takes: ({ run, messages }) => !run.lane && messages.length > 0,
			run(scene, id, message) {
				const child = started(scene).fleet.find(id);
				started(scene).resumeInBackground(child, required(message, "resume"));
				tell(scene.ctx, `Resumed ${child.id} in the background.`);
			},
		},
		apply: { about: "Review and apply a worktree's patch", takes: ({ work }) => work?.patch !== undefined, run: apply },
		pane: {
			about: "Follow a child in a Herdr pane",
			takes: () => true,
			async run(scene, id) {
				const { fleet } = started(scene);
				const child = id ? fleet.find(id) : (fleet.active[0] ?? fleet.children.at(-1) ?? fleet.find(id));
				await openPane(child, fleet);
				tell(scene.ctx, `Opened ${child.id} in a Herdr pane.`);
			},
		},
		agents: { about: "List the agents", run: ({ ctx, custom }) => tell(ctx, listAgents(custom)) },
		toggle: { about: "Fold or unfold the panel", run: ({ panel }) => panel.toggle() },
	} satisfies Record<string, Subcommand>),
);

export async function runCommand(typed: string, scene: Scene): Promise<void> {
	const [, name = "show", id, message = ""] = /^(\S+)\s*(\S+)?\s*(.*)$/s.exec(typed.trim()) ?? [];
	try {
		const subcommand = SUBCOMMANDS.get(name);
		if (!subcommand) throw new Error(`/subagents has no "${name}". Use ${[...SUBCOMMANDS.keys()].join(", ")}.`);
		await subcommand.run(scene, id, message);
	} catch (error) {
		tell(scene.ctx, errorMessage(error), "error");
	}
}

export function complete(typed: string, supervisor: Supervisor | undefined): AutocompleteItem[] {
	const [name = "", id, ...rest] = typed.trimStart().split(/\s+/);
	if (id === undefined) {
		const names = [...SUBCOMMANDS].filter(([known]) => known.startsWith(name));
		return names.map(([label, { about, takes }]) => ({
			value: takes ? `${label} ` : label,
			label,
			description: about,
		}));
	}
	const children = supervisor?.fleet.children.filter((child) => SUBCOMMANDS.get(name)?.takes?.(child)) ?? [];
	const choices = children.map((child) => ({ label: child.id, description: safeLine(child.job.task.slice(0, 80)) }));
	if (name === "cancel") choices.push({ label: "all", description: "Every running child" });
	if (name === "apply") {
		const others = savedPatches().filter(
			(saved) => !children.some(({ work }) => work?.patch === patchPath(saved.name)),
		);
		choices.push(...others.map((saved) => ({ label: saved.name, description: saved.savedAt.toLocaleString() })));
	}
	const matching = choices.filter(({ label }) => rest.length === 0 && label.includes(id));
	return matching.map((choice) => ({ ...choice, value: `${name} ${choice.label}` }));
}
