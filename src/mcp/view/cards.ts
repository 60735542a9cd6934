/** The `mcp` tool, and a server's own tools, in the transcript. A routine call takes one line. */
import { type Fields, isFiller, isRecord } from "../../core/args.ts";
import { safeLine } from "../../core/text.ts";
import { type Card, textLines, toolCard } from "../../ui/card.ts";
import { toolLabel } from "../catalog/catalog.ts";
import { type McpDetails, prepareArguments } from "../tool/declaration.ts";

const asText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** `path: a.txt, limit: 5` */
function showArguments(args: unknown): string {
	if (!isRecord(args)) return asText(args);
	return Object.entries(args)
		.map(([name, value]) => `${name}: ${asText(value)}`)
		.join(", ");
}

function showCall({ action, query, tool, server, uri, args }: Fields): string {
	const label = toolLabel(asText(tool));
	const target = label.includes("/") ? [label] : [server, label];
	const words = [action !== "call" && action, ...target, query, uri].filter((word) => !isFiller(word));
	return [...words.map(asText), showArguments(args)].join(" ");
}

const result: Card<McpDetails>["result"] = ({ summary, lines = [] }, style) => ({
	afterCall: summary && style.fg("muted", `→ ${safeLine(summary)}`),
	lines: textLines(lines.join("\n"), style, "toolOutput"),
	expandsToText: true,
});

export const mcpCard = toolCard<McpDetails>({ title: "mcp", call: showCall, prepare: prepareArguments, result });

export const serverToolCard = (id: string, prepare?: Card<McpDetails>["prepare"]) =>
	toolCard<McpDetails>({ title: toolLabel(id), call: showArguments, prepare, result });
