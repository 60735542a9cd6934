/**
 * Which edits to the MCP files need the user's yes. The model can write those files, so a command or address that is
 * new since Pi started, or a restriction that is gone, keeps its server from running until then.
 */
import { describeEntry, maskEntry } from "./effects.ts";
import { launchOf, type ServerEntry } from "./entry.ts";
import type { ServerChoice } from "./load.ts";
import { keepsAll } from "./restrictions.ts";
import { isUsable, type Server, serverId } from "./server.ts";

const exposuresOf = ({ exposure, toolExposure }: ServerEntry): string => JSON.stringify([exposure, toolExposure]);
/** A user's server follows Pi from folder to folder. */
const projectOf = ({ scope, folder }: Server): string | undefined => (scope === "project" ? folder : undefined);
const runsTheSame = (a: Server, b: Server): boolean =>
	projectOf(a) === projectOf(b) && launchOf(a.entry) === launchOf(b.entry);

function showsHiddenTools(before: ServerEntry, after: ServerEntry): boolean {
	const hid = [before.exposure, ...Object.values(before.toolExposure ?? {})].includes("hidden");
	return hid && exposuresOf(before) !== exposuresOf(after);
}

/** What `server` may do that `before` might not, as the end of a sentence. */
function gainOver(before: Server | undefined, server: Server): string | undefined {
	if (!before) return "is new";
	if (!runsTheSame(before, server)) return "has changed";
	if (before.entry.enabled === false) return "was turned on";
	if (!keepsAll(before.entry, server.entry) || showsHiddenTools(before.entry, server.entry)) {
		return "has lost a restriction";
	}
	return undefined;
}

export class Accepted {
	/** By id: the last definition that the user started Pi with, agreed to, or made stricter. */
	private readonly servers: Map<string, Server>;

	constructor(servers: Map<string, Server>) {
		this.servers = servers;
	}

	accept(servers: Server[]): void {
		for (const server of servers) this.servers.set(serverId(server.name), structuredClone(server));
	}

	/** A choice made in `/mcp` is the user's own, but says nothing about other changes to that server. */
	acceptChoice(name: string, choice: ServerChoice): void {
		Object.assign(this.earlier(name)?.entry ?? {}, choice);
	}

	/** Returns the servers that need a yes, and accepts the others. `wasShown` tells those of a file just approved. */
	review(servers: Server[], wasShown: (server: Server) => boolean): Server[] {
		const needYes: Server[] = [];
		for (const server of servers) {
			if (server.entry.enabled === false) this.acceptChoice(server.name, { enabled: false });
			if (!isUsable(server)) continue;
			const before = this.earlier(server.name);
			const isConsented = wasShown(server) && !(before && runsTheSame(before, server));
			if (server.scope === "extension" || isConsented || !gainOver(before, server)) this.accept([server]);
			else needYes.push(server);
		}
		return needYes;
	}

	/** What the user would agree to, a line each. What the edit took away comes last. */
	describe(server: Server): string[] {
		const before = this.earlier(server.name);
		const lines = describeEntry(maskEntry(server.entry));
		const earlier = before ? describeEntry(maskEntry(before.entry)) : [];
		const gone = earlier.filter((line) => !lines.includes(line)).map((line) => `before: ${line}`);
		return [`${server.name} ${gainOver(before, server)}`, ...[...lines, ...gone].map((line) => `  ${line}`)];
	}

	private earlier(name: string): Server | undefined {
		return this.servers.get(serverId(name));
	}
}
