/** The rules of an agent's file that leave it a tool but judge each call: `ask`, and patterns of shell commands. */
import { isRecord } from "../../core/args.ts";
import { fitsStars } from "../../core/wildcards.ts";

export type Verdict = "allow" | "ask" | "deny";

export interface CallRule {
	tool: string;
	/** Commands of `bash`, as in `git diff *` or Claude Code's `git diff:*`. */
	commands: Record<Verdict, string[]>;
	/** For any other call. It is never `allow`, as a shell has many ways to write a command that a pattern forbids. */
	otherwise: "ask" | "deny";
}

/** What lets a line run a second command, or write a file. */
const SHELL_SYNTAX = /[;&|<>`$(){}\\\p{Cc}]/u;

const plainWords = (text: string): string => text.replace(/["']/g, "").trim().replace(/\s+/g, " ");

/** `git diff *` also fits `git diff` alone. */
function fits(command: string, pattern: string): boolean {
	const withArguments = plainWords(pattern.replace(/:\*$/, " *"));
	const alone = withArguments.replace(/ \*+$/, "");
	return [withArguments, alone].some((form) => fitsStars(form, plainWords(command)));
}

function verdictOf({ commands, otherwise }: CallRule, command: string): Verdict {
	const parts = command.split(SHELL_SYNTAX);
	const isNamed = (verdict: Verdict): boolean =>
		commands[verdict].some((pattern) => [command, ...parts].some((part) => fits(part, pattern)));
	if (isNamed("deny")) return "deny";
	if (parts.length > 1) return otherwise;
	if (isNamed("ask")) return "ask";
	return isNamed("allow") ? "allow" : otherwise;
}

/** The strictest verdict of the rules on that tool. */
export function judgeCall(rules: CallRule[], tool: string, args: unknown): Verdict {
	const command = isRecord(args) && typeof args.command === "string" ? args.command.trim() : "";
	const verdicts = rules.filter((rule) => rule.tool === tool).map((rule) => verdictOf(rule, command));
	if (verdicts.includes("deny")) return "deny";
	return verdicts.includes("ask") ? "ask" : "allow";
}
