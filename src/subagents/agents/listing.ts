/** The custom agents as the tool's description gives them. It is paid for on every request, so it has a limit. */
import { safeLine, shorten } from "../../core/text.ts";
import type { Agent } from "./file.ts";

/** Under 300 tokens in any script. */
const MAX_BYTES = 750;
const ABOUT_CHARS = [120, 80, 50];
const FIND_MORE = 'action "agents" finds';

const fits = (text: string): boolean => Buffer.byteLength(text) <= MAX_BYTES;

/** Descriptions while there are few agents, then names alone, then the first names and a count. */
export function listAgents(custom: Agent[]): string {
	const agents = custom.filter(({ unavailable }) => !unavailable);
	for (const chars of ABOUT_CHARS) {
		const lines = agents.map(({ name, description }) => `\n${name}: ${safeLine(shorten(description, chars))}`);
		if (fits(lines.join(""))) return lines.join("");
	}
	const names = agents.map(({ name }) => name);
	const all = `\nCustom: ${names.join(", ")}; ${FIND_MORE} what each is for.`;
	if (fits(all)) return all;
	let count = 0;
	// A few names from a long list only show what kind of agent there is, so they get half of the room.
	while (Buffer.byteLength(names.slice(0, count + 1).join(", ")) <= MAX_BYTES / 2) count++;
	return `\nCustom: ${names.slice(0, count).join(", ")} and ${names.length - count} more: ${FIND_MORE} one by the topic in task.`;
}
