/** A shell tool's exit code. One that wraps Pi's, or a hook on its result, may leave only Pi's wording of it. */

interface ShellResult {
	content: readonly { type: string; text?: string }[];
	structuredContent?: unknown;
	isError?: boolean;
}

/** Undefined if the command was refused, timed out or was stopped. */
export function exitCodeOf({ content, structuredContent, isError }: ShellResult): number | undefined {
	const declared = (structuredContent as { exit_code?: unknown } | undefined)?.exit_code;
	if (typeof declared === "number") return declared;
	if (!isError) return 0;
	const text = content.map((part) => part.text ?? "").join("\n");
	// The command's own output comes first, and can hold the same words.
	const [, worded] = [...text.slice(-2000).matchAll(/^Command exited with code ([1-9]\d*)$/gm)].at(-1) ?? [];
	return worded ? Number(worded) : undefined;
}
