/** A server's result as the model gets it: text and pictures in the conversation, everything else in files. */
import { extname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import { formatSize } from "@earendil-works/pi-coding-agent";
import { type Fields, isRecord } from "../../core/args.ts";
import { imageType } from "../../core/images.ts";
import { limitOutput, saveOutput } from "../../core/output.ts";
import { errorMessage, textOf } from "../../core/text.ts";

/** The same as Pi's built-in MCP support. */
export const MAX_TEXT_BYTES = 20 * 1024;

export type Content = TextContent | ImageContent;
const text = (value: string): TextContent => ({ type: "text", text: value });

const isTextType = (mimeType: string): boolean =>
	/^text\/|[/+](json|xml|yaml)\b/.test(mimeType) && !/svg/.test(mimeType);

async function fromBytes(bytes: Buffer, mimeType: string, uri = ""): Promise<Content> {
	const picture = imageType(bytes);
	if (picture) return { type: "image", data: bytes.toString("base64"), mimeType: picture };
	if (isTextType(mimeType)) return text(new TextDecoder().decode(bytes));
	const about = [uri.slice(0, 200), mimeType, formatSize(bytes.length)].filter(Boolean).join(", ");
	const extension = /^\.\w{1,8}$/.exec(extname(uri))?.[0] ?? `.${/\/(\w{1,5})\b/.exec(mimeType)?.[1] ?? "bin"}`;
	try {
		return text(`[${about}: saved to ${await saveOutput(`mcp${extension}`, bytes)}]`);
	} catch (error) {
		return text(`[${about}: could not be saved: ${errorMessage(error)}]`);
	}
}

export async function fromBlock(block: unknown, server: string): Promise<Content> {
	if (!isRecord(block)) return text(typeof block === "string" ? block : JSON.stringify(block));
	const part = isRecord(block.resource) ? block.resource : block;
	const [mimeType = "", uri, words, data] = [part.mimeType, part.uri, part.text, part.blob ?? part.data].map((field) =>
		typeof field === "string" ? field : undefined,
	);
	if (words !== undefined) return /svg/.test(mimeType) ? fromBytes(Buffer.from(words), mimeType, uri) : text(words);
	if (data !== undefined) return fromBytes(Buffer.from(data.replace(/^data:[^,]*,/, ""), "base64"), mimeType, uri);
	if (block.type !== "resource_link") return text(JSON.stringify(block));
	const about = [block.title ?? block.name, mimeType, block.description].filter(Boolean).join(", ");
	return text(`[Resource ${uri} (${about}): mcp read, server "${server}"]`);
}

function parsed(json: string): unknown {
	try {
		return JSON.parse(json);
	} catch {
		// It is compared as text.
		return json;
	}
}

/** Servers mirror structured content as text, often inside a wrapper such as `{ "result": … }`. */
function repeats(structured: unknown, blocks: unknown[]): boolean {
	const texts = blocks.flatMap((block) => (isRecord(block) && typeof block.text === "string" ? [block.text] : []));
	const values = texts.map(parsed);
	const eachAlone = [...texts, ...values];
	const allTogether = [texts, values, texts.join("\n"), blocks];
	const isShown = (value: unknown): boolean =>
		[...eachAlone, ...allTogether].some((shown) => isDeepStrictEqual(shown, value));
	const wrapped = isRecord(structured) ? Object.values(structured) : [];
	return isShown(structured) || (wrapped.length === 1 && isShown(wrapped[0]));
}

export async function toContent(server: string, result: Fields & { content: unknown[] }): Promise<Content[]> {
	const { content: blocks, structuredContent: structured } = result;
	const content = await Promise.all(blocks.map((block) => fromBlock(block, server)));
	if (structured != null && (blocks.length === 0 || !repeats(structured, blocks))) {
		const compact = JSON.stringify(structured);
		// What goes to a file must have lines, for `read` to page through it.
		content.push(text(compact.length > MAX_TEXT_BYTES ? JSON.stringify(structured, null, 1) : compact));
	}
	const filled = content.filter((part) => part.type === "image" || part.text !== "");
	if (filled.length === 0) return [text(result.isError ? "The tool failed without saying why." : "(no output)")];
	const limited = await limitOutput(textOf(filled), "mcp.txt", MAX_TEXT_BYTES);
	if (limited.text === textOf(filled)) return filled;
	return [text(limited.text), ...filled.filter((part) => part.type === "image")];
}
