/** The question form: opening it, moving in it and answering over RPC, beside the peer and at its largest. */
import { setTimeout as sleep } from "node:timers/promises";
import type { ExtensionFactory } from "@earendil-works/pi-coding-agent";
import type { TUI } from "@earendil-works/pi-tui";
import { encode } from "gpt-tokenizer/encoding/o200k_base";
import { UNREAD_MS } from "../src/questions/view/screen.ts";
import { startRpc } from "../test/harness/cli.ts";
import { call } from "../test/harness/model.ts";
import type { Sandbox, SandboxOptions } from "../test/harness/sandbox.ts";
import { KEY, startTerminal } from "../test/harness/terminal.ts";
import { inSandbox, interleave, median, STREAM_MS, type Suite, timeCall, timed } from "./measure.ts";
import { peer } from "./peers.ts";
import { openTerminal } from "./terminal.ts";

const TOOL = "ask_user_question";
const PEER = "@juicesharp/rpiv-ask-user-question";
const OURS: SandboxOptions = { only: ["questions"] };
/** The peer loads its form two seconds after start, which is its best case. */
const SETTLE_MS = 2500;

const code = (name: string) =>
	`\`\`\`ts\n${Array.from({ length: 60 }, (_, line) => `const ${name}_${line} = await get(${line});`).join("\n")}\n\`\`\``;

function form(questions: number, options: number, previews = false) {
	const option = (_: unknown, index: number) => ({
		label: `Option ${index}`,
		description: "What choosing this would mean, in a sentence of the length that models write.",
		...(previews && { preview: code(`option${index}`) }),
	});
	const question = (_: unknown, index: number) => ({
		header: `Topic ${index}`,
		question: `Which way should part ${index} go?`,
		options: Array.from({ length: options }, option),
	});
	return { questions: Array.from({ length: questions }, question) };
}

/** Through the real CLI: from the model's reply to the form's first paint, and from a key to the next paint. */
async function inTerminal(box: Sandbox, otherRow: string, settleMs: number, firstStreamMs: number) {
	const { paints, press, timeKeys } = openTerminal(box);
	async function round(done: string, streamMs = 0) {
		box.model.play([{ ...call(TOOL, form(1, 4)), streamMs }, done]);
		press(`go${KEY.enter}`);
		const open = (await paints(otherRow)) - (box.model.requests.at(-1)?.at ?? 0) - streamMs;
		await sleep(UNREAD_MS);
		const key = await timeKeys(KEY.down, "Option 1");
		press(KEY.enter);
		await paints(done);
		await sleep(100);
		return { open, key };
	}
	await paints("1.0M");
	await sleep(settleMs);
	const first = await round("First.", firstStreamMs);
	const later = [await round("Second."), await round("Third."), await round("Fourth.")];
	return { first: first.open, later: median(later.map(({ open }) => open)), key: median(later.map(({ key }) => key)) };
}

async function overRpc(box: Sandbox, streamMs: number) {
	const rpc = startRpc(box, { answer: ({ options }) => options[1] });
	box.model.play([{ ...call(TOOL, form(1, 4)), streamMs }]);
	const [result] = await rpc.prompt();
	if (result.isError) throw new Error(result.text);
	const at = (type: string) => rpc.events.find((event) => event.type === type).at;
	const first = at("tool_execution_end") - at("tool_execution_start");
	const later: number[] = [];
	for (let run = 0; run < 9; run++) later.push((await timeCall(box, rpc, TOOL, form(1, 4))).ms);
	const { body, system } = box.model.requests[0];
	const declared = body.tools.find((tool) => tool.function.name === TOOL).function;
	const guidance = system.split("\n").filter((line) => line.includes(TOOL));
	const tokens = encode(JSON.stringify(declared) + guidance.join("\n")).length;
	return { first, later: median(later), tokens, result: encode(result.text).length };
}

/** A key and the whole frame that follows it, in Pi's own UI. */
function keyPress(args: object) {
	return inSandbox({ ...OURS, script: [call(TOOL, args)] }, async (box) => {
		let tui: TUI;
		const spy: ExtensionFactory = (pi) =>
			void pi.on("session_start", (_event, { ui }) =>
				ui.setWidget("spy", (given) => {
					tui = given;
					return { render: () => [], invalidate() {} };
				}),
			);
		const pi = await startTerminal(box, { columns: 120, rows: 40, extensions: [spy] });
		pi.submit("go");
		await pi.sees("esc cancel");
		return timed(() => {
			pi.press(KEY.down);
			tui.renderNow();
		}, 49);
	});
}

const suite: Suite = async (report) => {
	const theirs: SandboxOptions = { settings: { packages: [peer(PEER)] } };
	const beside = (name: string, unit: string, ours: number, value: number, goal: any = { ratio: 2 }) =>
		report({ name, unit, ours, versus: { name: PEER, value }, goal });
	/** Nobody feels less, whatever the peer takes. */
	const UNFELT = { atMost: 10 };

	const terminal = (settleMs: number, streamMs: number) =>
		interleave({
			ours: () => inSandbox(OURS, (box) => inTerminal(box, "type your own", settleMs, streamMs)),
			peer: () => inSandbox(theirs, (box) => inTerminal(box, "Type something", settleMs, streamMs)),
		});
	const early = await terminal(500, 0);
	beside("First form, instant reply, 0.5 s after start", "ms", early.ours.first, early.peer.first);
	const instant = await terminal(SETTLE_MS, 0);
	beside("First form, instant reply, 2.5 s after start", "ms", instant.ours.first, instant.peer.first);
	const streamed = await terminal(SETTLE_MS, STREAM_MS);
	beside("First form, from the end of a streamed reply", "ms", streamed.ours.first, streamed.peer.first);
	beside("Later form, instant reply", "ms", instant.ours.later, instant.peer.later, UNFELT);
	beside("Key to paint, 4 options", "ms", instant.ours.key, instant.peer.key, UNFELT);

	const overRpcBoth = (streamMs: number) =>
		interleave({
			ours: () => inSandbox(OURS, (box) => overRpc(box, streamMs)),
			peer: () => inSandbox(theirs, (box) => overRpc(box, streamMs)),
		});
	const rpc = await overRpcBoth(0);
	beside("First RPC question, instant reply", "ms", rpc.ours.first, rpc.peer.first, UNFELT);
	const streamedRpc = await overRpcBoth(STREAM_MS);
	beside("First RPC question, streamed reply", "ms", streamedRpc.ours.first, streamedRpc.peer.first, UNFELT);
	beside("Later RPC question", "ms", rpc.ours.later, rpc.peer.later, UNFELT);
	beside("Prompt tokens", "tokens", rpc.ours.tokens, rpc.peer.tokens);
	beside("Result of one answer", "tokens", rpc.ours.result, rpc.peer.result);

	const sizes = {
		"50 options": form(1, 50),
		"20 questions of 50 options": form(20, 50),
		"50 options, each showing a new 60-line preview": form(1, 50, true),
	};
	for (const [name, args] of Object.entries(sizes)) {
		report({ name: `Key and redraw, ${name}`, unit: "ms", ours: await keyPress(args), goal: { atMost: 5 } });
	}
};

export default suite;
