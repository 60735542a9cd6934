/** Slash commands with subcommands: their parsing, completion and errors. */
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { AutocompleteItem } from "@earendil-works/pi-tui";
import { tell } from "../core/host.ts";
import { errorMessage, safeLine } from "../core/text.ts";

export interface Completion {
	/** All that would follow the subcommand. */
	value: string;
	label?: string;
	description?: string;
}

export interface Subcommand {
	about: string;
	/** `rest` is what follows the subcommand, trimmed. Text that it returns is shown, and so is an error. */
	run(rest: string, ctx: ExtensionCommandContext): unknown;
	/** What could follow the subcommand. Those that do not contain `rest` are dropped. */
	complete?(rest: string): Completion[] | Promise<Completion[]>;
}

export interface Command {
	/** Runs for the command's name alone. */
	bare(ctx: ExtensionCommandContext): unknown;
	subcommands: Record<string, Subcommand>;
}

interface CommandOptions {
	description: string;
	/** Called at each use, so the command can sit behind its feature's lazy boundary. */
	load(): Command | Promise<Command>;
	/** The subcommand that the name itself stands for, as `auth` in `/mcp-auth`. */
	implies?: string;
}

/** The first word of `text`, and the rest without its leading space. */
export function splitFirstWord(text: string): [word: string, rest: string] {
	const [, word = "", rest = ""] = /^\s*(\S*)\s*(.*)$/s.exec(text) ?? [];
	return [word, rest];
}

/** Runs `work` for the user: text that it returns is shown, and so is its error. */
export async function tellOutcome(ctx: Parameters<typeof tell>[0], work: () => unknown): Promise<void> {
	try {
		const outcome = await work();
		if (typeof outcome === "string" && outcome) tell(ctx, outcome);
	} catch (error) {
		tell(ctx, errorMessage(error), "error");
	}
}

export function commandHandler(name: string, { load, implies }: Omit<CommandOptions, "description">) {
	return (typed: string, ctx: ExtensionCommandContext): Promise<void> =>
		tellOutcome(ctx, async () => run(name, await load(), `${implies ?? ""} ${typed}`, ctx));
}

export function registerCommand(pi: ExtensionAPI, name: string, options: CommandOptions): void {
	const { description, load, implies } = options;
	pi.registerCommand(name, {
		description,
		async getArgumentCompletions(typed) {
			const command = await load();
			return implies ? completeRest(find(command, implies), typed.trimStart(), "") : complete(command, typed);
		},
		handler: commandHandler(name, options),
	});
}

function find({ subcommands }: Command, word: string): Subcommand | undefined {
	return Object.hasOwn(subcommands, word) ? subcommands[word] : undefined;
}

function run(name: string, command: Command, typed: string, ctx: ExtensionCommandContext): unknown {
	const [word, rest] = splitFirstWord(typed.trim());
	if (!word) return command.bare(ctx);
	const subcommand = find(command, word);
	if (!subcommand) throw new Error(`There is no /${name} ${word}. Use ${Object.keys(command.subcommands).join(", ")}.`);
	return subcommand.run(rest, ctx);
}

/** Nothing is offered for text that is complete, as Enter would take the suggestion instead of running the command. */
export async function complete(command: Command, typed: string): Promise<AutocompleteItem[]> {
	const [word, rest] = splitFirstWord(typed);
	const subcommand = find(command, word);
	if (typed.trimStart() !== word) return completeRest(subcommand, rest, `${word} `);
	if (subcommand) return [];
	return Object.entries(command.subcommands)
		.filter(([name]) => name.startsWith(word))
		.map(([name, { about, complete }]) => ({ value: complete ? `${name} ` : name, label: name, description: about }));
}

async function completeRest(
	subcommand: Subcommand | undefined,
	rest: string,
	lead: string,
): Promise<AutocompleteItem[]> {
	const choices = (await subcommand?.complete?.(rest)) ?? [];
	if (choices.some(({ value }) => value === rest)) return [];
	return choices
		.filter(({ value }) => value.toLowerCase().includes(rest.toLowerCase()))
		.map(({ value, label = value, description }) => ({
			value: lead + value,
			label: safeLine(label),
			description: description && safeLine(description),
		}));
}
