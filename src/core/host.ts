/** What every feature gets: Pi, the config, the consent gate, and one list of problems. */
import type { ExtensionAPI, ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { Tools } from "../pi/tools.ts";
import { type ConfigFile, readConfigFiles } from "./config/load.ts";
import { type ResolvedConfig, resolveConfig, type SettingChange } from "./config/resolve.ts";
import type { Config } from "./config/schema.ts";
import type { Setting } from "./config/setting.ts";
import { Consent } from "./consent.ts";
import type { Problem } from "./contracts.ts";
import { withFailureDetails } from "./errors.ts";
import { displayPath } from "./files.ts";
import { type LastingState, lastingState } from "./lasting.ts";
import { serialQueue } from "./serial.ts";
import { errorMessage, safeLine, safeText } from "./text.ts";

/** `reconfigure`: the session goes on, but the user approved or revoked project files, or edited the config. */
export type StartReason = SessionStartEvent["reason"] | "reconfigure";
type StartHandler = (ctx: ExtensionContext, reason: StartReason) => void | Promise<void>;
type RefreshHandler = (ctx: ExtensionContext) => void | Promise<void>;

export class Host {
	readonly pi: ExtensionAPI;
	readonly tools: Tools;
	/** The files that the config comes from, as they were when they were applied. */
	configFiles: ConfigFile[];
	private resolved: ResolvedConfig;
	private declined: SettingChange[] = [];
	private gate: Consent | undefined;
	private lastingState: LastingState = new Map();
	private readonly startHandlers: StartHandler[] = [];
	private readonly refreshHandlers: RefreshHandler[] = [];
	private readonly inTurn = serialQueue();
	private readonly reported = new Map<string, Problem[]>();
	private readonly announced = new Set<string>();

	/** `configFiles` serve until a session starts, which is when the project and its consent are known. */
	constructor(pi: ExtensionAPI, configFiles: ConfigFile[]) {
		this.pi = pi;
		this.tools = new Tools(pi, withFailureDetails);
		this.configFiles = configFiles;
		this.resolved = resolveConfig(configFiles);
	}

	/** Read it at each use: it changes with consent and edits. */
	get config(): Config {
		return this.resolved.config;
	}

	get settings(): Setting[] {
		return this.resolved.settings;
	}

	get consent(): Consent {
		if (!this.gate) throw new Error("Project consent is not known before the session starts.");
		return this.gate;
	}

	get problems(): Problem[] {
		const failure = this.gate?.failure;
		const unreadable = failure ? [{ message: failure, cure: "Project files are skipped until then." }] : [];
		const inConfig = this.configFiles.flatMap(({ problems }) => problems);
		return [...inConfig, ...unreadable, ...[...this.reported.values()].flat()];
	}

	/**
	 * Plain data that all sessions of this Pi share, once one has started. It is for what the user has agreed to, so
	 * that `/new` does not put the model's edits in force.
	 */
	lasting<State>(name: string, create: () => State): State {
		if (!this.lastingState.has(name)) this.lastingState.set(name, create());
		return this.lastingState.get(name) as State;
	}

	/** Use this in place of `session_start`. Handlers run in order, with config and consent settled, and may run again. */
	onStart(handler: StartHandler): void {
		this.startHandlers.push(handler);
	}

	/** `handler` looks at its files again and applies what has changed. It must not call {@link refresh}. */
	onRefresh(handler: RefreshHandler): void {
		this.refreshHandlers.push(handler);
	}

	/** Applies edits to config, MCP and agent files. It runs before each prompt; call it before acting on those files. */
	refresh(ctx: ExtensionContext): Promise<void> {
		return this.inTurn(async () => {
			await this.runEach("refresh", this.refreshHandlers, (handler) => handler(ctx));
			this.announce(ctx, "startup");
		});
	}

	/** Runs `load` once, while the model is still writing its first call of `tool`, so that the call need not wait. */
	preload(tool: string, load: (ctx: ExtensionContext) => Promise<unknown>): void {
		const stopWatching = this.pi.on("message_update", ({ assistantMessageEvent: event }, ctx) => {
			const block = event.type === "toolcall_start" ? event.partial.content[event.contentIndex] : undefined;
			if (block?.type !== "toolCall" || block.name !== tool) return;
			stopWatching();
			// A failure comes up again at the call, which reports it.
			load(ctx).catch(() => {});
		});
	}

	/** Replaces the problems of `topic`. `/essentials` lists them; those known at start are also shown once. */
	report(topic: string, problems: Problem[]): void {
		this.reported.set(topic, problems);
	}

	async start(ctx: ExtensionContext, reason: StartReason): Promise<void> {
		const gate = new Consent(this.pi, ctx);
		this.gate = gate;
		if (reason !== "reconfigure") await this.openSession(ctx.cwd, reason);
		this.lastingState.set("config", { files: this.configFiles, declined: this.declined });
		this.resolved = resolveConfig(this.configFiles, (file) => gate.allows(file), this.declined);
		await this.runEach("start", this.startHandlers, (handler) => handler(ctx, reason));
		this.announce(ctx, reason);
	}

	/** Goes on with edited config files, less the changes that the user did not approve. */
	applyEdit(ctx: ExtensionContext, files: ConfigFile[], declined: SettingChange[]): Promise<void> {
		this.configFiles = files;
		this.declined = declined;
		return this.start(ctx, "reconfigure");
	}

	/** A start or `/reload` takes the config files as they are. Another session goes on with those that were in force. */
	private async openSession(cwd: string, reason: StartReason): Promise<void> {
		this.lastingState = lastingState(reason === "startup");
		if (reason === "reload") this.lastingState.delete("config");
		const earlier = this.lasting("config", () => ({ files: [] as ConfigFile[], declined: [] as SettingChange[] }));
		const files = await readConfigFiles(cwd);
		this.configFiles = files.map((file) => earlier.files.find(({ path }) => path === file.path) ?? file);
		this.declined = earlier.declined;
	}

	/** A handler's failure becomes a problem, and stops no other. A handler may add handlers, which are then reached. */
	private async runEach<Handler>(
		topic: string,
		handlers: Handler[],
		run: (handler: Handler) => unknown,
	): Promise<void> {
		for (const [index, handler] of handlers.entries()) {
			try {
				await run(handler);
				this.report(`${topic} ${index}`, []);
			} catch (error) {
				this.report(`${topic} ${index}`, [{ message: errorMessage(error), cure: "Correct the cause, then /reload." }]);
			}
		}
	}

	private announce(ctx: ExtensionContext, reason: StartReason): void {
		const lines = this.problems.map(({ message, cure }) => `${message} ${cure}`);
		const waiting = this.consent.inState("waiting").map(({ path }) => displayPath(path, ctx.cwd));
		if (waiting.length > 0 && reason !== "reconfigure") {
			const cure = ctx.hasUI ? "Review with /essentials approve." : "Use /essentials approve in Pi, or pass --approve.";
			const names = waiting.length > 4 ? [...waiting.slice(0, 3), `${waiting.length - 3} more`] : waiting;
			lines.push(`Project files skipped until you approve them: ${names.join(", ")}. ${cure}`);
		}
		const fresh = lines.filter((line) => !this.announced.has(line));
		for (const line of fresh) this.announced.add(line);
		const shown = fresh.length > 8 ? [...fresh.slice(0, 6), "More in /essentials.", ...fresh.slice(-1)] : fresh;
		if (shown.length > 0) tell(ctx, `pi-essentials: ${shown.map(safeLine).join("\n")}`, "warning");
	}
}

/** Tells the user something in any mode. Without a UI it goes to stderr, as stdout carries the answer. */
export function tell(ctx: ExtensionContext, message: string, level: "info" | "warning" | "error" = "info"): void {
	const text = safeText(message);
	if (ctx.hasUI) ctx.ui.notify(text, level);
	else console.error(text);
}
