/** The `mcp` tool, and a server's own tools, in the transcript. */
import { safeText } from "../../core/text.ts";
import { toolCard } from "../../ui/card.ts";
import { toolLabel } from "../catalog/catalog.ts";
import type { McpDetails } from "../tool/declaration.ts";

const brief = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

export const mcpCard = toolCard<McpDetails>({
	title: "mcp",
	call: ({ action, query, tool, server, uri, args }) =>
		[action, server, toolLabel(brief(tool)), query, uri, args].map(brief).join(" "),
	result: ({ lines }, style, more) =>
		lines && { lines: lines.map((line) => style.fg("toolOutput", safeText(line))), more },
});

export const serverToolCard = (id: string) =>
	toolCard({ title: toolLabel(id), call: (args) => brief(args).replace(/^\{\}$/, "") });
