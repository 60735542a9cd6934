import { initTheme } from "@earendil-works/pi-coding-agent";
import { getKeybindings } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { editExternally } from "../../src/pi/external-editor.ts";
import { enterSandbox } from "../harness/terminal.ts";
import { sandbox } from "../support.ts";

initTheme("dark");

function edit(text: string, command: string) {
	const steps: string[] = [];
	const tui: any = {
		mode: "regular",
		stop: () => steps.push("stop"),
		start: () => steps.push("start"),
		requestRender() {},
	};
	return { steps, edited: editExternally(tui, getKeybindings() as any, text, command) };
}

test("Pi's editor dialog hands the terminal to the external editor, and gives back its text", async () => {
	enterSandbox(await sandbox({ files: { "edit.sh": 'echo " two" >> "$1"' } }));
	const { steps, edited } = edit("one", "sh edit.sh");
	expect(await edited).toBe("one two");
	expect(steps).toEqual(["stop", "start"]);
});

test("an editor that cannot start is an error that names it", async () => {
	await expect(edit("one", "no-such-editor").edited).rejects.toThrow("no-such-editor");
});
