/** The custom agents that are in force. The model can write their files, so an edit that gives more power is asked for. */
import { isDeepStrictEqual } from "node:util";
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Host } from "../../core/host.ts";
import { serialQueue } from "../../core/serial.ts";
import { listSome } from "../../core/text.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import { type Agent, SWITCHED_OFF, unavailableAgent } from "./file.ts";
import { type AgentFile, readAgentFiles } from "./folders.ts";
import { effectsOf, powersGained } from "./power.ts";
import { BUILT_IN_NAMES, builtInAgent, keyOf } from "./roster.ts";

const TITLE = "Agent files were edited. Apply these changes?";
const AWAITS_CONSENT = "its file is the project's, and the user has not approved it (/essentials approve)";
const MAX_NAMES = 20;

/** Agents by {@link keyOf} their names. */
type Agents = Map<string, Agent>;

interface Memory {
	/** What the files said when they were last looked at. */
	seen: Agents;
	inForce: Agents;
	/** Each agent as it last could run, so that repairing its file asks for nothing that it had. */
	lastUsable: Agents;
}

interface Change {
	key: string;
	name: string;
	before?: Agent;
	after?: Agent;
}

const canRun = (agent: Agent | undefined): boolean => agent !== undefined && !agent.unavailable;

function describe(changes: Change[], declined: Change[]): string[] {
	const groups = {
		"Agents added": changes.filter(({ before, after }) => !canRun(before) && canRun(after)),
		"Agents changed": changes.filter(({ before, after }) => canRun(before) && canRun(after)),
		"Agents no longer available": changes.filter(({ before, after }) => canRun(before) && !canRun(after)),
		"Agent files not approved, so not in force until /reload": declined,
	};
	return Object.entries(groups).flatMap(([title, group]) => {
		const names = group.map(({ name }) => name);
		return names.length > 0 ? [`${title}: ${listSome(names, MAX_NAMES)}.`] : [];
	});
}

export class CustomAgents {
	private readonly host: Host;
	private readonly dialogs: Pick<Dialogs, "confirm">;
	private readonly inTurn = serialQueue();
	private files: AgentFile[] = [];
	private memory: Memory = { seen: new Map(), inForce: new Map(), lastUsable: new Map() };

	constructor(host: Host, dialogs: Pick<Dialogs, "confirm">) {
		this.host = host;
		this.dialogs = dialogs;
	}

	/** The project's come first. */
	get all(): Agent[] {
		return [...this.memory.inForce.values()];
	}

	/** A start or `/reload` takes the files as they are. Another session goes on with the agents that were in force. */
	open(ctx: ExtensionContext, isReload: boolean): void {
		const { wanted } = this.read(ctx);
		const asWritten = (): Memory => ({ seen: wanted, inForce: new Map(wanted), lastUsable: new Map() });
		this.memory = this.host.lasting("agents", asWritten);
		if (isReload) Object.assign(this.memory, asWritten());
		this.checkModelSettings();
	}

	/** Reads the files again and applies them. Returns what changed, in lines for the user and the model. */
	update(ctx: ExtensionContext): Promise<string[]> {
		return this.inTurn(async () => {
			const { inForce, lastUsable } = this.memory;
			for (const [key, agent] of inForce) if (canRun(agent)) lastUsable.set(key, agent);
			const { wanted, approved } = this.read(ctx);
			const changes = this.changesTo(wanted);
			const declined = await this.ask(ctx, changes, approved);
			this.memory.seen = wanted;
			const applied = changes.filter((change) => !declined.includes(change));
			for (const { key } of applied) {
				const agent = wanted.get(key);
				if (agent) inForce.set(key, agent);
				else for (const agents of [inForce, lastUsable]) agents.delete(key);
			}
			for (const { key, name, before } of declined) {
				if (!before) inForce.set(key, unavailableAgent(name, "the user has not approved its new file"));
			}
			this.checkModelSettings();
			return describe(applied, declined);
		});
	}

	private checkModelSettings(): void {
		const isAgent = (key: string): boolean => this.memory.inForce.has(key) || BUILT_IN_NAMES.includes(key);
		const unknown = Object.keys(this.host.config.subagents.models).filter((name) => !isAgent(keyOf(name)));
		const cure = "/subagents agents lists them.";
		const problems = unknown.map((name) => ({ message: `subagents.models names "${name}", which is no agent.`, cure }));
		this.host.report("agent models", problems);
	}

	/** `approved` are the agents whose very text the user has approved. */
	private read(ctx: ExtensionContext): { wanted: Agents; approved: Set<Agent | undefined> } {
		const { consent } = this.host;
		const { files, problems } = readAgentFiles(ctx.cwd, this.files);
		const usable = new Set(files.filter(({ agent }) => canRun(agent)).map(({ path }) => path));
		// A file that has gone no longer waits for approval.
		for (const { path } of this.files) if (!usable.has(path)) consent.files.delete(path);
		this.files = files;
		this.host.report("agent files", problems);

		const wanted: Agents = new Map();
		const approved = new Set<Agent | undefined>();
		const waiting: Agent[] = [];
		for (const { path, text, scope, agent } of files) {
			const needsConsent = scope === "project" && canRun(agent);
			if (needsConsent && !consent.allows({ path, text, effects: () => effectsOf(agent) })) waiting.push(agent);
			else if (!wanted.has(keyOf(agent.name))) wanted.set(keyOf(agent.name), agent);
			if (consent.files.get(path)?.state === "approved") approved.add(agent);
		}
		for (const { name } of waiting) {
			const key = keyOf(name);
			if (!wanted.has(key) && !builtInAgent(key)) wanted.set(key, unavailableAgent(name, AWAITS_CONSENT));
		}
		return { wanted, approved };
	}

	/** A change that was declined is not among them until its file changes again. */
	private changesTo(wanted: Agents): Change[] {
		const { seen } = this.memory;
		return [...new Set([...seen.keys(), ...wanted.keys()])].flatMap((key) => {
			if (isDeepStrictEqual(seen.get(key), wanted.get(key))) return [];
			const before = this.memory.inForce.get(key) ?? builtInAgent(key);
			const after = wanted.get(key) ?? builtInAgent(key);
			return isDeepStrictEqual(before, after) ? [] : [{ key, name: (after ?? before)?.name ?? key, before, after }];
		});
	}

	/** One question for all that gives more power. Returns the changes that the user did not approve. */
	private async ask(ctx: ExtensionContext, changes: Change[], approved: Set<Agent | undefined>): Promise<Change[]> {
		const lines = new Map<Change, string>();
		for (const change of changes) {
			const { key, name, before, after } = change;
			if (!after || approved.has(after)) continue;
			const wasBroken = before?.unavailable !== undefined && before.unavailable !== SWITCHED_OFF;
			const base = wasBroken ? this.memory.lastUsable.get(key) : before;
			const gains = powersGained(base, after);
			if (gains.length > 0) lines.set(change, `${name}${base ? "" : " (new)"} ${gains.join("; ")}`);
		}
		if (lines.size === 0) return [];
		const body = [...lines.values()].join("\n");
		return (await this.dialogs.confirm(ctx, { title: TITLE, body, signal: ctx.signal })) ? [] : [...lines.keys()];
	}
}
