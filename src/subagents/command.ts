/** `/subagents`. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { attempt } from "../core/errors.ts";
import { tell } from "../core/host.ts";
import { type Command, type Completion, type Subcommand, splitFirstWord } from "../ui/command.ts";
import type { Dialogs } from "../ui/dialogs.ts";
import type { Panel } from "../ui/panel.ts";
import type { Agent } from "./agents/file.ts";
import { aboutAgent, searchAgents } from "./agents/find.ts";
import type { Child } from "./children/child.ts";
import { CANCELLED_BY_USER } from "./children/run.ts";
import { labelOf } from "./jobs/labels.ts";
import { headline, statusLines } from "./results/report.ts";
import type { Controls } from "./supervisor/controls.ts";
import { applyCommand } from "./view/apply.ts";
import { openPane } from "./view/herdr.ts";
import type { FleetScreen } from "./view/screen.ts";

interface CommandParts extends Controls {
	screen: FleetScreen;
	panel: Panel;
	dialogs: Dialogs;
	custom(): Agent[];
	/** Applies edits to the agent files. */
	refresh(ctx: ExtensionContext): Promise<void>;
}

const isActive = ({ run }: Child): boolean => run.active;

export function subagentsCommand(parts: CommandParts): Command {
	const { fleet, budget, patches, limits, screen, panel, dialogs, custom, refresh } = parts;

	function offer(fits: (child: Child) => boolean = () => true): Completion[] {
		return fleet.children.filter(fits).map(({ id, job }) => ({ value: id, description: labelOf(job) }));
	}

	/** A child's id is complete as it is. Else Enter after `worker#1` would take the suggestion `worker#10`. */
	function unlessNamed(complete: Subcommand["complete"]): Subcommand["complete"] {
		return (typed) => (attempt(() => fleet.find(typed)) ? [] : (complete?.(typed) ?? []));
	}

	function listAgents(topic = ""): string {
		const { described, others } = searchAgents(topic, custom());
		const more = others.length > 0 ? [`${others.length} more. Find one with /subagents agents <topic>.`] : [];
		return [...described.map(aboutAgent), ...more].join("\n");
	}

	function show(id: string, ctx: ExtensionContext): unknown {
		if (!id && fleet.children.length === 0) {
			return `No subagent has run yet. Ask Pi to delegate to one of these:\n${listAgents()}`;
		}
		const child = id ? fleet.find(id) : undefined;
		if (ctx.mode === "tui") return screen.inspect(child);
		if (child) return `${headline(child)}\n${child.answer}`;
		return [...fleet.children.flatMap(statusLines), budget.fullSummary].join("\n");
	}

	function steer(rest: string): string {
		const [id, message] = splitFirstWord(rest);
		const child = fleet.find(id);
		if (!message) throw new Error("Add a message: /subagents steer <id> <message>");
		child.steer(message);
		return `${child.id} will read that before its next step.`;
	}

	async function cancel(id: string, ctx: ExtensionContext): Promise<void> {
		const { active } = fleet;
		const all = id === "all" || (!id && active.length <= 1);
		const children = all ? active : [fleet.find(id, id ? fleet.children : active)].filter(isActive);
		const ending = fleet.cancel(children, CANCELLED_BY_USER);
		const ids = children.map((child) => child.id).join(", ");
		tell(ctx, ids ? `Cancelled ${ids}.` : "Nothing to cancel.");
		await ending;
	}

	async function resume(rest: string, ctx: ExtensionContext): Promise<string> {
		const [id, words] = splitFirstWord(rest);
		const child = fleet.find(id);
		const [, model, message = words] = /^--model[=\s]\s*(\S+)\s*(.*)$/s.exec(words) ?? [];
		if (!message && child.run.status === "done") throw new Error("Add a message: /subagents resume <id> <message>");
		await refresh(ctx);
		parts.resumeInBackground(child, message, model);
		if (ctx.hasUI) return `Resumed ${child.id} in the background.`;
		// In print mode Pi exits when the command returns.
		await child.run.lane;
		return `${headline(child)}\n${child.answer}`;
	}

	function background(id: string): string {
		const moved = parts.sendToBackground(id ? fleet.find(id) : undefined);
		return `Sent ${moved.map((child) => child.id).join(", ")} to the background.`;
	}

	async function pane(id: string): Promise<string> {
		const latest = fleet.active[0] ?? fleet.children.at(-1);
		const child = id || !latest ? fleet.find(id) : latest;
		await openPane(child, fleet, limits());
		return `Opened ${child.id} in a Herdr pane.`;
	}

	const apply = applyCommand(patches, dialogs);
	return {
		bare: (ctx) => show("", ctx),
		subcommands: {
			show: { about: "Inspect a child", run: show, complete: unlessNamed(() => offer()) },
			steer: { about: "Send a message to a running child", run: steer, complete: unlessNamed(() => offer(isActive)) },
			cancel: {
				about: "Stop a child, or all",
				run: cancel,
				complete: unlessNamed(() => [...offer(isActive), { value: "all", description: "Every running child" }]),
			},
			background: { about: "Let Pi go on while its children work", run: background },
			resume: {
				about: "Give a finished child more to do",
				run: resume,
				complete: unlessNamed(() => offer(({ run }) => !run.lane)),
			},
			apply: { ...apply, complete: unlessNamed(apply.complete) },
			undo: { about: "Take the last apply back", run: (_rest, ctx) => patches.undo(ctx.cwd) },
			pane: { about: "Follow a child in a Herdr pane", run: pane, complete: unlessNamed(() => offer()) },
			agents: {
				about: "List the agents, or those for a topic",
				run: async (topic, ctx) => {
					await refresh(ctx);
					return listAgents(topic);
				},
			},
			toggle: { about: "Fold or unfold the panel", run: () => panel.toggle() },
		},
	};
}
