/** Tells the model which agents there are: in the tool's description until a conversation has sent it, then in messages. */
import type { ExtensionContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Host, tell } from "../../core/host.ts";
import { SUBAGENT_DESCRIPTION } from "../tool.ts";
import { listAgents } from "./listing.ts";
import type { CustomAgents } from "./live.ts";

const NEWS_MESSAGE = "essentials-agents";

/** The list in the description that this conversation has sent, also before a restart. */
function declaredListing(branch: SessionEntry[]): string | undefined {
	const tools = branch.flatMap((entry) =>
		entry.type === "message" && entry.message.role === "system" ? (entry.message.toolsAdded ?? []) : [],
	);
	return tools
		.findLast(({ description }) => description.startsWith(SUBAGENT_DESCRIPTION))
		?.description.slice(SUBAGENT_DESCRIPTION.length);
}

function announcedListing(branch: SessionEntry[]): unknown {
	const isNews = (entry: SessionEntry) => entry.type === "custom_message" && entry.customType === NEWS_MESSAGE;
	const latest = branch.findLast(isNews);
	return latest?.type === "custom_message" ? latest.details : undefined;
}

/** Keeps `agents` current. `declare` is called with each new description of the tool. */
export function followAgentFiles(host: Host, agents: CustomAgents, declare: (description: string) => void): void {
	let described = "";

	/** Returns the list that the conversation has sent, if it has. */
	function describeAgents(ctx: ExtensionContext): string | undefined {
		const declared = declaredListing(ctx.sessionManager.getBranch());
		const listing = declared ?? listAgents(agents.all);
		if (listing !== described) declare(SUBAGENT_DESCRIPTION + listing);
		described = listing;
		return declared;
	}

	async function update(ctx: ExtensionContext): Promise<void> {
		const changes = await agents.update(ctx);
		if (changes.length > 0) tell(ctx, changes.join("\n"));
		const declared = describeAgents(ctx);
		if (declared === undefined) return;

		const listing = listAgents(agents.all);
		const isStale = listing !== (announcedListing(ctx.sessionManager.getBranch()) ?? declared);
		const lines = isStale ? [...changes, `The subagent tool's custom agents are now:${listing || " none"}`] : changes;
		if (lines.length === 0) return;
		const message = { customType: NEWS_MESSAGE, content: lines.join("\n"), details: listing, display: false };
		host.pi.sendMessage(message, { triggerTurn: false });
	}

	let isOpen = false;
	host.onStart((ctx, reason) => {
		if (isOpen && reason === "reconfigure") return update(ctx);
		isOpen = true;
		agents.open(ctx, reason === "reload");
		describeAgents(ctx);
	});
	host.onRefresh(update);
}
