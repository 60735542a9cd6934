/** What the model may do only after the user's yes. Every route passes here, a subagent's and a script's included. */
import type { Fields } from "../../core/args.ts";
import { ToolError } from "../../core/errors.ts";
import { serialQueue } from "../../core/serial.ts";
import { spellOut } from "../../core/text.ts";
import type { Choose } from "../../ui/dialogs.ts";
import type { Tool } from "../catalog/catalog.ts";
import { needsApproval } from "../config/restrictions.ts";
import type { Server } from "../config/server.ts";

const ONCE = "Allow once";
const SESSION = "Allow for this session";
const NO = "No";

interface Approver {
	/** The subagent whose call is running, if it is not the main agent's. */
	asker(): string | undefined;
	canAsk(): boolean;
	choose: Choose;
}

/** With invisible characters spelled out, so that what is shown is what is sent. */
function showArguments(args: Fields): string {
	return JSON.stringify(args, null, 2).replace(/[\p{Cf}\x7f-\x9f]/gu, spellOut);
}

export class ToolApprovals {
	private readonly approver: Approver;
	/** By the server's key, so that a changed entry asks again. */
	private readonly allowedTools = new Set<string>();
	private readonly disabledByModel = new Set<string>();
	/** One question at a time, so that a yes for the session settles the calls behind it. */
	private readonly inTurn = serialQueue();

	constructor(approver: Approver) {
		this.approver = approver;
	}

	/** Throws unless the call needs no approval, or gets it. */
	async approveCall({ server, name, asksApproval }: Tool, args: Fields, signal?: AbortSignal): Promise<void> {
		const key = `${server.key} ${name}`;
		const isListed = needsApproval(server, name);
		if (!(isListed || asksApproval) || this.allowedTools.has(key)) return;
		const label = `${server.name}/${name}`;
		if (!this.approver.canAsk()) {
			const reason = isListed ? `"approveTools" lists it` : "its server asks for that";
			throw new Error(`${label} did not run: it needs the user's approval, as ${reason}, and no user is here.`);
		}
		const title = `Let ${this.approver.asker() ?? "the model"} call ${label}?`;
		const choice = await this.inTurn(async () => {
			if (this.allowedTools.has(key)) return SESSION;
			const body = showArguments(args);
			const chosen = await this.approver.choose({ title, body, options: [ONCE, SESSION, NO], signal });
			if (chosen === SESSION) this.allowedTools.add(key);
			return chosen;
		});
		if (choice === ONCE || choice === SESSION) return;
		const refusal = `did not approve this call, so ${label} did not run.`;
		throw new ToolError(`The user ${refusal}`, `You ${refusal}`);
	}

	noteDisabled({ name }: Server): void {
		this.disabledByModel.add(name);
	}

	/** Throws unless the model only undoes its own `disable`, or the user agrees. */
	async approveEnable({ name }: Server, target: string, signal?: AbortSignal): Promise<void> {
		if (this.disabledByModel.has(name)) return;
		const title = `Let ${this.approver.asker() ?? "the model"} turn on MCP server ${name}?`;
		const body = `It is disabled, and would stay on in this project.\n${target}`;
		if ((await this.approver.choose({ title, body, options: ["Yes", NO], signal })) === "Yes") return;
		const reason = `MCP server "${name}" stays off.`;
		const cure = `turn it on: /mcp enable ${name}`;
		throw new ToolError(`${reason} Only the user can ${cure}`, `${reason} To ${cure}`);
	}

	/** Call it with the servers that are on: whoever turns one off next may be the user. */
	noteEnabled(servers: Server[]): void {
		for (const { name } of servers) this.disabledByModel.delete(name);
	}
}
