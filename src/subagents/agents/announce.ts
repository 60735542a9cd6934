/** Tells the model which agents there are: in the tool's description until a conversation has sent it, then in messages. */
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Host, tell } from "../../core/host.ts";
import { DESCRIPTION } from "../tool.ts";
import { listAgents } from "./listing.ts";
import type { CustomAgents } from "./live.ts";

const NEWS_MESSAGE = "essentials-agents";

/** The list in the description that this conversation has sent, also before a restart. */
function declaredListing(branch: SessionEntry[]): string | undefined {
	const tools = branch.flatMap((entry) =>
		entry.type === "message" && entry.message.role === "system" ? (entry.message.toolsAdded ?? []) : [],
	);
	return tools
		.findLast(({ description }) => description.startsWith(DESCRIPTION))
		?.description.slice(DESCRIPTION.length);
}

function announcedListing(branch: SessionEntry[]): unknown {
	const isNews = (entry: SessionEntry) => entry.type === "custom_message" && entry.customType === NEWS_MESSAGE;
	const latest = branch.findLast(isNews);
	return latest?.type === "custom_message" ? latest.details : undefined;
}

/** Keeps `agents` current. `declare` is called with each new description of the tool. */
export function followAgentFiles(host: Host, agents: CustomAgents, declare: (description: string) => void): void {
	let described = "";

	async function update(ctx: ExtensionContext, mayTellModel: boolean): Promise<void> {
		const changes = await agents.update(ctx);
		if (changes.length > 0) tell(ctx, changes.join("\n"));

		const branch = ctx.sessionManager.getBranch();
		const declared = declaredListing(branch);
		const listing = listAgents(agents.all);
		if ((declared ?? listing) !== described) {
			described = declared ?? listing;
			declare(DESCRIPTION + described);
		}
		if (declared === undefined || !mayTellModel) return;

		const isStale = listing !== (announcedListing(branch) ?? declared);
		const lines = isStale ? [...changes, `The subagent tool's custom agents are now:${listing || " none"}`] : changes;
		if (lines.length === 0) return;
		const message = { customType: NEWS_MESSAGE, content: lines.join("\n"), details: listing, display: false };
		host.pi.sendMessage(message, { triggerTurn: false });
	}

	// Merely opening a session adds nothing to it.
	host.onStart((ctx, reason) => update(ctx, reason === "consent"));
	host.onRefresh((ctx) => update(ctx, true));
}
