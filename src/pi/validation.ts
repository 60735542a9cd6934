/** Pi tells arguments that fail a tool's schema from other errors only by its wording. */

/** Whether `message` is Pi's refusal of a call's arguments for the tool named `tool`. */
export function isValidationFailure(message: string, tool: string): boolean {
	return message.startsWith(`Validation failed for tool "${tool}"`);
}

/** Such a refusal without the copy of the arguments at its end. */
export function withoutEchoedArguments(message: string): string {
	return message.replace(/\n\nReceived arguments.*/s, "");
}
