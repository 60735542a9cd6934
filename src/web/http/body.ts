/** Reads a reply's body, decompressed and capped. */
import { pipeline, type Readable, type Transform } from "node:stream";
import zlib from "node:zlib";
import type { HttpReply } from "./client.ts";
import { explainNetworkError } from "./errors.ts";

/** How much of a body is seen before its cap is chosen. */
const HEAD_BYTES = 1024;
const MAX_LAYERS = 3;
const CHUNKS = { chunkSize: 128 * 1024 };
const DECODERS = new Map<string, () => Transform>([
	["gzip", () => zlib.createUnzip(CHUNKS)],
	["x-gzip", () => zlib.createUnzip(CHUNKS)],
	["deflate", () => zlib.createUnzip(CHUNKS)],
	["br", () => zlib.createBrotliDecompress(CHUNKS)],
	["zstd", () => zlib.createZstdDecompress(CHUNKS)],
]);

export interface Body {
	bytes: Buffer;
	/** There was more than the cap. */
	cut: boolean;
}

function decompressed({ headers, body }: HttpReply): Readable {
	const names = (headers["content-encoding"] ?? "").toLowerCase().split(",").reverse();
	// Servers also put words such as "identity" and "utf-8" here.
	const decoders = names.flatMap((name) => DECODERS.get(name.trim()) ?? []);
	if (decoders.length > MAX_LAYERS) throw new Error(`Unreadable answer: it is compressed ${decoders.length} times.`);
	// The last stream hands any error to its reader.
	return decoders.reduce((source: Readable, decoder) => pipeline(source, decoder(), () => {}), body);
}

/** `capFor` gives the most decoded bytes to keep, from the first of them. The download stops there. */
export async function readBody(reply: HttpReply, url: URL, capFor: (head: Buffer) => number): Promise<Body> {
	const chunks: Buffer[] = [];
	const head = (): Buffer => Buffer.concat(chunks, Math.min(size, HEAD_BYTES));
	let size = 0;
	let cap: number | undefined;
	try {
		for await (const chunk of decompressed(reply)) {
			chunks.push(chunk);
			size += chunk.length;
			if (size >= HEAD_BYTES) cap ??= capFor(head());
			if (cap !== undefined && size > cap) break;
		}
	} catch (error) {
		// Servers label an empty body as compressed too, which no decoder accepts.
		const empty = reply.body.readableEnded && !reply.body.readableDidRead;
		if (!empty) throw explainNetworkError(error, url);
	} finally {
		reply.body.destroy();
	}
	cap ??= capFor(head());
	return { bytes: Buffer.concat(chunks, Math.min(size, cap)), cut: size > cap };
}
