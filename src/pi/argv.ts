/** Pi's own flags. It does not hand them to extensions, so the command line is parsed again with its parser. */
import { existsSync } from "node:fs";
import { parseArgs } from "@earendil-works/pi-coding-agent";

export function piFlags(): ReturnType<typeof parseArgs> {
	return parseArgs(process.argv.slice(2));
}

/** The command that starts this same Pi. A standalone binary has its script inside it. */
export function piCommand(): [program: string, ...args: string[]] {
	const script = process.argv[1];
	const isSeparate = script !== undefined && existsSync(script) && !/\$bunfs|~BUN/.test(script);
	return isSeparate ? [process.execPath, script] : [process.execPath];
}
