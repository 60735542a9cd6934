/** The MCP files through a session: read again at each use, with the user asked about edits that give more power. */
import type { ExtensionContext } from "@earendil-works/pi-coding-agent";
import { displayPath } from "../../core/files.ts";
import type { Host } from "../../core/host.ts";
import { safeLine } from "../../core/text.ts";
import type { Dialogs } from "../../ui/dialogs.ts";
import { Accepted } from "./changes.ts";
import { allProblems, loadServers, type McpConfig, type Sources } from "./load.ts";
import type { Server } from "./server.ts";

const UNCONFIRMED = "its entry was edited in this session, and the user has not confirmed that";

export class LiveConfig {
	readonly accepted = new Accepted();
	private readonly host: Host;
	private readonly dialogs: Pick<Dialogs, "confirm">;
	private readonly lastSound = new Map<string, string>();
	/** By name: the entry that the user said no to, so that it is asked about once. */
	private readonly declined = new Map<string, string>();
	private isFirstRead = true;

	constructor(host: Host, dialogs: Pick<Dialogs, "confirm">) {
		this.host = host;
		this.dialogs = dialogs;
	}

	/** The servers as the files have them now. One whose edit lacks the user's yes is marked, and cannot start. */
	async read(ctx: ExtensionContext, registered: Sources["registered"]): Promise<McpConfig> {
		const { host, lastSound } = this;
		if (!host.config.mcp.enabled) return { servers: [], problems: [], autoEnableCodemode: false };
		const config = loadServers({ cwd: ctx.cwd, consents: (file) => host.consent.allows(file), registered, lastSound });
		if (this.isFirstRead) this.accepted.accept(config.servers.filter(({ unapproved }) => !unapproved));
		this.isFirstRead = false;

		const approved = host.consent.inState("approved").map(({ path }) => path);
		const edited = this.accepted.review(config.servers, ({ source }) => approved.includes(source));
		const fresh = edited.filter(({ name, entry }) => this.declined.get(name) !== JSON.stringify(entry));
		const agreed = fresh.length > 0 && (await this.ask(ctx, fresh)) ? fresh : [];
		for (const server of edited.filter((one) => !agreed.includes(one))) {
			Object.assign(server, { unconfirmed: true, problem: UNCONFIRMED });
		}
		host.report("mcp", allProblems(config, ctx.cwd));
		return config;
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
}
