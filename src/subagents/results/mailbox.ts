/** Gets the results of background children to the main agent, on the branch that started them. */
import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { serialQueue } from "../../core/serial.ts";
import type { Child } from "../children/child.ts";
import type { Run } from "../children/run.ts";
import { RESULT_MESSAGE } from "../tool.ts";
import { assemble, type Section, sectionsOf } from "./report.ts";

/** Children that end this close together arrive in one message. */
const GATHER_MS = 100;

/** The result of one lane, as it was when the lane ended. */
interface Letter {
	children: Child[];
	runs: Run[];
	sections: Section[];
}

interface MailboxLinks {
	maxOutputBytes(): number;
	/** Runs `work` as the main agent's own, although a child's call may have led to it. */
	asMainAgent(work: () => void): void;
	onDelivered(children: Child[]): void;
}

/** Whether the result should wake the agent. Whoever cut the work short does not want it taken up. */
function deservesTurn({ runs }: Letter): boolean {
	return runs.some(({ status }) => status === "done" || status === "failed" || status === "stopped");
}

export class Mailbox {
	private readonly pi: ExtensionAPI;
	private readonly ctx: ExtensionContext;
	private readonly links: MailboxLinks;
	/** Results wait here for a pause between the agent's steps. In Pi's own queue, Esc would discard them. */
	private held: Letter[] = [];
	private readonly inTurn = serialQueue();
	private timer: NodeJS.Timeout | undefined;
	private closed = false;

	constructor(pi: ExtensionAPI, ctx: ExtensionContext, links: MailboxLinks) {
		this.pi = pi;
		this.ctx = ctx;
		this.links = links;
		// After tool calls the agent goes on by itself, and reads the message at its next step.
		pi.on("turn_end", ({ toolResults }) => (toolResults.length > 0 ? this.deliver(false) : undefined));
		pi.on("agent_settled", ({ aborted }) => this.deliver(!aborted));
		pi.on("session_tree", () => this.deliver(false));
	}

	/** Marks runs as owed to the conversation as it stands now. */
	expect(runs: Run[]): void {
		const latest = this.ctx.sessionManager.getBranch().findLast(({ type }) => type === "message");
		for (const run of runs) run.owedTo = latest?.id;
	}

	post(lane: Child[]): void {
		this.hold(lane);
		if (!this.closed) this.deliverWhenIdle();
	}

	/** Hands over what an earlier Pi still owed. That starts no turn. */
	catchUp(children: Child[]): Promise<void> {
		for (const child of children) if (child.run.owedTo) this.hold([child]);
		return this.deliver(false);
	}

	/** Once `unfinished` has settled, writes every result to the session, where a resumed conversation finds it. */
	async close(unfinished: Promise<unknown>): Promise<void> {
		this.closed = true;
		clearTimeout(this.timer);
		await unfinished;
		await this.deliver(false);
	}

	private hold(children: Child[]): void {
		this.held.push({ children, runs: children.map(({ run }) => run), sections: sectionsOf(children) });
	}

	/** Delivers once Pi is idle. It polls, as no event marks the end of a compaction or a branch's summary. */
	private deliverWhenIdle(): void {
		this.timer ??= setTimeout(() => {
			this.timer = undefined;
			if (this.held.length === 0) return;
			if (this.ctx.isIdle()) void this.deliver(true);
			else this.deliverWhenIdle();
		}, GATHER_MS);
	}

	private due(): Letter[] {
		this.held = this.held.filter(({ runs }) => runs.some(({ owedTo }) => owedTo));
		if (this.held.length === 0) return [];
		const branch = new Set<string | undefined>(this.ctx.sessionManager.getBranch().map(({ id }) => id));
		return this.held.filter(({ runs }) => runs.some(({ owedTo }) => branch.has(owedTo)));
	}

	private deliver(mayWake: boolean): Promise<void> {
		return this.inTurn(async () => {
			const letters = this.due();
			if (letters.length === 0) return;
			const sections = letters.flatMap((letter) => letter.sections);
			const { content, details } = await assemble(sections, this.links.maxOutputBytes());
			const triggerTurn = mayWake && !this.closed && letters.some(deservesTurn);
			// The user may have started a turn while long answers were being saved.
			if (triggerTurn && !this.ctx.isIdle()) return this.deliverWhenIdle();
			const text = `Result of background subagent work:\n\n${content[0].text}`;
			const message = { customType: RESULT_MESSAGE, content: text, display: true, details };
			this.links.asMainAgent(() => this.pi.sendMessage(message, { triggerTurn, deliverAs: "followUp" }));
			for (const run of letters.flatMap(({ runs }) => runs)) run.owedTo = undefined;
			this.links.onDelivered(letters.flatMap(({ children }) => children));
		});
	}
}
