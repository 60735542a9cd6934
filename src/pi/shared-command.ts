/**
 * Answers some uses of a command that another extension owns. No event comes before a command runs, and a second
 * registration makes Pi rename both, so this leans on Pi asking `ExtensionRunner.getCommand` at each use. If that ends,
 * the owner answers as it did.
 */
import { type ExtensionAPI, ExtensionRunner, type RegisteredCommand } from "@earendil-works/pi-coding-agent";

interface Sharer {
	/** Whether `handler` takes this use. `typed` is what follows the command's name. */
	takes(typed: string): boolean;
	handler: RegisteredCommand["handler"];
}

/** Lasts until the session ends, and touches no other session in the process. */
export function shareCommand(pi: ExtensionAPI, name: string, { takes, handler }: Sharer): void {
	const owner = pi.getCommands().find((command) => command.name === name)?.sourceInfo;
	const { prototype } = ExtensionRunner;
	const original = prototype.getCommand;

	function getCommand(this: ExtensionRunner, wanted: string): ReturnType<typeof original> {
		const command = original.call(this, wanted);
		if (wanted !== name || !command || command.sourceInfo !== owner) return command;
		return { ...command, handler: (typed, ctx) => (takes(typed) ? handler : command.handler)(typed, ctx) };
	}

	prototype.getCommand = getCommand;
	pi.on("session_shutdown", () => {
		if (prototype.getCommand === getCommand) prototype.getCommand = original;
	});
}
