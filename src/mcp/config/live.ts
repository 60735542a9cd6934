/** The MCP files through a session: read again at each use, with the user asked about edits that give more power. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { displayPath } from "../../core/files.ts";
import type { Host } from "../../core/host.ts";
import { safeLine } from "../../core/text.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import { Accepted } from "./changes.ts";
import { allProblems, loadServers, type McpConfig, type ServerChoice, type Sources } from "./load.ts";
import type { Server } from "./server.ts";

type Registered = Sources["registered"];

const UNCONFIRMED = "its entry was edited since Pi started, and the user has not confirmed that";

/** What the sessions of one Pi hand on to each other. */
interface Memory {
	accepted: Map<string, Server>;
	/** The servers that lacked a yes when the files were last read. */
	unconfirmed: string[];
	/** The folders that sessions have started in. */
	projects: string[];
	lastSound: Map<string, string>;
}

export class LiveConfig {
	private readonly host: Host;
	private readonly dialogs: Pick<Dialogs, "confirm">;
	/** By name: the entry that the user said no to, so that it is asked about once. */
	private readonly declined = new Map<string, string>();

	constructor(host: Host, dialogs: Pick<Dialogs, "confirm">) {
		this.host = host;
		this.dialogs = dialogs;
	}

	/** Takes servers that the user has just chosen as agreed to. */
	accept(servers: Server[]): void {
		this.accepted.accept(servers);
	}

	/** The same for a choice made in `/mcp`. */
	acceptChoice(name: string, choice: ServerChoice): void {
		this.accepted.acceptChoice(name, choice);
	}

	private get accepted(): Accepted {
		return new Accepted(this.memory.accepted);
	}

	private get memory(): Memory {
		return this.host.lasting("mcp", () => ({
			accepted: new Map(),
			unconfirmed: [],
			projects: [],
			lastSound: new Map(),
		}));
	}

	/**
	 * The first {@link read} of a session. The files count as the user's own when Pi starts, a project's also when it is
	 * first entered, and all at a `/reload`, except for edits that are known to lack a yes.
	 */
	start(ctx: ExtensionContext, registered: Registered, isReload: boolean): McpConfig {
		const { projects, unconfirmed } = this.memory;
		const isUsersOwn = ({ name, scope }: Server): boolean => {
			if (isReload) return !unconfirmed.includes(name);
			return projects.length === 0 || (scope === "project" && !projects.includes(ctx.cwd));
		};
		const { servers } = this.load(ctx, registered);
		this.accepted.accept(servers.filter((server) => !server.unapproved && isUsersOwn(server)));
		projects.push(ctx.cwd);
		return this.read(ctx, registered);
	}

	/** The servers as the files have them now. One whose edit lacks the user's yes is marked, and cannot start. */
	read(ctx: ExtensionContext, registered: Registered): McpConfig {
		const config = this.load(ctx, registered);
		const approved = this.host.consent.inState("approved").map(({ path }) => path);
		const edited = this.accepted.review(config.servers, ({ source }) => approved.includes(source));
		for (const server of edited) Object.assign(server, { unconfirmed: true, problem: UNCONFIRMED });
		this.memory.unconfirmed = edited.map(({ name }) => name);
		this.host.report("mcp", allProblems(config, ctx.cwd));
		return config;
	}

	/** {@link read}, after one question about the edits that the user has not seen. */
	async readAndAsk(ctx: ExtensionContext, registered: Registered): Promise<McpConfig> {
		const config = this.read(ctx, registered);
		const wasDeclined = ({ name, entry }: Server): boolean => this.declined.get(name) === JSON.stringify(entry);
		const unseen = config.servers.filter((server) => server.unconfirmed && !wasDeclined(server));
		return unseen.length > 0 && (await this.ask(ctx, unseen)) ? this.read(ctx, registered) : config;
	}

	/** Shows the edits and records the answer, which holds from the next {@link read}. */
	async ask(ctx: ExtensionContext, servers: Server[]): Promise<boolean> {
		const files = new Set(servers.map(({ source }) => displayPath(source, ctx.cwd)));
		const lines = servers.flatMap((server) => this.accepted.describe(server));
		const agreed = await this.dialogs.confirm(ctx, {
			title: `The MCP servers in ${[...files].join(", ")} were edited. Let them run?`,
			body: lines.map((line) => line.replace(/\S.*/s, safeLine)).join("\n"),
			signal: ctx.signal,
		});
		if (agreed) this.accepted.accept(servers);
		else for (const { name, entry } of servers) this.declined.set(name, JSON.stringify(entry));
		return agreed;
	}

	private load({ cwd }: ExtensionContext, registered: Registered): McpConfig {
		const { host } = this;
		const { lastSound } = this.memory;
		if (!host.config.mcp.enabled) return { servers: [], problems: [], autoEnableCodemode: false };
		return loadServers({ cwd, consents: (file) => host.consent.allows(file), registered, lastSound });
	}
}
