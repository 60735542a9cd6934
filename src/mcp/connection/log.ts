/** Servers' log messages, appended to the same `mcp.log` that Pi's built-in support keeps. */
import { appendFileSync, renameSync, statSync } from "node:fs";
import { join } from "node:path";
import { getAgentDir } from "@earendil-works/pi-coding-agent";
import { isRecord } from "../../core/args.ts";
import { safeText } from "../../core/text.ts";

const MAX_LOG_BYTES = 5 * 1024 * 1024;

export function logMessage(server: string, params: unknown, redact: (text: string) => string): void {
	const { level = "info", logger, data } = isRecord(params) ? params : { data: params, level: "info", logger: "" };
	const path = join(getAgentDir(), "mcp.log");
	try {
		const text = `${level}${logger ? ` ${logger}:` : ""} ${typeof data === "string" ? data : JSON.stringify(data)}`;
		const line = `${new Date().toISOString()} [${server}] ${safeText(redact(text)).replaceAll("\n", "\n    ")}\n`;
		if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) renameSync(path, `${path}.1`);
		appendFileSync(path, line, { mode: 0o600 });
	} catch {
		// A log that cannot be written must not break a call.
	}
}
