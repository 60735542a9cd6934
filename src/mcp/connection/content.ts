/** A server's result as the model gets it: text and pictures in the conversation, everything else in files. */
import { extname } from "node:path";
import { isDeepStrictEqual, TextDecoder } from "node:util";
import type { ImageContent, TextContent } from "@earendil-works/pi-ai";
import { formatSize } from "@earendil-works/pi-coding-agent";
import { type Fields, ifText, isRecord } from "../../core/args.ts";
import { attempt } from "../../core/errors.ts";
import { decodeImage, imageType } from "../../core/images.ts";
import { limitOutput, saveOutput } from "../../core/output.ts";
import { errorMessage, textOf } from "../../core/text.ts";
import { QUOTED_NUMBERS, quoteInexactNumbers } from "./mend.ts";

/** The same as Pi's built-in MCP support. */
export const MAX_TEXT_BYTES = 20 * 1024;

const MAX_IMAGE_SIDE = 8000;
/** Pictures and files in one result. */
const MAX_ATTACHMENTS = 10;

export type Content = TextContent | ImageContent;
const text = (value: string): TextContent => ({ type: "text", text: value.toWellFormed() });

const isTextType = (mimeType: string): boolean =>
	/^text\/|[/+](json|xml|yaml)\b/.test(mimeType) && !/svg/.test(mimeType);

async function toImage(bytes: Buffer): Promise<ImageContent | undefined> {
	const image = await decodeImage(bytes, { maxWidth: MAX_IMAGE_SIDE, maxHeight: MAX_IMAGE_SIDE });
	return image && { type: "image", data: image.data, mimeType: image.mimeType };
}

async function saveBytes(bytes: Buffer, about: string, extension: string): Promise<TextContent> {
	try {
		return text(`[${about}: saved to ${await saveOutput(`mcp${extension}`, bytes)}]`);
	} catch (error) {
		return text(`[${about}: could not be saved: ${errorMessage(error)}]`);
	}
}

/** An unknown encoding is most likely a misspelled UTF-8. */
function decoderFor(mimeType: string): TextDecoder {
	const [, charset] = /charset="?([\w-]+)/i.exec(mimeType) ?? [];
	return attempt(() => new TextDecoder(charset)) ?? new TextDecoder();
}

async function fromBytes(bytes: Buffer, mimeType: string, uri = ""): Promise<Content> {
	const image = await toImage(bytes);
	if (image) return image;
	if (isTextType(mimeType)) return text(decoderFor(mimeType).decode(bytes));
	const facts = [uri.slice(0, 200), mimeType, formatSize(bytes.length), imageType(bytes) && "damaged"];
	const [ownExtension] = /^\.\w{1,8}$/.exec(extname(uri)) ?? [];
	const [, subtype = "bin"] = /\/(\w{1,5})\b/.exec(mimeType) ?? [];
	return saveBytes(bytes, facts.filter(Boolean).join(", "), ownExtension ?? `.${subtype}`);
}

export async function fromBlock(block: unknown, server: string): Promise<Content> {
	if (!isRecord(block)) return text(typeof block === "string" ? block : JSON.stringify(block));
	const part = isRecord(block.resource) ? block.resource : block;
	const mimeType = ifText(part.mimeType) ?? "";
	const uri = ifText(part.uri);
	const words = ifText(part.text);
	const data = ifText(part.blob ?? part.data);
	if (words !== undefined) return /svg/.test(mimeType) ? fromBytes(Buffer.from(words), mimeType, uri) : text(words);
	if (data !== undefined) return fromBytes(Buffer.from(data.replace(/^data:[^,]*,/, ""), "base64"), mimeType, uri);
	if (block.type !== "resource_link") return text(JSON.stringify(block));
	const about = [block.title ?? block.name, mimeType, block.description].filter(Boolean).join(", ");
	return text(`[Resource ${uri} (${about}): mcp read, server "${server}"]`);
}

function parsed(json: string): unknown {
	try {
		return JSON.parse(quoteInexactNumbers(json));
	} catch {
		// It is compared as text.
		return json;
	}
}

/** Whether `blocks` already show the structured content, which may be in a wrapper such as `{ "result": … }`. */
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

function isAttachment(block: unknown): boolean {
	const part = isRecord(block) && isRecord(block.resource) ? block.resource : block;
	return isRecord(part) && (Boolean(part.blob ?? part.data) || /svg/.test(String(part.mimeType)));
}

/** Attachments past the limit go into one file together. */
async function fromBlocks(blocks: unknown[], server: string): Promise<Content[]> {
	const excess = new Set(blocks.filter(isAttachment).slice(MAX_ATTACHMENTS));
	const content: Content[] = [];
	for (const block of blocks) if (!excess.has(block)) content.push(await fromBlock(block, server));
	if (excess.size === 0) return content;
	const rest = Buffer.from(JSON.stringify([...excess], null, 1));
	return [...content, await saveBytes(rest, `${excess.size} more attachments, as JSON`, ".json")];
}

export async function toContent(
	server: string,
	result: Fields & { content: unknown[] },
	maxBytes = MAX_TEXT_BYTES,
): Promise<Content[]> {
	const { content: blocks, structuredContent, isError, _meta, resultType, ...others } = result;
	// The first revision had `toolResult`, and home-made servers answer with any object.
	const hasOnlyOthers = blocks.length === 0 && Object.keys(others).length > 0;
	const structured = structuredContent ?? (hasOnlyOthers ? others : undefined);
	const content = await fromBlocks(blocks, server);
	if (structured != null && (blocks.length === 0 || !repeats(structured, blocks))) {
		if (isRecord(_meta) && _meta[QUOTED_NUMBERS]) {
			content.push(text("[Very long numbers are quoted, to keep them exact.]"));
		}
		const compact = JSON.stringify(structured);
		// What goes to a file must have lines, for `read` to page through it.
		content.push(text(compact.length > MAX_TEXT_BYTES ? JSON.stringify(structured, null, 1) : compact));
	}
	const filled = content.filter((part) => part.type === "image" || part.text.trim() !== "");
	if (filled.length === 0) return [text(isError ? "The tool failed without saying why." : "(no output)")];
	const limited = await limitOutput(textOf(filled), "mcp.txt", maxBytes);
	if (limited.text === textOf(filled)) return filled;
	return [text(limited.text), ...filled.filter((part) => part.type === "image")];
}
