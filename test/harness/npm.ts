import { execFileSync } from "node:child_process";

/** Runs npm and returns its output. Inside an npm script it uses that npm, which also works on Windows. */
export function npm(cwd: string, ...args: string[]): string {
	const script = process.env.npm_execpath;
	const [command, commandArgs] = script ? [process.execPath, [script, ...args]] : ["npm", args];
	return execFileSync(command, [...commandArgs, "--no-audit", "--no-fund", "--loglevel=error"], {
		cwd,
		encoding: "utf8",
	});
}
