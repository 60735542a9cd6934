/** Holds a child's calls to the rules of its agent's file, and asks the user where those say so. */
import { fieldsIn } from "../../core/args.ts";
import { ToolError } from "../../core/errors.ts";
import type { Choose } from "../../ui/dialogs.ts";
import { judgeCall } from "../agents/call-rules.ts";
import type { Child } from "../children/child.ts";
import type { Call } from "./search-by-read.ts";

const ONCE = "Allow once";
const REFUSALS = {
	ask: { message: "The user has not approved this call.", summary: "You did not approve this call." },
	deny: { message: "Your agent's file forbids this call.", summary: "Its agent's file forbids this call." },
};

function describeArguments(args: unknown): string {
	const fields = Object.entries(fieldsIn(args));
	const show = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value, null, 2));
	return fields.map(([name, value]) => `${name}: ${show(value)}`).join("\n");
}

export class Approvals {
	private readonly ask: Choose;
	/** A child's id and a tool that the user has allowed it for good. */
	private readonly standing = new Set<string>();

	constructor(ask: Choose) {
		this.ask = ask;
	}

	/** Why the call must not run. Without a UI, what needs the user's yes does not get it. */
	async refusalOf(child: Child, call: Call): Promise<ToolError | undefined> {
		const { callRules = [] } = child.job.agent;
		const verdict = judgeCall(callRules, call.name, call.args);
		if (verdict === "allow" || (verdict === "ask" && (await this.approve(child, call)))) return undefined;
		const { message, summary } = REFUSALS[verdict];
		const allowed = callRules.filter(({ tool }) => tool === call.name).flatMap(({ commands }) => commands.allow);
		const advice = `You may run these, one at a time and without pipes or redirection: ${allowed.join(", ")}`;
		return new ToolError(allowed.length > 0 ? `${message} ${advice}` : message, summary);
	}

	private async approve({ id, run }: Child, call: Call): Promise<boolean> {
		const key = `${id} ${call.name}`;
		if (this.standing.has(key)) return true;
		const always = `Allow ${call.name} for ${id} from now on`;
		const question = { title: `${id} wants to use ${call.name}`, body: describeArguments(call.args) };
		// While it has a call and a dialog is open, its time limit does not run.
		run.calls.add(call);
		const answer = await this.ask({ ...question, options: [ONCE, always, "Refuse"], signal: run.signal });
		run.calls.delete(call);
		if (answer === always) this.standing.add(key);
		return answer === ONCE || answer === always;
	}
}
