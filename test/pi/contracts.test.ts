/** The small things in `src/pi/` that Pi does not promise. A failure here names what a new Pi has changed. */

import { validateToolArguments } from "@earendil-works/pi-ai";
import { formatSkillsForPrompt, VERSION } from "@earendil-works/pi-coding-agent";
import { StdioTransport } from "@earendil-works/pi-mcp";
import { expect, onTestFinished, test } from "vitest";
import { piFlags } from "../../src/pi/argv.ts";
import { commandSource, refreshCompletions } from "../../src/pi/commands.ts";
import { dockRows, editorHasFocus, tuiOf } from "../../src/pi/dock.ts";
import { shownSkills } from "../../src/pi/last-request.ts";
import { isOversizedMessage } from "../../src/pi/mcp-stdout.ts";
import { isValidationFailure, withoutEchoedArguments } from "../../src/pi/validation.ts";
import { tooOld } from "../../src/pi/version.ts";
import { KEY, startTerminal } from "../harness/terminal.ts";
import { sandbox } from "../support.ts";

test("a Pi that is too old is named, and ours is not", () => {
	expect(tooOld("1.9.4")).toContain("needs Pi 1.11 or later, and this is 1.9.4");
	expect(tooOld("0.74.2")).toBeDefined();
	expect([VERSION, "1.11.0", "1.100.2", "2.0.0-beta.1"].filter(tooOld)).toEqual([]);
});

test("Pi's wording for arguments that fail a schema", () => {
	const tool = { name: "t", description: "", parameters: { type: "object", required: ["a"] } };
	const validate = () => validateToolArguments(tool, { type: "toolCall", id: "", name: "t", arguments: {} });
	expect(validate).toThrow(expect.toSatisfy(({ message }) => isValidationFailure(message, "t")));
	const isCutBeforeArguments = ({ message }) =>
		message.includes("{}") && !withoutEchoedArguments(message).includes("{}");
	expect(validate).toThrow(expect.toSatisfy(isCutBeforeArguments));
});

test("Pi's parser gives the flags that we read", () => {
	const { argv } = process;
	onTestFinished(() => {
		process.argv = argv;
	});
	process.argv = ["node", "pi", "--no-mcp", "--approve"];
	expect(piFlags()).toMatchObject({ noMcp: true, projectTrustOverride: true });
});

test("the dock's order, the focus and the terminal", async () => {
	let ui;
	const grab = (pi) =>
		pi.on("session_start", (_event, ctx) => {
			ui = ctx.ui;
		});
	const pi = await startTerminal(await sandbox(), { rows: 24, extensions: [grab] });
	expect(tuiOf(ui).terminal.rows).toBe(24);

	let tui;
	ui.setWidget("tall", (given) => {
		tui = given;
		return { render: () => Array(10).fill("panel"), invalidate() {} };
	});
	expect(editorHasFocus(tui)).toBe(true);
	const screen = {
		render: (width) => Array.from({ length: dockRows(screen, tui, width) }, (_, row) => `row ${row}`),
		invalidate() {},
	};
	void ui.custom(() => screen);
	const shown = await pi.sees(`row ${dockRows(screen, tui, 80) - 1}`);
	expect(shown.match(/panel/g)).toHaveLength(10);
	expect(shown).toContain("row 0");
	expect(editorHasFocus(tui)).toBe(false);
});

test("a dialog over a screen takes its focus with no event, and gives both back", async () => {
	let ui;
	let starts = 0;
	const probe = (pi) => {
		pi.on("ui_prompt_start", () => void starts++);
		pi.on("session_start", (_event, ctx) => {
			ui = ctx.ui;
		});
	};
	const pi = await startTerminal(await sandbox({ only: [] }), { extensions: [probe] });
	const screen = { focused: false, render: () => ["underneath"], invalidate() {} };
	void ui.custom(() => screen);
	await pi.sees("underneath");
	void ui.confirm("Above?", "");
	await pi.sees("Above?");
	expect([screen.focused, starts]).toEqual([false, 1]);
	pi.press(KEY.esc);
	await pi.sees("underneath");
	expect(screen.focused).toBe(true);
});

test("how a skill's name stands in Pi's prompt", () => {
	const skills = ["pdf", "pdf-forms"].map((name) => ({ name, description: "Reads a pdf", filePath: "" })) as any;
	const forceSystemPrompt = formatSkillsForPrompt(skills.slice(1));
	expect(shownSkills({ skills, forceSystemPrompt })).toEqual(skills.slice(1));
});

test("pi-mcp's wording for a message that is too large", async () => {
	const args = ["-e", "console.log('x'.repeat(100))"];
	const transport = new StdioTransport({ command: process.execPath, args, maxMessageBytes: 10 });
	onTestFinished(() => transport.close());
	const failure = new Promise<Error>((resolve) => transport.onError(resolve));
	await transport.start();
	expect(isOversizedMessage(await failure)).toBe(true);
});

test("a command's source is known once Pi has loaded, and a late command is completed", async () => {
	let api;
	let ui;
	let whileLoading;
	const probe = (pi) => {
		api = pi;
		pi.registerCommand("early", { handler: async () => {} });
		whileLoading = commandSource(pi, "early");
		pi.on("session_start", (_event, ctx) => {
			ui = ctx.ui;
		});
	};
	const pi = await startTerminal(await sandbox({ only: [] }), { extensions: [probe] });
	expect([whileLoading, commandSource(api, "early")]).toEqual([undefined, expect.any(String)]);
	api.registerCommand("latecomer", { description: "Came late", handler: async () => {} });
	refreshCompletions(ui);
	pi.type("/latec");
	await pi.sees("Came late");
});
